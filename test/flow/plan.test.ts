import { expect, test } from 'vitest';
import { linearFlow, nodeOf, sandbox } from '../support/sandbox.ts';
import { gate, review, say, sh } from './support.ts';

const LOCAL = { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:9/v1', model: 'small-one' };

function project(env) {
  const box = sandbox(env);
  box.write(`${box.home}/config.json`, { defaultProvider: 'local', providers: { local: LOCAL, other: LOCAL } });
  box.write('.tramline/scripts/tidy.js', 'console.log("tidied")');
  box.save(
    linearFlow('polish', [
      say('draft'),
      review('check', { APPROVED: 'ok', REVISE: 'draft' }),
      gate('ok'),
      sh('save', 'tee {{input.to}}'),
    ]),
  );
  box.save([
    { id: 'test', bash: 'touch ran\nnpm test' },
    { id: 'tidy', script: 'tidy', runtime: 'node' },
    {
      id: 'notes',
      depends_on: ['test'],
      prompt: 'Write',
      model: 'big',
      allowed_tools: ['Read', 'Grep'],
      when: "$test.output == 'a' && ($test.output > 1 || $test.status != 'failed')",
    },
    { id: 'more', depends_on: ['notes'], workflow: 'polish' },
    { id: 'confirm', depends_on: ['more'], approval: { message: 'Publish $notes.output?', via: 'person' } },
    { id: 'publish', depends_on: ['confirm'], bash: 'npm publish', irreversible: true },
  ]);
  return box;
}

test('the plan has every agent, command and gate, after the floor, and runs nothing', async () => {
  const box = project({ TRAMLINE_WORKFLOW_TOOL_DENYLIST: 'Grep' });
  const plan = await box.json(0, 'plan', 'main');
  expect(plan).toMatchObject({ workflow: 'main', shape: 'graph', maxAgentTurns: 7, maxAgentTurnsReason: null });
  expect(nodeOf(plan, 'notes')).toMatchObject({
    when: '$test.output == "a" && ($test.output > "1" || $test.status != "failed")',
    agent: {
      provider: 'local',
      model: 'big',
      modelFrom: 'the node',
      tools: ['Read'],
      toolsFrom: expect.stringContaining('denylist'),
    },
  });
  expect(nodeOf(plan, 'tidy').commands).toMatchObject([{ kind: 'node', text: 'console.log("tidied")' }]);
  expect(nodeOf(plan, 'confirm').gate).toEqual({ message: 'Publish $notes.output?', via: 'person' });
  expect(nodeOf(plan.children[0], 'save').commands).toEqual([{ kind: 'shell', text: 'tee {{input.to}}' }]);
  expect(box.exists('ran')).toBe(false);

  const flagged = await box.json(0, 'plan', 'main', '--provider', 'other', '--model', 'tiny');
  expect(nodeOf(flagged.children[0], 'draft').agent).toMatchObject({
    provider: 'other',
    model: 'tiny',
    modelFrom: '--model',
  });
});

test('the text shows the same', async () => {
  const { stdout, code } = await project().cli('plan', 'main');
  expect(code).toBe(0);
  for (const line of [
    /runs +touch ran\n +npm test/,
    /tools +Read, Grep \(/,
    /Gates +confirm, ok \(in polish\)/,
    /Agent turns +at most 7/,
    /REVISE → draft/,
  ]) {
    expect(stdout).toMatch(line);
  }
});

test('no part of a command can hide from the reviewer', async () => {
  const box = sandbox();
  const { stdout } = await box.cli(
    'plan',
    box.save([{ id: 'a', bash: 'echo \u001b]0; ; touch hidden ; echo \u0007' }]),
  );
  expect(stdout).toContain('echo \\u{1b}]0; ; touch hidden ; echo \\u{7}');
});

test('a name stays text in a flowchart', async () => {
  const box = sandbox();
  const flow = linearFlow('f', [sh('a', 'true', { name: 'x"] --> <b>end' }), gate('g')]);
  expect((await box.cli('plan', box.save(flow), '--mermaid')).stdout).toBe(`flowchart TD
  n0(["start<br>start"])
  n1["x#34;#93; --#62; #60;b#62;end<br>shell"]
  n2{{"g<br>gate"}}
  n3(["end<br>end"])
  n0 --> n1
  n1 --> n2
  n2 --> n3
`);
});

test('a workflow with no provider has a plan that says so, and one with errors has none', async () => {
  const box = sandbox();
  const plan = await box.json(0, 'plan', box.save([{ id: 'a', prompt: 'Hi' }]));
  expect([plan.nodes[0].agent.provider, plan.diagnostics]).toMatchObject([
    null,
    [{ severity: 'warning', blocksRun: true }],
  ]);
  const refusal = await box.json(2, 'plan', box.save([{ id: 'a', bash: 'true', irreversible: true }]));
  expect(refusal.diagnostics).toMatchObject([{ code: 'ungated-irreversible' }]);
  expect((await box.cli('plan', 'nothing')).code).toBe(4);
});

test('the plan shows the script of the runtime that will run it', async () => {
  const box = project();
  box.write('.tramline/scripts/tidy.py', 'print("tidied")');
  const nodes = ['uv', 'node'].map((runtime) => ({ id: runtime, script: 'tidy', runtime }));
  const plan = await box.json(0, 'plan', box.save({ name: 'both', nodes }));
  expect(plan.nodes.map(({ commands }) => commands[0].text)).toEqual(['print("tidied")', 'console.log("tidied")']);
});
