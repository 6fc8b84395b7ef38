import { DEFAULT_ACCOUNT, type Engine } from '../engine/engine.ts';
import { MAX_STALE_SECONDS } from '../engine/history.ts';
import { hold } from '../engine/hold.ts';
import { type FaultHook, throttling } from '../faults.ts';
import { AwsError } from './errors.ts';
import { identify } from './identity.ts';
import { json10, type Protocol, plainJson } from './protocols.ts';
import { RateLimits } from './rate-limits.ts';
import { SERVICES } from './services.ts';
import type { Call, Caller, Fault, RawRequest, RawResponse, UnsignedRequest } from './types.ts';

export type MountedHandler = (request: RawRequest) => Promise<RawResponse>;

/** A mounted service reads its own requests, so a body that is not JSON is its to refuse. */
const mountedProtocol: Protocol = {
  ...json10,
  read(request) {
    try {
      return json10.read(request);
    } catch {
      return json10.read({ ...request, body: Buffer.alloc(0) });
    }
  },
};

/** The one door for every call: identity, the log, faults, rate limits, then the model or a mounted handler. */
export class Gateway {
  readonly calls: Call[] = [];
  readonly hooks = new Set<FaultHook>();
  readonly mounts = new Map<string, { handler: MountedHandler; holdClock: boolean }>();
  private readonly engine: Engine;
  private readonly rateLimits: RateLimits | undefined;
  private readonly logCalls: boolean;

  constructor(engine: Engine, options: { rateLimits?: boolean; logCalls?: boolean }) {
    this.engine = engine;
    this.rateLimits = options.rateLimits ? new RateLimits(engine.timeline) : undefined;
    this.logCalls = options.logCalls ?? true;
  }

  /** Rejects, as a broken socket would, when the reply is lost. */
  async handle(request: UnsignedRequest): Promise<RawResponse> {
    const identity = identify(request.headers.authorization, DEFAULT_ACCOUNT);
    if (!identity) {
      return plainJson.refuse(new AwsError('MissingAuthenticationTokenException', 'Missing Authentication Token', 403));
    }
    const { caller, service } = identity;
    const protocol = this.mounts.has(service) ? mountedProtocol : (SERVICES.get(service)?.protocol ?? plainJson);
    let call: Call;
    try {
      const { principal, account, region } = caller;
      call = { time: Date.now(), principal, account, region, service, ...protocol.read(request), tookEffect: false };
    } catch (error) {
      return protocol.refuse(asAwsError(error));
    }
    if (this.logCalls) this.calls.push(call);

    const fault: Fault = {};
    for (const hook of this.hooks) Object.assign(fault, hook(call, this.engine.luck));
    const { latencySeconds } = fault;
    if (latencySeconds) await new Promise<void>((resolve) => this.engine.timeline.after(latencySeconds, resolve));

    let response: RawResponse;
    try {
      if (fault.error) throw fault.error;
      if (this.rateLimits?.admit(call) === false) throw throttling(service);
      response =
        (await this.forward(call, { ...request, caller })) ?? (await this.perform(call, caller, protocol, fault));
    } catch (error) {
      const refusal = asAwsError(error);
      call.error = refusal.name;
      response = protocol.refuse(refusal);
    }
    if (fault.loseReply) {
      call.error = 'ECONNRESET';
      throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
    }
    return { ...response, headers: { 'x-amzn-requestid': this.engine.luck.uuid(), ...response.headers } };
  }

  private async forward(call: Call, request: RawRequest): Promise<RawResponse | undefined> {
    const mount = this.mounts.get(call.service);
    if (!mount) return undefined;
    const pending = mount.handler(request);
    const response = await (mount.holdClock ? hold(pending) : pending);
    call.tookEffect = response.statusCode < 400;
    if (!call.tookEffect) {
      const type = /"__type"\s*:\s*"(?:[^"#]*#)?([^"]+)"/.exec(Buffer.from(response.body ?? '').toString())?.[1];
      call.error = type ?? `HTTP ${response.statusCode}`;
    }
    return response;
  }

  private async perform(call: Call, caller: Caller, protocol: Protocol, fault: Fault): Promise<RawResponse> {
    const operation = SERVICES.get(call.service)?.operations.get(call.operation);
    if (!operation) {
      throw new AwsError(protocol.unknownOperation, `The sandbox does not model ${call.service} ${call.operation}.`);
    }
    const { timeline } = this.engine;
    timeline.catchUp();
    const age = Math.min(fault.staleSeconds ?? 0, MAX_STALE_SECONDS);
    const asOf = age > 0 ? timeline.now() - timeline.span(age) : Infinity;
    const region = this.engine.region(caller.account, caller.region);
    const output = operation(call.input as never, { region, caller, asOf });
    call.tookEffect = true;
    return protocol.reply(call.operation, output instanceof Promise ? await output : output);
  }
}

/** A fault of the sandbox's own is not a 5xx, which a client would quietly retry. */
function asAwsError(error: unknown): AwsError {
  if (error instanceof AwsError) return error;
  return new AwsError('SandboxFailure', `The sandbox could not handle this request: ${String(error)}`);
}
