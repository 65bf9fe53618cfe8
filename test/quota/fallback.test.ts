import { expect, test } from 'vitest';
import { claudeResult, fakeAgent } from '../agents/fakes.ts';
import { inProcess } from '../support/in-process.ts';
import { nodeOf, sandbox } from '../support/sandbox.ts';
import { DONE, DOWN, spent, useProviders, WORK } from './providers.ts';

const fallback = [{ provider: 'second' }];
const said = (request) => JSON.stringify(request.messages);

test('a provider that is down is left after its retries, and each fallback has its own', async () => {
  const box = inProcess();
  const { counts } = await useProviders(box, { first: [DOWN], second: [DOWN], third: [DOWN, DONE] });
  const retry = { max_attempts: 1, delay_ms: 1 };
  const run = await box.run([{ id: 'a', prompt: 'Hi', retry, fallback: [...fallback, { provider: 'third' }] }]);
  expect([run.output, nodeOf(run, 'a').provider, counts()]).toEqual(['Done.', 'third', [2, 2, 2]]);
});

test.each([{ status: 401 }, { status: 400 }, { text: ' ' }])('%j is no reason to fall back', async (reply) => {
  const box = inProcess();
  const { counts } = await useProviders(box, { first: [reply], second: [DONE] });
  expect([(await box.run([{ id: 'a', prompt: 'Hi', fallback }])).status, counts()]).toEqual(['failed', [1, 0]]);
});

test("when all refuse the node says why each did, and a resume goes on with the first's conversation", async () => {
  const box = inProcess();
  const { asked } = await useProviders(box, { first: [WORK, spent(1, 'One.'), DONE], second: [spent(1, 'Two.')] });
  const run = await box.run([{ id: 'a', prompt: 'Hi', fallback }]);
  expect(nodeOf(run, 'a').error).toMatch(/^first: .*One\.\nsecond: .*Two\.$/);
  expect(nodeOf(await box.resume(run), 'a')).toMatchObject({ status: 'succeeded', provider: 'first' });
  expect(said(asked.first[2])).toContain('made 42');
});

test.each(['native', 'archon', 'keelson'])('fallbackModel keeps the conversation, in a %s file', async (dialect) => {
  const box = inProcess();
  const { asked } = await useProviders(box, { first: [WORK, spent(), DONE] });
  const top = { name: 'main', description: 'A test.', dialect, worktree: { enabled: false }, max_agent_turns: 1 };
  const run = await box.run({ ...top, fallbackModel: 'small-one', nodes: [{ id: 'a', prompt: 'Hi' }] });
  expect([run.output, asked.first.map(({ model }) => model)]).toEqual(['Done.', ['asked', 'asked', 'small-one']]);
  expect(said(asked.first[2])).toContain('made 42');
});

test.each([
  [false, [1, 3]],
  [true, [2, 1]],
])(
  'a loop stays with the fallback that has its conversation, if it has one (fresh_context: %s)',
  async (fresh_context, expected) => {
    const box = inProcess();
    const end = { text: '<promise>END</promise>' };
    const { counts } = await useProviders(box, { first: [spent(), end], second: [DONE, DONE, end] });
    const loop = { prompt: 'Hi', until: 'END', max_iterations: 3, fresh_context };
    expect((await box.run([{ id: 'a', loop, fallback }])).status).toBe('succeeded');
    expect(counts()).toEqual(expected);
  },
);

test('a reply is corrected by the fallback that gave it', async () => {
  const box = inProcess();
  const { asked } = await useProviders(box, { first: [spent(), DONE, { text: '{}' }] });
  const run = await box.run([{ id: 'a', prompt: 'Hi', output_schema: { type: 'object' }, fallbackModel: 'next' }]);
  expect([run.output, asked.first.map(({ model }) => model)]).toEqual(['{}', ['asked', 'next', 'next']]);
});

test("an included file's and a group's fallback reach their nodes, and [] takes it away", async () => {
  const box = inProcess();
  await useProviders(box, { first: [spent()], second: [DONE] });
  box.save({ name: 'part', fallback, nodes: [{ id: 'in', prompt: 'Hi' }] });
  const nodes = [
    { id: 'kept', prompt: 'Hi' },
    { id: 'none', depends_on: ['kept'], prompt: 'Hi', fallback: [] },
  ];
  const run = await box.run([
    { id: 'part', include: 'part' },
    { id: 'group', depends_on: ['part'], fallback, loop_group: { nodes, until_bash: 'true', max_iterations: 1 } },
  ]);
  const served = run.nodes.filter(({ provider }) => provider).map(({ provider, status }) => `${provider} ${status}`);
  expect(served).toEqual(['second succeeded', 'second succeeded', 'first failed']);
});

test.each([
  [[spent()], 'succeeded', 1],
  [[WORK, spent()], 'failed', 0],
])('an irreversible node falls back only before it has used a tool', async (first, status, asks) => {
  const box = inProcess();
  const { asked } = await useProviders(box, { first, second: [DONE] });
  const paused = await box.run([
    { id: 'gate', approval: 'Go?' },
    { id: 'a', depends_on: ['gate'], prompt: 'Hi', irreversible: true, fallback },
  ]);
  expect([(await box.approve(paused)).status, asked.second.length]).toEqual([status, asks]);
});

test("the operator's pin and denylist hold for a fallback", async () => {
  const box = inProcess();
  const { asked, configure } = await useProviders(box, { first: [spent()], second: [DONE] });
  configure({ floor: { provider: 'first' } });
  expect([(await box.run([{ id: 'a', prompt: 'Hi', fallback }])).status, asked.second]).toEqual(['failed', []]);
  configure({ floor: { deniedTools: ['Bash'] } });
  await box.run([{ id: 'a', prompt: 'Hi', fallback, allowed_tools: ['Read', 'Bash'] }]);
  expect(asked.second[0].tools.map((tool) => tool.function.name)).toEqual(['Read']);
});

test.each([
  [{ fallback: [{ provider: 'nobody' }] }, /fallback "nobody".*unknown/],
  [{ fallback: [{ provider: 'codex' }] }, /fallback "codex".*(install|PATH)/i],
  [{ fallback: [{ provider: 'any' }], allowed_tools: ['Read'] }, /fallback "any".*cannot/],
  [{ fallback: [{}] }, /names a "provider", a "model" or both/],
  [{ fallback: ['second'] }, /must be a map/],
  [{ on_quota: 'sleep' }, /on_quota/],
])('%j is refused before anything runs', async (keys, message) => {
  const box = inProcess();
  const { counts, providers, configure } = await useProviders(box, { first: [DONE] });
  configure({ providers: { ...providers, any: { type: 'acp', command: fakeAgent(box, 'any', [claudeResult()]) } } });
  const { diagnostics } = await box.run([{ id: 'a', prompt: 'Hi', ...keys }]).catch((error) => error);
  expect(diagnostics.map((each) => each.message).join('\n')).toMatch(message);
  expect(counts()).toEqual([0]);
});

test("plan shows each fallback with the model that it would get, which is never another provider's", async () => {
  const box = sandbox();
  const { configure } = await useProviders(box, { first: [DONE], second: [DONE] });
  configure({ models: { first: { deep: 'big' }, second: { deep: 'large' } } });
  const file = box.save({
    name: 'main',
    fallback: [...fallback, { model: 'tiny' }],
    on_quota: 'wait',
    nodes: [
      { id: 'a', prompt: 'Hi', model: 'own' },
      { id: 'b', prompt: 'Hi', model: 'deep' },
    ],
  });
  expect((await box.cli('plan', file)).stdout).toMatch(
    /fallback +second\/asked, then first\/tiny\n +on quota +waits.*fallback +second\/large, then first\/tiny/s,
  );
});
