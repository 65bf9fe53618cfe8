import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { nodeOf, sandbox } from '../support/sandbox.ts';
import { freePort, nginx } from './nginx.ts';
import { eventually, GATED, serve } from './support.ts';

test.each([
  'proxy_set_header Host $host;',
  'proxy_set_header Host $http_host;',
  'proxy_set_header X-Forwarded-Proto $scheme;',
])('behind nginx with %s a link signs in, the feed is live and an answer counts', async (settings) => {
  const box = sandbox();
  const { id } = await box.run(3, GATED);
  const port = await freePort();
  const origin = `https://localhost:${port}`;
  const server = await serve(box, 0, '--public-url', `${origin}/`);
  const send = await nginx(box, port, server.url, settings);

  const { url } = await box.json(0, 'login', 'phone');
  expect(new URL(url).origin).toBe(origin);
  const { statusCode, headers } = await send(url);
  expect([statusCode, headers.location]).toEqual([303, `${origin}/`]);
  expect(headers['set-cookie'][0]).toMatch(/; HttpOnly; Secure; SameSite=Strict/);
  const cookie = headers['set-cookie'][0].split(';')[0];

  let feed = '';
  (await send(`/api/runs/${id}/events`, { headers: { cookie } }))
    .on('error', () => {})
    .on('data', (chunk) => {
      feed += chunk;
    });
  await eventually(() => feed).toContain('gate.opened');

  const approve = (from) => send(`/api/runs/${id}/approve`, { method: 'POST', headers: { cookie, origin: from } });
  for (const foreign of ['https://elsewhere.invalid', `http://localhost:${port}`, 'https://localhost'])
    expect([foreign, (await approve(foreign)).statusCode]).toEqual([foreign, 403]);
  expect((await approve(origin)).statusCode).toBe(200);
  expect(nodeOf(await server.reaches(id, 'succeeded'), 'confirm').answer).toMatchObject({
    via: 'browser',
    by: 'phone',
  });
});

test('without a public URL the proxy is refused, and told what to set', async () => {
  const box = sandbox();
  const server = await serve(box);
  const response = await (await nginx(box, await freePort(), server.url))('/');
  expect([response.statusCode, await text(response)]).toEqual([403, expect.stringContaining('--public-url')]);
});

test("--host needs an https public URL, which may be the config's", async () => {
  const box = sandbox();
  for (const flags of [[], ['--public-url', 'http://box.example']]) {
    const { code, stderr } = await box.cli('serve', '--port', '0', '--host', '127.0.0.2', ...flags);
    expect([code, stderr]).toEqual([2, expect.stringContaining('--host needs an https public URL')]);
  }
  box.write(`${box.home}/config.json`, { publicUrl: 'https://Box.example:443/' });
  expect((await box.json(0, 'login')).url).toMatch(/^https:\/\/box\.example\/\?token=/);
  // Only Linux has more than one loopback address.
  if (process.platform !== 'linux') return;
  const server = await serve(box, 0, '--host', '127.0.0.2');
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.2:/);
  await server.get('/runs');
});

test('a public URL is an origin and nothing more', async () => {
  const box = sandbox();
  const wrong = ['box.example', 'ftp://box.example', 'https://box.example/tramline', 'https://me:pw@box.example'];
  for (const { code, stderr } of await Promise.all(wrong.map((url) => box.cli('serve', '--public-url', url))))
    expect([code, stderr]).toEqual([2, expect.stringContaining('with no path')]);
});

test('a config with a fault still lets the server show the runs', async () => {
  const box = sandbox();
  box.write(`${box.home}/config.json`, '{"publicUrl": ');
  const server = await serve(box);
  await server.get('/runs');
  await eventually(() => server.child.seen.stderr).toMatch(/^warning: .*config\.json:1:/);
});
