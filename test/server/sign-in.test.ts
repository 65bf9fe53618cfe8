import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { encode } from 'uqr';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Credentials } from '../../src/access/credentials.ts';
import { Attempts } from '../../src/server/attempts.ts';
import { EXECUTABLE, nodeOf, sandbox } from '../support/sandbox.ts';
import { GATED, serve } from './support.ts';

const open = (url, init) => fetch(url, { redirect: 'manual', ...init });
const cookieFrom = async (url) => (await open(url)).headers.get('set-cookie')?.split(';')[0];
const statusWith = async ({ url }, headers) => (await fetch(`${url}/api/runs`, { headers })).status;
const bearer = (token) => ({ authorization: `Bearer ${token}` });

test('a link works once, and its browser stays signed in across a restart until it is revoked', async () => {
  const box = sandbox();
  const first = await serve(box);
  const { url } = await box.json(0, 'login', 'phone');
  expect(new URL(url).origin).toBe(first.url);
  expect((await open(url, { method: 'HEAD' })).headers.get('set-cookie')).toBeNull();
  const set = (await Promise.all([open(url), open(url)])).flatMap(({ headers }) => headers.getSetCookie());
  expect(set).toEqual([expect.stringContaining('Max-Age=2592000')]);
  const cookie = set[0].split(';')[0];
  const printed = await cookieFrom(`${first.url}/?token=${first.token}`);

  first.child.kill('SIGKILL');
  await first.child.done;
  const second = await serve(box);
  expect(await statusWith(second, { cookie })).toBe(200);
  expect(await statusWith(second, { cookie: printed })).toBe(200);
  expect(await statusWith(second, bearer(first.token))).toBe(401);
  expect(await box.json(0, 'token', 'list')).toMatchObject([
    { name: 'phone', kind: 'browser', lastUsedAt: expect.any(String) },
    { name: expect.stringMatching(/^browser-/), kind: 'browser' },
  ]);
  await box.json(0, 'token', 'revoke', 'phone');
  expect([await statusWith(second, { cookie }), await statusWith(second, { cookie: printed })]).toEqual([401, 200]);
});

test('each secret is good only for its own use, and none is stored', async () => {
  const box = sandbox();
  const server = await serve(box);
  const token = (await box.cli('token', 'create', 'ci')).stdout.trim();
  const link = new URL((await box.json(0, 'login')).url).searchParams.get('token');
  expect([await statusWith(server, bearer(token)), await statusWith(server, bearer(link))]).toEqual([200, 401]);
  expect(await cookieFrom(`${server.url}/?token=${token}`)).toBeUndefined();
  const [name, session] = (await cookieFrom(`${server.url}/?token=${link}`)).split('=');
  expect(await statusWith(server, { cookie: `${name}=${token}` })).toBe(401);
  expect(await statusWith(server, bearer(session))).toBe(401);
  expect(await cookieFrom(`${server.url}/?token=${session}`)).toBeUndefined();

  const files = readdirSync(box.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join();
  expect(stored).toContain('browser-');
  for (const secret of [token, link, session, server.token]) expect(stored).not.toContain(secret);
});

test('an answer records the token that gave it, over HTTP and MCP', async () => {
  const box = sandbox();
  box.save(GATED);
  const [a, b, c] = await Promise.all([1, 2, 3].map(() => box.json(3, 'run', 'main')));
  const server = await serve(box);
  const headers = bearer((await box.json(0, 'token', 'create', 'deploy bot')).token);
  await server.send(`/api/runs/${a.id}/reject`, { method: 'POST', headers });
  await server.post(`/runs/${b.id}/approve`);
  const params = {
    name: 'ccw_continue',
    arguments: { instanceId: c.id, ticket: c.waiting[0].ticket, result: { approved: true } },
  };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  const accept = 'application/json, text/event-stream';
  await (await server.send('/mcp', { method: 'POST', body, headers: { ...headers, accept } })).text();

  const answerOf = async ({ id }, status) => nodeOf(await server.reaches(id, status), 'confirm').answer;
  expect(await answerOf(a, 'cancelled')).toMatchObject({ approved: false, via: 'http', by: 'deploy bot' });
  expect(await answerOf(b, 'succeeded')).toMatchObject({ via: 'http', by: 'serve' });
  expect(await answerOf(c, 'succeeded')).toMatchObject({ via: 'host', by: 'deploy bot' });
  expect((await box.cli('logs', a.id)).stdout).toContain('rejected (http, deploy bot)');
});

test('a feed that is open shows nothing more once its token is revoked', async () => {
  const box = sandbox();
  const { id } = await box.run(3, GATED);
  const server = await serve(box);
  const { token } = await box.json(0, 'token', 'create', 'watcher');
  const feed = await server.send(`/api/runs/${id}/events`, { headers: bearer(token) });
  await box.json(0, 'token', 'revoke', 'WATCHER');
  await server.post(`/runs/${id}/approve`);
  const seen = await feed.text();
  expect([seen.includes('gate.opened'), seen.includes('gate.answered')]).toEqual([true, false]);
});

test('after ten wrong links no link is looked at for a minute, and whoever is signed in goes on', async () => {
  const box = sandbox();
  const server = await serve(box);
  const cookie = await cookieFrom(`${server.url}/?token=${server.token}`);
  const [links, tokens] = [[], []];
  for (let tried = 0; tried < 11; tried++) {
    const headers = { 'x-forwarded-for': `10.0.0.${tried}` };
    links.push((await open(`${server.url}/?token=wrong`, { headers })).status);
    tokens.push(await statusWith(server, bearer('wrong')));
  }
  expect([links, tokens]).toEqual([303, 401].map((status) => [...Array(10).fill(status), 429]));
  const refused = await open((await box.json(0, 'login', 'kept')).url);
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, expect.stringMatching(/^\d+$/)]);
  expect((await box.json(0, 'token', 'list')).at(-1)).toMatchObject({ name: 'kept', kind: 'link' });
  expect([await statusWith(server, { cookie }), await statusWith(server, bearer(server.token))]).toEqual([200, 200]);
});

test('a limit lasts a minute, a link ten, a browser 30 days, and a token until it is revoked', () => {
  const box = sandbox();
  const credentials = new Credentials({ home: box.home, env: {} });
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => {
    vi.useRealTimers();
    credentials.close();
  });
  const attempts = new Attempts();
  for (let tried = 0; tried < 10; tried++) attempts.noteWrong('a');
  expect([attempts.waitOf('a'), attempts.waitOf('b')]).toEqual([60, 0]);
  const [early, late, token] = [credentials.issue('link'), credentials.issue('link'), credentials.issue('token', 't')];
  vi.advanceTimersByTime(600_000 - 1);
  const browser = credentials.redeem(early.secret);
  vi.advanceTimersByTime(1);
  expect([attempts.waitOf('a'), credentials.redeem(late.secret)]).toEqual([0, undefined]);
  vi.advanceTimersByTime(30 * 86_400_000 - 2);
  expect(credentials.nameOf('browser', browser.secret)).toBe(early.name);
  vi.advanceTimersByTime(1);
  expect([credentials.nameOf('browser', browser.secret), credentials.nameOf('token', token.secret)]).toEqual([
    undefined,
    't',
  ]);

  expect(() => credentials.issue('link', 'T')).toThrow(/is taken/);
  expect(() => credentials.revoke('absent')).toThrow(/tramline token list/);
  for (const name of ['', 'Serve', '-x', 'a\nb', '\x1b[2J', 'x'.repeat(65)])
    expect(() => credentials.issue('token', name)).toThrow(/name/);
});

test("a run's process makes no token or link, and its server signs nobody in for good", async () => {
  const box = sandbox();
  await box.json(0, 'token', 'create', 'mine');
  const commands = ['token create theirs', 'login', 'token revoke mine'];
  const bash = commands.map((words) => `node '${EXECUTABLE}' ${words} 2>&1 || true`).join('\n');
  const { id, output } = await box.run(0, [{ id: 'a', bash }]);
  expect(output.match(new RegExp(`started by the run ${id}`, 'g'))).toHaveLength(3);

  box.env.TRAMLINE_RUN_ID = id;
  const server = await serve(box, 0, '--public-url', 'https://theirs.example');
  delete box.env.TRAMLINE_RUN_ID;
  expect(await statusWith(server, { cookie: await cookieFrom(`${server.url}/?token=${server.token}`) })).toBe(200);
  expect((await box.json(0, 'token', 'list')).map(({ name }) => name)).toEqual(['mine']);
  expect((await box.json(0, 'login')).url).toMatch(/^http:\/\/127\.0\.0\.1:7420\//);
});

test('a start with an Idempotency-Key makes one run', async () => {
  const box = sandbox();
  box.save(GATED);
  box.save({ name: 'other', nodes: GATED });
  const server = await serve(box);
  async function start(key, body = {}) {
    const init = { method: 'POST', headers: { 'idempotency-key': key } };
    const response = await server.send('/api/runs', { ...init, body: JSON.stringify({ workflow: 'main', ...body }) });
    return [response.status, (await response.json()).id];
  }
  const all = await Promise.all([start('k'), start('k'), start('"k"'), start('k', { idempotencyKey: 'k' })]);
  expect(all.sort()).toEqual([200, 200, 200, 201].map((status) => [status, all[0][1]]));
  expect(await start('k', { workflow: 'other' })).toEqual([409, undefined]);
  expect(await start('k', { idempotencyKey: 'j' })).toEqual([400, undefined]);
  expect(await start('k'.repeat(1001))).toEqual([400, undefined]);
  expect(await server.get('/runs')).toHaveLength(1);
});

test('on a terminal the link is also a QR code, dark on light', async () => {
  const box = sandbox();
  const onTerminal = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', process.execPath, EXECUTABLE, 'login'];
  const env = { ...box.env, PATH: process.env.PATH };
  const shown = execFileSync('python3', onTerminal, { cwd: box.dir, env, encoding: 'utf8' });
  const lines = [...shown.matchAll(/\[97;40m([ ▀▄█]+)/g)].map(([, line]) => [...line]);
  const dark = lines.flatMap((line) => [' ▄', ' ▀'].map((unlit) => line.map((cell) => unlit.includes(cell))));
  expect(dark.slice(0, -1)).toEqual(encode(shown.match(/http:\S+/)[0], { border: 2 }).data);
  expect((await box.cli('login')).stdout).not.toContain('█');
});
