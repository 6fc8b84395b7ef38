import type { Region } from '../engine/region.ts';
import type { AwsError } from './errors.ts';

export interface Caller {
  account: string;
  region: string;
  principal: string;
  arn: string;
}

export interface RawRequest {
  method: string;
  path: string;
  query: Record<string, string>;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: Buffer;
  caller: Caller;
}

export type UnsignedRequest = Omit<RawRequest, 'caller'>;

export interface RawResponse {
  statusCode: number;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
}

export interface Call {
  time: number;
  principal: string;
  account: string;
  region: string;
  /** The signing name, such as `ecs` or `monitoring`. */
  service: string;
  operation: string;
  input: Record<string, unknown>;
  error?: string;
  tookEffect: boolean;
}

export interface Fault {
  /** Answer with this, and do nothing. */
  error?: AwsError;
  /** Do it, then break the connection. */
  loseReply?: boolean;
  latencySeconds?: number;
  staleSeconds?: number;
}

export interface Context {
  region: Region;
  caller: Caller;
  /** The moment that an eventually consistent read answers for. Infinity when fresh. */
  asOf: number;
}

/** Each operation declares its own input type, which nothing checks but the operation itself. */
export type Operations = Record<string, (input: never, context: Context) => unknown>;
