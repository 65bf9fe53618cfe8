import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';

export const GATED = [
  { id: 'notes', bash: 'echo the notes' },
  { id: 'confirm', depends_on: ['notes'], approval: 'Publish $notes.output?' },
  { id: 'publish', depends_on: ['confirm'], bash: 'echo "sent: $TRAMLINE_NODE_confirm_OUTPUT"' },
];

/** Shell that blocks until the test writes this file into the project, so that no test depends on a delay. */
export const untilExists = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;

export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 50 });

export const eventsIn = (text) => [...text.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));

/** Starts `tramline serve` in a sandbox. */
export async function serve(box, port = 0, ...flags) {
  const child = box.spawn('serve', '--port', String(port), '--json', ...flags);
  const [line] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    child.done.then(({ stderr }) => Promise.reject(new Error(`The server exited: ${stderr}`))),
  ]);
  const { url, token } = JSON.parse(line);
  const send = (path, init = {}) =>
    fetch(`${url}${path}`, {
      ...init,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...init.headers },
    });
  async function json(status, path, init) {
    const response = await send(`/api${path}`, init);
    const body = await response.json();
    expect(response.status, JSON.stringify(body).slice(0, 1000)).toBe(status);
    return body;
  }
  const server = {
    child,
    url,
    token,
    port: Number(new URL(url).port),
    send,
    get: (path, status = 200) => json(status, path),
    post: (path, body = {}, status = 200) => json(status, path, { method: 'POST', body: JSON.stringify(body) }),
    start: async (workflow, more = {}) => (await server.post('/runs', { workflow, ...more }, 201)).id,
    async reaches(id, status) {
      await eventually(async () => (await server.get(`/runs/${id}`)).status).toBe(status);
      return server.get(`/runs/${id}`);
    },
  };
  return server;
}
