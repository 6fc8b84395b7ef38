import type { HttpHandlerOptions, HttpRequest, HttpResponse } from '@smithy/types';
import type { Gateway } from './gateway.ts';

export interface InProcessHandler {
  handle(request: HttpRequest, options?: HttpHandlerOptions): Promise<{ response: HttpResponse }>;
  updateHttpClientConfig(): void;
  httpHandlerConfigs(): Record<string, never>;
}

/** An SDK request handler that reaches the gateway with no socket. */
export function inProcessHandler(gateway: Gateway): InProcessHandler {
  return {
    async handle(request, options) {
      const signal = options?.abortSignal;
      if (signal?.aborted) throw aborted();
      const answer = gateway.handle({
        method: request.method,
        path: request.path,
        query: Object.fromEntries(Object.entries(request.query ?? {}).map(([name, value]) => [name, `${value ?? ''}`])),
        headers: Object.fromEntries(
          Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value]),
        ),
        body: toBuffer(request.body),
      });
      const {
        statusCode,
        headers = {},
        body,
      } = await (signal instanceof AbortSignal ? orAbort(answer, signal) : answer);
      return { response: { statusCode, headers, body: toBuffer(body) } };
    },
    updateHttpClientConfig() {},
    httpHandlerConfigs: () => ({}),
  };
}

function toBuffer(body: string | Uint8Array | undefined): Buffer {
  return body instanceof Uint8Array ? Buffer.from(body.buffer, body.byteOffset, body.length) : Buffer.from(body ?? '');
}

const aborted = () => Object.assign(new Error('Request aborted'), { name: 'AbortError' });

/** The caller stops waiting; the call itself goes on, as it would at AWS. */
function orAbort<T>(answer: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(aborted());
    signal.addEventListener('abort', abort);
    answer.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
