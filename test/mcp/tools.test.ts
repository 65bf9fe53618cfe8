import { expect, test } from 'vitest';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf, TRICKY } from '../support/sandbox.ts';
import { gate, host, idsOf, recordOf, say } from './support.ts';

const DRAFT = 'name: mine\nnodes:\n  - { id: a, prompt: Hello }\n';
const INPUTS = { target: { required: true, description: 'What to fix' }, count: { type: 'number', default: 1 } };

test.each(['legacy', 'modern'])('a %s client is given the instructions and every tool', async (era) => {
  const { client } = await host(inProcess(), { era });
  const { tools } = await client.listTools();
  const takes = Object.fromEntries(tools.map((tool) => [tool.name, Object.keys(tool.inputSchema.properties)]));
  expect(takes).toEqual({
    ccw_list: [],
    ccw_start: ['workflow', 'input', 'arguments', 'drive'],
    ccw_continue: ['instanceId', 'ticket', 'result'],
    ccw_status: ['instanceId'],
    ccw_cancel: ['instanceId', 'message'],
    ccw_changes: ['instanceId', 'node'],
    ccw_resume: ['instanceId', 'from'],
    ccw_validate: ['source'],
    ccw_save: ['source', 'name'],
    ccw_explain: ['instanceId', 'node'],
    ccw_plan: ['workflow'],
    ccw_format: ['shape'],
    ccw_source: ['workflow', 'offset'],
    ccw_log: ['instanceId', 'node', 'offset'],
  });
  const { inputSchema } = tools.find((tool) => tool.name === 'ccw_continue');
  expect(inputSchema).toMatchObject({ required: takes.ccw_continue, properties: { result: { type: 'object' } } });
  expect(client.getInstructions()).toMatch(/ccw_start.*ccw_continue.*ccw_status.*Never answer for them/s);
  await expect(client.callTool({ name: 'ccw_nothing' })).rejects.toThrow('There is no tool "ccw_nothing"');
});

test('the list has inputs, follows edits and survives a broken file', async () => {
  const box = inProcess();
  const agent = await host(box);
  await agent.call('ccw_list');
  box.save({ ...linearFlow('main', [say('a')]), description: 'Fixes', inputs: INPUTS });
  box.write('.tramline/workflows/broken.yaml', 'name: [');
  const { workflows } = await agent.call('ccw_list');
  const named = (name) => workflows.find((workflow) => workflow.name === name);
  expect(named('main')).toMatchObject({ description: 'Fixes', shape: 'flow', scope: 'project', inputs: INPUTS });
  expect(named('broken').problem).toBeTruthy();
  expect(named('fix-tests').status).toBe('published');
});

test('input may be JSON text, and an argument may be null or empty', async () => {
  const box = inProcess();
  box.save(linearFlow('main', [say('a', '[{{input.v}}]')]));
  const agent = await host(box);
  const promptFor = async (more) => (await agent.start('main', more)).steps[0].prompt.split('\n')[0];
  expect(await promptFor({ input: JSON.stringify({ v: TRICKY }) })).toBe(`[${TRICKY}]`);
  expect(await promptFor({ input: null, arguments: '', drive: null, addedByTheClient: true })).toBe('[]');
});

test.each([
  [{ workflow: 'absent' }, /absent/],
  [{ workflow: '.tramline/workflows/main.yaml', input: { target: 'x' } }, /main\.yaml/],
  [{ workflow: 'main' }, /target/],
  [{ workflow: 'main', input: { target: 'x', count: 'many' } }, /count/],
  [{ workflow: 'main', input: '{"target":' }, /input/],
  [{ workflow: 'main', inputs: { target: 'x' } }, /Send it as "input"/],
  [{ workflow: 'main', drive: 'me' }, /drive/],
  [{}, /workflow/],
])('the start %j is refused, and makes no run', async (given, error) => {
  const box = inProcess();
  box.save({ ...linearFlow('main', [say('a')]), inputs: INPUTS });
  const agent = await host(box);
  expect(await agent.call('ccw_start', given)).toMatchObject({ isError: true, error: expect.stringMatching(error) });
  expect(await box.open().runs.list()).toEqual([]);
});

test('an invalid workflow is refused with its diagnostics', async () => {
  const box = inProcess();
  box.save([{ id: 'a', prompt: 'Hello', depends_on: ['nowhere'] }]);
  const { isError, diagnostics } = await (await host(box)).start();
  expect([isError, diagnostics[0].severity, diagnostics[0].line > 1]).toEqual([true, 'error', true]);
});

test("status without an id lists this project's open runs", async () => {
  const box = inProcess();
  const other = inProcess({ TRAMLINE_HOME: box.home });
  for (const one of [box, other]) one.save(linearFlow('main', [say('a'), gate('g')]));
  await (await host(other)).start();
  const agent = await host(box);
  const running = await agent.start();
  const waiting = await agent.report(await agent.start(), {});
  await agent.call('ccw_cancel', { instanceId: (await agent.start()).instanceId });
  expect((await agent.call('ccw_status')).runs).toMatchObject([
    { instanceId: waiting.instanceId, status: 'waiting', workflow: 'main' },
    { instanceId: running.instanceId, status: 'running' },
  ]);
  expect(await agent.status({ instanceId: 'none' })).toMatchObject({
    isError: true,
    error: expect.stringMatching(/no run "none"/),
  });
});

test('a cancel withdraws the step, and a resume offers it under a new ticket', async () => {
  const box = inProcess();
  box.save(linearFlow('main', [say('a'), say('b', 'After {{steps.a.output}}')]));
  const agent = await host(box);
  const before = await agent.report(await agent.start(), { output: 'kept' });
  const run = { instanceId: before.instanceId };
  expect(await agent.call('ccw_resume', run)).toEqual(before);
  const cancelled = await agent.call('ccw_cancel', run);
  expect(cancelled).toMatchObject({ status: 'cancelled', steps: [], isError: false });
  expect(await agent.call('ccw_cancel', run)).toEqual(cancelled);
  expect(await agent.report(before, {})).toMatchObject({ isError: true, status: 'cancelled' });

  const resumed = await agent.call('ccw_resume', run);
  expect(resumed.steps[0].prompt).toContain('After kept');
  expect(await agent.report(before, {})).toMatchObject({ isError: true, steps: resumed.steps });
  expect((await agent.report(resumed, {})).status).toBe('completed');
  expect(await agent.call('ccw_resume', run)).toMatchObject({ isError: true, status: 'completed' });
});

test('a failed step fails the run, is explained and can be resumed', async () => {
  const box = inProcess();
  box.save(linearFlow('main', [say('a')]));
  const agent = await host(box);
  const failed = await agent.report(await agent.start(), { status: 'failure', summary: 'no compiler' });
  expect([failed.status, failed.isError, failed.message]).toEqual(['failed', false, '"a" failed: no compiler']);
  const run = { instanceId: failed.instanceId };
  expect(JSON.stringify(await agent.call('ccw_explain', run))).toContain('no compiler');
  await agent.report(await agent.call('ccw_resume', run), { output: 1 });
  expect(nodeOf(await recordOf(box, run), 'a')).toMatchObject({ status: 'succeeded', output: 1, provider: 'host' });
});

test('validate and plan run nothing and save nothing', async () => {
  const box = inProcess();
  box.save([
    { id: 'a', bash: 'touch ran' },
    { id: 'b', prompt: 'Hello' },
  ]);
  const agent = await host(box);
  expect(await agent.call('ccw_validate', { source: DRAFT, name: 'mine' })).toMatchObject({ ok: true });
  const wrong = await agent.call('ccw_validate', { source: `${DRAFT}  - { id: a, bash: ls }\n` });
  expect(wrong).toMatchObject({ ok: false, diagnostics: [{ severity: 'error', line: 4 }] });
  expect((await agent.call('ccw_plan', { workflow: 'main' })).maxAgentTurns).toBe(1);
  expect(['ran', '.tramline/workflows/mine.yaml'].filter(box.exists)).toEqual([]);
});

test('what an agent saves is a draft, whatever it says, until it is published', async () => {
  const box = inProcess();
  box.save([{ id: 'a', prompt: 'Published' }]);
  const agent = await host(box);
  const saved = await agent.call('ccw_save', { source: `status: published\n${DRAFT}` });
  expect(saved).toMatchObject({ ok: true, name: 'mine', status: 'draft' });
  expect(await agent.start('mine')).toMatchObject({ isError: true, error: expect.stringMatching(/draft/) });
  expect((await agent.client.listPrompts()).prompts.map(({ name }) => name)).not.toContain('mine');
  await expect(agent.client.getPrompt({ name: 'mine' })).rejects.toThrow('no published workflow');
  await box.open().workflows.publish('mine');
  expect(idsOf(await agent.start('mine'))).toEqual(['a']);
});

test.each([
  ['the name of a workflow in the project', { source: DRAFT, name: 'main' }],
  ['the name of a starter', { source: DRAFT.replace('mine', 'fix-tests') }],
  ['a name that leaves the folder', { source: DRAFT, name: '../../out' }],
  ['errors', { source: 'name: mine\nnodes: 3' }],
])('a save with %s is refused', async (_name, given) => {
  const box = inProcess();
  box.save([{ id: 'a', prompt: 'Published' }]);
  const agent = await host(box);
  const before = await agent.call('ccw_list');
  expect((await agent.call('ccw_save', given)).isError).toBe(true);
  expect(await agent.call('ccw_list')).toEqual(before);
});

test('a run of a draft is not resumed', async () => {
  const box = inProcess();
  const { id } = await box.run({ name: 'main', status: 'draft', nodes: [{ id: 'a', bash: 'exit 1' }] });
  const refused = await (await host(box)).call('ccw_resume', { instanceId: id });
  expect(refused).toMatchObject({ isError: true, status: 'failed', error: expect.stringMatching(/draft/) });
});

test('each workflow is a prompt, whose text holds a call that starts it', async () => {
  const box = inProcess();
  box.save({ name: 'main', inputs: INPUTS, nodes: [{ id: 'a', prompt: '$inputs.target|$inputs.count|$ARGUMENTS' }] });
  const { client, call } = await host(box);
  expect((await client.listPrompts()).prompts.find(({ name }) => name === 'main').arguments).toMatchObject([
    { name: 'target', required: true, description: 'What to fix' },
    { name: 'count', required: false },
    { name: 'arguments', required: false },
  ]);
  const { messages } = await client.getPrompt({
    name: 'main',
    arguments: { target: TRICKY, count: '', arguments: 'now' },
  });
  const started = await call('ccw_start', JSON.parse(/{.*}/.exec(messages[0].content.text)[0]));
  expect(started.steps[0].prompt).toContain(`${TRICKY}|1|now`);
});

test('a resume takes `from`, and no argument is ignored in silence', async () => {
  const box = inProcess();
  const { call } = await host(box);
  box.save([{ id: 'count', bash: 'echo ran >> log; wc -l < log | tr -d " "' }]);
  expect((await call('ccw_start', { workflow: 'main', worktree: true })).error).toContain('no option "worktree"');
  const { instanceId, ignored } = await call('ccw_start', { workflow: 'main', wait_for_previous: true });
  expect(ignored).toEqual(['wait_for_previous']);
  expect((await call('ccw_resume', { instanceId, node: 'count' })).error).toContain('It takes: instanceId, from');
  await call('ccw_resume', { instanceId, from: 'count' });
  expect(box.read('log')).toBe('ran\nran\n');
});
