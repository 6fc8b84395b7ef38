import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { BLOB_PATH } from '../ecr/api.ts';
import type { Engine } from '../engine/engine.ts';
import { AwsError } from './errors.ts';
import type { Gateway } from './gateway.ts';
import { plainJson } from './protocols.ts';
import type { RawResponse } from './types.ts';

const MAX_BODY_BYTES = 10 * 1024 * 1024;

/** Serves the gateway on loopback only, since it checks no signatures. */
export async function serve(engine: Engine, gateway: Gateway, port: number) {
  const server = createServer((request, response) => {
    answer(engine, gateway, request)
      .then(({ statusCode, headers, body }) => {
        response.writeHead(statusCode, { date: new Date().toUTCString(), ...headers }).end(body);
      })
      .catch(() => request.socket.destroy());
  });
  // Closing idle connections would race with a client's next call, and look like a fault that nobody asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise<void>((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function answer(engine: Engine, gateway: Gateway, request: IncomingMessage): Promise<RawResponse> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) return plainJson.refuse(new AwsError('RequestEntityTooLarge', 'Request Too Long', 413));

  const [path = '/', ...search] = (request.url ?? '/').split('?');
  if (path.startsWith(BLOB_PATH)) {
    const blob = engine.blobs.get(path.slice(BLOB_PATH.length));
    return { statusCode: blob ? 200 : 404, body: blob };
  }
  return gateway.handle({
    method: request.method ?? 'GET',
    path,
    query: Object.fromEntries(new URLSearchParams(search.join('?'))),
    headers: Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)])),
    body: Buffer.concat(chunks),
  });
}
