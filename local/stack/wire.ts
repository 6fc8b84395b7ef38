export interface Caller {
  account: string;
  region: string;
  arn: string;
}

/** A signed request, after whoever serves the stack has worked out who sent it. */
export interface WireRequest {
  method: string;
  path: string;
  query: Record<string, string>;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: Buffer;
  caller: Caller;
}

export interface WireResponse {
  statusCode: number;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
}

export type WireService = (request: WireRequest) => Promise<WireResponse>;
