import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** A loopback server that keeps its requests. `reply(request, count)` gives a status, `[status, headers]`, or nothing to hang. */
export async function receiver(reply = () => 200) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ path: request.url, headers: request.headers, body });
    const [status, headers] = [reply(requests.at(-1), requests.length)].flat();
    if (status) response.writeHead(status, headers).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const bodies = (path) => requests.filter((one) => !path || one.path === path).map(({ body }) => JSON.parse(body));
  return { url: `http://127.0.0.1:${server.address().port}`, requests, bodies };
}
