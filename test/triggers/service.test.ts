import { request } from 'node:http';
import { expect, test } from 'vitest';
import { eventually, serve, untilExists } from '../server/support.ts';
import { logs } from '../support/in-process.ts';
import { linearFlow, statusesOf } from '../support/sandbox.ts';
import { githubHeaders, hook, noting, project } from './support.ts';

/** `fetch` cannot set `Host`. Without a length, the body goes in chunks. */
function post(url, path, body, headers) {
  return new Promise((resolve, reject) => {
    const sent = request(`${url}${path}`, { method: 'POST', headers }, (response) =>
      resolve(response.resume().statusCode),
    );
    sent.on('error', reject).write(body);
    sent.end();
  });
}

test('a webhook answers with the status for each case, whatever the Host', async () => {
  const box = project();
  await box.enable(noting({ h: hook() }, { name: 'my flow' }));
  const { url } = await serve(box);
  const send = (id, body, { secret, path = '/hooks/my%20flow/h' } = {}) =>
    post(url, path, body, { host: 'tunnel.example', ...githubHeaders(id, body, secret) });
  const sized = (bytes) => `{"what":"large","more":"${'x'.repeat(bytes - 26)}"}`;
  expect([
    await send('1', '{"what":"é"}'),
    await send('1', '{"what":"é"}'),
    await send('2', '{}', { secret: 'guess' }),
    await send('3', '{}', { path: '/hooks/w/h' }),
    await send('4', ''),
    await send('5', sized(25 * 2 ** 20 + 1)),
    await send('6', sized(25 * 2 ** 20)),
  ]).toEqual([202, 200, 401, 404, 400, 413, 202]);
  await eventually(() => box.lines()).toEqual(['é', 'large']);
});

test('on SIGTERM a running node ends and no other starts, and the next service goes on from there', async () => {
  const box = project();
  await box.enable(
    noting({ h: hook({ max_running: 1 }) }, { nodes: [logs('a', [], untilExists('go')), logs('b', ['a'])] }),
  );
  box.save({ name: 'last', nodes: [{ id: 'only', bash: untilExists('go') }] });
  box.save(linearFlow('flow', [{ id: 'only', type: 'shell', config: { command: untilExists('go') } }]));
  for (const id of ['1', '2']) await box.deliver(id, {});
  const server = await serve(box);
  const onLastNodes = [await server.start('last'), await server.start('flow')];
  await eventually(() => box.log()).toBe('a');
  server.child.kill('SIGTERM');
  await eventually(() =>
    server.send('/').then(
      () => 'open',
      () => 'closed',
    ),
  ).toBe('closed');
  box.write('go', '');
  expect((await server.child.done).code).toBe(0);
  const [first] = await box.history('h');
  const record = await box.runs.record(first.run);
  expect([record.interruption, statusesOf(record).a, box.log()]).toEqual(['shutdown', 'succeeded', 'a']);
  for (const id of onLastNodes) expect((await box.runs.record(id)).status).toBe('succeeded');
  expect((await box.json(0, 'wake')).woken).toHaveLength(2);
  expect(box.log()).toBe('a b a b');
});

test('the commands say what was enabled, what has changed and what became of an event', async () => {
  const box = project();
  const triggers = { p: { poll: 'echo [1,2]', when: '$event > 0', inputs: { what: '$event' } }, t: { cron: '@daily' } };
  box.save(noting(triggers));
  expect((await box.cli('plan', 'w')).stdout).toContain('the poll trigger p fires: every 1m: echo [1,2]');
  expect((await box.cli('enable', 'w')).stdout).toMatch(
    /bash.*Enabled w .*prints 2 items now, and 2 will start.*00:00:00/s,
  );
  box.save(noting(triggers, { description: 'edited' }));
  expect((await box.cli('triggers')).stdout).toMatch(/w +p +every 1m.*The files of w have changed/s);
  expect((await box.json(0, 'triggers', 'fire', 'w', 'p')).trigger).toEqual({ name: 'p', key: '1' });
  expect((await box.json(0, 'triggers', 'fire', 'w', 'p', '--event', '0')).state).toBe('filtered');
  await box.json(2, 'triggers', 'fire', 'w', 'p', '--event', '{oops');
  await box.json(4, 'triggers', 'fire', 'w', 'absent');
  await box.json(0, 'wake');
  expect(box.lines()).toEqual(['1', '2']);
  expect((await box.cli('triggers', 'history', 'w', 'p')).stdout).toMatch(/2 +started.*0 +filtered.*1 +started/s);
  await box.json(0, 'disable', 'w');
  await box.json(4, 'disable', 'w');
});
