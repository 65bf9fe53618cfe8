import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { messages } from '../graph/support.ts';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf, statusesOf } from '../support/sandbox.ts';

const LATE = 'false\necho done';
const PIPED = 'false | cat';

test.each([
  [undefined, undefined, 'succeeded'],
  [true, undefined, 'failed'],
  [undefined, true, 'failed'],
  [true, false, 'succeeded'],
])(
  'with errexit %s on the workflow and %s on a node or step, an early failure has %s',
  async (top, errexit, status) => {
    const box = inProcess();
    const nodes = [
      { id: 'late', bash: LATE, errexit },
      { id: 'piped', bash: PIPED, errexit },
      { id: 'loop', loop: { prompt: 'Work', until_bash: PIPED, max_iterations: 1 }, errexit },
      { id: 'group', loop_group: { nodes: [{ id: 'm', bash: LATE }], until_bash: 'true', max_iterations: 1 }, errexit },
      { id: 'included', include: 'part', errexit },
    ];
    box.save({ name: 'part', nodes: [{ id: 'm', bash: LATE }] });
    const graph = await box.run({ name: 'g', errexit: top, nodes }, { answers: { '*': 'ok' } });
    expect(new Set(Object.values(statusesOf(graph)))).toEqual(new Set([status]));
    for (const config of [
      { command: LATE },
      { command: LATE, verifyHash: true },
      { command: `${PIPED} # a comment`, captureToFile: 'out' },
    ]) {
      const flow = linearFlow('f', [{ id: 'a', type: 'shell', config: { ...config, errexit } }]);
      expect((await box.run({ ...flow, errexit: top })).status).toBe(status);
    }
  },
);

test("an included file's own errexit wins, and a child has only its own", async () => {
  const box = inProcess();
  box.save({ name: 'lax', errexit: false, nodes: [{ id: 'm', bash: LATE }] });
  box.save({ name: 'plain', nodes: [{ id: 'm', bash: LATE }] });
  const nodes = [
    { id: 'a', include: 'lax' },
    { id: 'b', workflow: 'plain' },
  ];
  expect((await box.run({ name: 'g', errexit: true, nodes })).status).toBe('succeeded');
});

test("bash's messages keep their line numbers", async () => {
  const run = await inProcess().run([{ id: 'a', errexit: true, bash: '# First\nno-such-program\necho on' }]);
  expect(nodeOf(run, 'a').error).toMatch(/code 127\.\n.*line 2: no-such-program/);
});

test("it holds in a host agent's own shell, even before an &&, and that shell goes on", async () => {
  const box = inProcess();
  const flow = linearFlow('f', [{ id: 'a', type: 'shell', config: { command: LATE, errexit: true } }]);
  const run = await box.run(flow, { drive: 'agent' });
  const [{ command }] = (await box.open().runs.progress(run.id)).steps;
  expect(execFileSync('bash', ['-c', `${command} && true\necho "code $?"; false; echo alive`]).toString()).toBe(
    'code 1\nalive\n',
  );
});

test('on a node that runs no shell, it warns', async () => {
  expect(await messages([{ id: 'a', prompt: 'Work', errexit: true }])).toMatch(/"errexit" is not honoured: it is for/);
});
