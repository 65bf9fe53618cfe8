import { expect, test } from 'vitest';
import { evaluated, outcomesOf, promptOf } from './support.ts';

test.each([
  ['repeat: 0\ncases: [{}]', 2, 'whole number'],
  ['cases:\n  - name: a\n    chek: x', 4, 'Did you mean "check"'],
  ['cases:\n  - name: a\n    check:', 4, '"check" is missing'],
  ['cases:\n  - name: a\n  - name: a', 4, 'Another case'],
  ['cases:\n  - name: a\n  - checkout: nowhere', 4, 'is no commit'],
  ['cases:\n  - inputs: { nope: 1 }\n    shell: { zzz: {} }', 4, 'no node or step "zzz"'],
  ['cases:\n  - expect:\n      prompts: { b: x }', 4, 'has no prompt'],
  ['cases:\n  - expect:\n      outputs: { a: "" }', 4, 'is empty'],
  ['cases: [{}]\nvariants:\n  a: {}\n  b: { modle: x }', 5, 'Did you mean "model"'],
  ['cases: [{}]\nvariants:\n  a: {}\n  b: { ref: --nowhere }', 5, 'is no commit'],
  ['cases: [{}]\nvariants:\n  a: {}\n  b: { ref: HEAD }', 5, 'At "HEAD"'],
  ['cases: [{}]\nvariants:\n  a: {}\n  b: { provider: nobody }', 5, 'cannot run here'],
  ['judge: { provider: nobody }\ncases:\n  - judge: Good', 4, 'The judge cannot run here'],
  ['cases: []', 2, 'is empty'],
])('%j is refused at line %i, with nothing paid for', async (text, line, message) => {
  const box = evaluated();
  const requests = await box.model([{ text: 'ok' }]);
  box.save([
    { id: 'a', prompt: 'Go' },
    { id: 'b', bash: 'true' },
  ]);
  const file = box.file(`workflow: main\n${text}\n`);
  const { evals } = box.open();
  const { kind, diagnostics } = await evals.start(file).catch((error) => error);
  expect(diagnostics).toContainEqual(
    expect.objectContaining({ file, line, message: expect.stringContaining(message) }),
  );
  expect([kind, requests, await evals.list()]).toEqual(['invalid', [], []]);
});

test("a case cannot approve where the operator's floor asks for a person", async () => {
  const box = evaluated();
  await box.model([], { floor: { via: 'person' } });
  box.save([{ id: 'gate', approval: { message: 'Well?' } }]);
  await expect(box.evaluate({ cases: [{ approvals: { gate: 'approve' } }] })).rejects.toMatchObject({
    diagnostics: [{ message: expect.stringContaining('only from a person') }],
  });
});

test('the first variant in the file is the baseline, whatever its name', async () => {
  const box = evaluated();
  box.save({
    name: 'main',
    inputs: { word: { default: 'a' } },
    nodes: [{ id: 'a', bash: 'echo $TRAMLINE_INPUTS_word' }],
  });
  const text = 'workflow: main\nvariants:\n  today:\n  2: { inputs: { word: b } }\ncases: [{ expect: { output: b } }]';
  expect((await box.evaluate(text)).variants.map(({ name, passed }) => `${name} ${passed}`)).toEqual([
    'today 0',
    '2 1',
  ]);
});

test('it stops at its cost limit, goes on from there, and reports to a person and to CI', async () => {
  const box = evaluated();
  const requests = await box.model([{ text: 'a <b> & \u0001', usage: { cost: 1 } }]);
  box.save([{ id: 'a', prompt: 'Go' }]);
  box.file({ cases: [{ name: 'x "y"' }, { expect: { outputs: { a: 'else' } } }] });
  const stopped = await box.json(0, 'eval', 'main', '--repeat', '2', '--max-cost-usd', '2');
  expect([stopped.status, stopped.costUsd, requests.length]).toEqual(['stopped', 2, 2]);
  const { code, stdout, stderr } = await box.cli(
    'eval',
    '--resume',
    stopped.id,
    '--fail-under',
    '60%',
    '--junit',
    'out/r.xml',
  );
  expect([code, stderr, requests.length]).toEqual([1, '"default" passed 50%, which is under 60%.\n', 4]);
  expect(stdout).toMatch(/2 trials to run, after 2 finished\n\[3\/4\].*in all +2\/4 +50% +15% to 85% +\$4\.00/s);
  expect(box.read('out/r.xml')).toContain('<testsuite name="main: default" tests="4" failures="2" errors="0">');
  expect(box.read('out/r.xml')).toContain('name="x &#34;y&#34; #2"');
  expect(await box.json(0, 'status', '--eval', 'last')).toHaveLength(4);
});

test('it exits with 1 if no trial could be graded', async () => {
  const box = evaluated();
  await box.model([{ status: 401 }]);
  box.save([{ id: 'a', prompt: 'Go' }]);
  const { variants } = await box.json(1, 'eval', box.file({ cases: [{}] }));
  expect(variants).toMatchObject([{ trials: 1, errors: 1, passRate: null, interval: [0, 1] }]);
});

test.each(['SIGKILL', 'SIGINT'])(
  'after %s it goes on as it was defined, and pays for no turn twice',
  async (signal) => {
    const box = evaluated();
    const requests = await box.model([{ text: 'ok' }]);
    const hang = `test $ARGUMENTS != 2 || test -e ${box.root}/hung || { touch ${box.root}/hung; sleep 60; }`;
    box.save([
      { id: 'a', prompt: 'Go $ARGUMENTS' },
      { id: 'b', depends_on: ['a'], bash: `echo two >> a.txt; ${hang}` },
    ]);
    const cases = ['1', '2', '3'].map((word) => ({ arguments: word, check: 'test $(grep -c two a.txt) = 1' }));
    const child = box.spawn('eval', box.file({ cases }), '--parallel', '1');
    await expect.poll(() => box.exists('../hung'), { timeout: 30_000 }).toBe(true);
    const { evals } = box.open();
    await expect(evals.resume('last')).rejects.toThrow('is running');
    child.kill(signal);
    const [id] = /\b[\da-f]{12}\b/.exec((await child.done).stdout);
    expect(await evals.list()).toMatchObject([{ id, status: 'stopped', variants: [{ trials: 1 }] }]);
    box.save([{ id: 'a', bash: 'false' }]);
    box.file('broken: [');
    expect(outcomesOf(await (await evals.resume(id)).finished())).toEqual(['pass', 'pass', 'pass']);
    expect(requests.map(promptOf)).toEqual(['Go 1', 'Go 2', 'Go 3']);
  },
);

test('a real run becomes a case, with its commit and its approvals', async () => {
  const box = evaluated();
  await box.model([{ text: 'ok' }]);
  const commit = box.git('rev-parse', 'HEAD');
  const nodes = [
    { id: 'a', prompt: 'Go' },
    { id: 'gate', depends_on: ['a'], approval: { message: 'Well?' } },
  ];
  await box.approve(await box.run(nodes, { arguments: 'now' }));
  box.commit();
  const { file } = await box.json(0, 'eval', '--from-run', 'last');
  expect(box.read(file)).toContain(`arguments: now\n    checkout: ${commit}\n    approvals:\n      gate: approve\n`);
  expect(outcomesOf(await (await box.open().evals.start('main')).finished())).toEqual(['pass']);
});

test('`test` checks outputs and prompts too, and writes JUnit', async () => {
  const box = evaluated();
  box.save([
    { id: 'a', bash: 'exit 9' },
    { id: 'b', depends_on: ['a'], prompt: 'Fix $a.output' },
  ]);
  const given = { shell: { a: { stdout: 'the bug' } }, answers: { b: 'Fixed <it>' } };
  const cases = [
    { ...given, expect: { outputs: { a: 'bug', b: ['Fixed', 'it'] }, prompts: { b: 'Fix the bug' } } },
    { ...given, expect: { outputs: { b: ['Fixed', 'all'] }, prompts: { b: 'Mend' } } },
  ];
  box.write('.tramline/workflows/main.test.yaml', { workflow: 'main', cases });
  const { files } = await box.json(1, 'test', '--junit', 'r.xml');
  expect(files[0].cases.map(({ mismatches }) => mismatches)).toMatchObject([
    [],
    [
      { what: 'outputs.b', expected: 'all', actual: 'Fixed <it>' },
      { what: 'prompts.b', expected: 'Mend', actual: 'Fix the bug' },
    ],
  ]);
  expect(box.read('r.xml')).toMatch(/tests="2" failures="1".*<failure message="outputs.b: .*Fixed &#60;it&#62;/s);
});
