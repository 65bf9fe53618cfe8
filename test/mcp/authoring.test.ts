import { expect, test } from 'vitest';
import { CONFIG } from '../../src/workflow/flow/keys.ts';
import { KINDS } from '../../src/workflow/graph/keys.ts';
import { inProcess, UNTIL_OK } from '../support/in-process.ts';
import { linearFlow, TRICKY } from '../support/sandbox.ts';
import { host, say } from './support.ts';

test.each([
  ['graph', KINDS, 'max_iterations* (integer)'],
  ['flow', Object.keys(CONFIG), 'verifyHash (boolean)'],
])('the format of a %s has every kind, fits in a reply, and its example can be saved', async (shape, kinds, line) => {
  const box = inProcess();
  const agent = await host(box);
  const { format, example } = await agent.call('ccw_format', { shape });
  for (const kind of kinds) expect(format).toMatch(new RegExp(`^## ${kind}\\b`, 'm'));
  expect(format).toContain(line);
  expect(format.length + example.length).toBeLessThan(20_000);
  expect(await agent.call('ccw_save', { source: example })).toMatchObject({ ok: true, diagnostics: [] });
  expect(await agent.call('ccw_source', { workflow: 'mend' })).toMatchObject({
    source: expect.stringContaining('name: mend'),
    status: 'draft',
  });
});

test('a source comes in parts, a broken one too, and only from the catalog', async () => {
  const box = inProcess();
  const source = `name: long\nnodes: [{ id: a, bash: "true", oops: 1 }]\n${'# é\n'.repeat(4000)}`;
  const file = box.write('.tramline/workflows/long.yaml', source);
  const agent = await host(box);
  const first = await agent.call('ccw_source', { workflow: 'long' });
  const second = await agent.call('ccw_source', { workflow: 'long', offset: first.next });
  expect([first.source + second.source, second.next]).toEqual([source, undefined]);
  expect(await agent.call('ccw_source', { workflow: file })).toMatchObject({ isError: true });
});

test("a node's log is its end, masked, in a child too; a host's step gives its result", async () => {
  const box = inProcess({ KEY: 'plum-4471-orchard' });
  box.save({ name: 'kid', nodes: [{ id: 'k', bash: 'seq 10000; echo "$KEY"; exit 3' }] });
  box.save([
    { id: 'say', prompt: 'Speak.' },
    { id: 'c', depends_on: ['say'], workflow: 'kid' },
  ]);
  const agent = await host(box);
  const { instanceId } = await agent.report(await agent.start(), { output: 'Spoken.' });
  const log = (node, offset) => agent.call('ccw_log', { instanceId, node, offset });
  const end = await log('c[0]/k');
  expect(end).toMatchObject({ status: 'failed', error: expect.stringContaining('code 3'), next: end.bytes });
  expect([end.text.endsWith('10000\n***\n'), end.bytes - end.offset]).toEqual([true, 12_000]);
  expect((await log('c[0]@1/k', 0)).text).toMatch(/^1\n2\n/);
  expect((await log('say')).output).toBe('Spoken.');
  expect((await log('nope')).error).toContain('It has say, c');
});

test('the library starts a definition that is an object, and any process can go on with its run', async () => {
  const box = inProcess();
  box.save(linearFlow('kid', [say('a')]));
  box.write('.tramline/commands/greet.md', 'Greet.');
  const nodes = [
    { id: 'greet', command: 'greet' },
    { id: 'child', workflow: 'kid' },
    { id: 'ask', depends_on: ['greet', 'child'], approval: 'Go?' },
    { id: 'last', depends_on: ['ask'], bash: `${UNTIL_OK} && printf %s "$ARGUMENTS"` },
  ];
  const { runs, workflows } = box.open();
  const options = { arguments: TRICKY, answers: { greet: 'Hi', a: { output: 'Done' } } };
  const handle = await runs.start({ name: 'given', nodes }, options);
  await handle.settled();
  const failed = await box.approve(handle);
  box.write('ok', '');
  expect([failed.status, await box.resume(failed)]).toMatchObject(['failed', { workflow: 'given', output: TRICKY }]);
  expect((await workflows.list()).map(({ name }) => name)).not.toContain('given');

  const refusal = (...call) => expect(runs.start(...call)).rejects;
  await refusal({ name: 'x', nodes: [{ id: 'a' }] }).toMatchObject({ kind: 'invalid' });
  await refusal({ name: 'x', nodes: [{ ...nodes[0], when: () => false }] }).toThrow('"when" is a function');
  await refusal({ name: 'given', nodes }, { publishedOnly: true }).toMatchObject({ kind: 'forbidden' });
  await refusal(null).toMatchObject({ kind: 'usage' });
});
