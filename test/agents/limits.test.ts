// Limits, the floor and budgets through the built executable, on every way that a turn can come about.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { linearFlow, nodeOf, sandbox, statusesOf } from '../support/sandbox.ts';
import { claudeResult, fakeAgent, fakeEndpoint, offered } from './fakes.ts';

const DONE = { text: 'DONE' };
const DENY = 'TRAMLINE_WORKFLOW_TOOL_DENYLIST';
const GATE = { id: 'gate', approval: { message: 'Go on?' } };

async function withEndpoint(replies, env, config) {
  const box = sandbox(env);
  const endpoint = await fakeEndpoint(replies);
  box.write(join(box.home, 'config.json'), { ...endpoint.config, ...config });
  return { box, ...endpoint, tools: () => endpoint.requests.map((request) => offered(request).join()) };
}

describe("a node's limits and the floor hold", () => {
  const limits = { allowed_tools: ['Read', 'Grep', 'Bash'], denied_tools: ['Grep'], model: 'chosen' };
  const env = { [DENY]: ' bash , ' };

  test('on every iteration, retry and re-ask', async () => {
    const replies = [{ text: 'More' }, DONE, { status: 503 }, { text: 'Prose' }, { text: '{}' }];
    const { box, requests, tools } = await withEndpoint(replies, env);
    await box.run(0, [
      { id: 'a', loop: { prompt: 'Go', until: 'DONE', max_iterations: 3 }, ...limits },
      {
        id: 'b',
        depends_on: ['a'],
        prompt: 'Go',
        output_schema: { type: 'object' },
        retry: { delay_ms: 1 },
        ...limits,
      },
    ]);
    expect(tools()).toEqual(Array(5).fill('Read'));
    expect(requests.map((request) => request.model)).toEqual(Array(5).fill('chosen'));
  });

  test('in children of both shapes, includes and fan-outs', async () => {
    const { box, tools } = await withEndpoint([{ text: '{"success": true, "summary": "Done"}' }], env);
    box.save({ name: 'graph', nodes: [{ id: 'a', prompt: 'Go', ...limits }] });
    box.save(linearFlow('flow', [{ id: 'a', type: 'instruction', config: { prompt: 'Go', ...limits } }]));
    await box.run(0, [
      { id: 'a', workflow: 'graph', fan_out: { items: [1, 2] } },
      { id: 'b', workflow: 'flow' },
      { id: 'c', include: 'graph' },
    ]);
    expect(tools()).toEqual(Array(4).fill('Read'));
  });

  test('on a rework prompt and after a gate, answered from a shell with another floor', async () => {
    const { box, tools } = await withEndpoint([DONE], { [DENY]: 'Bash,Write' });
    const { id } = await box.run(3, [
      { id: 'gate', approval: { message: 'Go on?', on_reject: { prompt: 'Mend it' } } },
      { id: 'a', depends_on: ['gate'], prompt: 'Go' },
    ]);
    box.env[DENY] = 'Edit';
    await box.json(3, 'reject', id, '--message', 'No');
    delete box.env[DENY];
    await box.json(0, 'approve', id);
    expect(tools()).toEqual(['Glob,Grep,Read', 'Glob,Grep,Read']);
  });

  test('on a resume, after the floor has left the config', async () => {
    const { box, tools, config } = await withEndpoint(
      [{ status: 401 }, DONE],
      {},
      { floor: { deniedTools: ['Bash'] } },
    );
    const run = await box.run(1, [{ id: 'a', prompt: 'Go', ...limits }]);
    expect(nodeOf(run, 'a').attempts).toBe(1);
    box.write(join(box.home, 'config.json'), config);
    await box.json(0, 'resume', run.id);
    expect(tools()).toEqual(['Read', 'Read']);
  });
});

test('a pin outlasts the shell that set it, and another pin is refused', async () => {
  const [pinned, other] = [await fakeEndpoint([DONE]), await fakeEndpoint([DONE])];
  const box = sandbox({ KEELSON_WORKFLOW_PROVIDER: 'pinned' });
  box.write(join(box.home, 'config.json'), { providers: { pinned: pinned.provider, other: other.provider } });
  box.save({ name: 'child', provider: 'other', model: 'theirs', nodes: [{ id: 'a', prompt: 'Go' }] });
  const { id } = await box.run(3, [GATE, { id: 'a', depends_on: ['gate'], workflow: 'child' }], '--provider', 'other');
  box.env.KEELSON_WORKFLOW_PROVIDER = 'other';
  expect(await box.cli('approve', id)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/pinned.*other|other.*pinned/s),
  });
  delete box.env.KEELSON_WORKFLOW_PROVIDER;
  await box.json(0, 'approve', id);
  expect([pinned.requests.map((request) => request.model), other.requests]).toEqual([['asked'], []]);
});

test('a conversation that cannot pass to another provider is not dropped in silence', async () => {
  const [first, second] = [await fakeEndpoint([DONE]), await fakeEndpoint([DONE])];
  const box = sandbox();
  box.write(join(box.home, 'config.json'), { providers: { first: first.provider, second: second.provider } });
  const { id } = await box.run(0, [
    { id: 'a', provider: 'first', prompt: 'One' },
    { id: 'b', depends_on: ['a'], provider: 'second', context: 'shared', prompt: 'Two', allowed_tools: [] },
  ]);
  expect(second.requests[0].messages).toEqual([{ role: 'user', content: 'Two' }]);
  expect((await box.cli('logs', id)).stdout).toContain("cannot continue another provider's conversation");
});

describe('before any node starts', () => {
  const nodes = (limits) => [
    { id: 'first', bash: 'touch started' },
    { id: 'think', depends_on: ['first'], prompt: 'Go', provider: 'any', ...limits },
  ];
  function withAcp(env) {
    const box = sandbox(env);
    box.write(join(box.home, 'config.json'), { providers: { any: { type: 'acp', command: fakeAgent(box, 'fake') } } });
    return box;
  }
  const findings = ({ diagnostics }) => diagnostics.map(({ severity, code }) => `${severity} ${code}`);

  test('a limit that cannot be enforced refuses the run, naming the node and the provider', async () => {
    const box = withAcp();
    const file = box.save(nodes({ allowed_tools: ['Read'] }));
    expect(findings(await box.json(0, 'validate', file))).toEqual(['warning limit-unenforceable']);
    const [diagnostic] = (await box.json(2, 'run', file)).diagnostics;
    expect(diagnostic).toMatchObject({ severity: 'error', message: expect.stringMatching(/"think".*"any"/) });
    expect(box.read(file).split('\n')[diagnostic.line - 1]).toContain('allowed_tools');
    expect(box.exists('started')).toBe(false);
    await box.json(0, 'run', file, ...box.answers({ think: 'Scripted' }));
  });

  test("so does one in a child, and in keelson's dialect only the floor does", async () => {
    const box = withAcp();
    box.save({ name: 'child', nodes: nodes({ allowed_tools: [] }) });
    expect(findings(await box.run(2, [{ id: 'a', workflow: 'child' }]))).toEqual(['error limit-unenforceable']);
    const file = box.save(
      { name: 'old', description: 'Old', nodes: nodes({ allowed_tools: [] }) },
      '.keelson/workflows',
    );
    box.env[DENY] = 'Bash';
    expect(findings(await box.json(2, 'run', file))).toContain('error floor-unenforceable');
    expect(box.exists('started')).toBe(false);
    delete box.env[DENY];
    expect((await box.cli('run', file)).stderr).toContain('cannot enforce allowed_tools');
    expect(box.exists('started')).toBe(true);
  });

  test('an unknown tool is an error, and having no agent is one only for a run, told once', async () => {
    const box = sandbox();
    const misspelt = box.save([{ id: 'a', prompt: 'Go', denied_tools: ['Bsh'] }]);
    expect(findings(await box.json(2, 'validate', misspelt))).toEqual(['error unknown-tool']);
    const file = box.save(['a', 'b', 'c'].map((id) => ({ id, prompt: 'Go' })));
    expect(findings(await box.json(0, 'validate', file))).toEqual([]);
    expect(findings(await box.json(2, 'run', file))).toEqual(['error provider-missing']);
  });
});

describe('a budget stops the run until the file raises it', () => {
  const chain = ['a', 'b', 'c'].map((id, index, ids) => ({ id, prompt: 'Go', depends_on: ids.slice(0, index) }));

  test('max_agent_turns', async () => {
    const { box, requests } = await withEndpoint([DONE]);
    const run = await box.run(1, { name: 'main', max_agent_turns: 2, nodes: chain });
    expect(run.error).toContain('max_agent_turns');
    await box.cli('resume', run.id);
    expect(requests).toHaveLength(2);
    box.save({ name: 'main', max_agent_turns: 3, nodes: chain });
    expect(statusesOf(await box.json(0, 'resume', run.id))).toEqual({ a: 'succeeded', b: 'succeeded', c: 'succeeded' });
    expect(requests).toHaveLength(3);
  });

  test("max_cost_usd, which counts a child's turns", async () => {
    const { box, requests } = await withEndpoint([
      { ...DONE, usage: { prompt_tokens: 1, completion_tokens: 1, cost: 0.25 } },
    ]);
    box.save({ name: 'child', nodes: chain });
    const main = (max_cost_usd) => ({ name: 'main', max_cost_usd, nodes: [{ id: 'all', workflow: 'child' }] });
    const run = await box.run(1, main(0.4));
    expect(run.error).toContain('max_cost_usd');
    await box.cli('resume', run.id);
    expect(requests).toHaveLength(2);
    box.save(main(1));
    await box.json(0, 'resume', run.id);
    expect(requests).toHaveLength(3);
  });

  test("a node's max_cost_usd, which counts all of a loop's iterations", async () => {
    const box = sandbox();
    fakeAgent(box, 'claude', [claudeResult({ total_cost_usd: 0.25 })]);
    const loop = { prompt: 'Go', until: 'NEVER', max_iterations: 9, fresh_context: true };
    const run = await box.run(1, [{ id: 'a', loop, max_cost_usd: 0.4 }]);
    expect(nodeOf(run, 'a')).toMatchObject({ turns: 2, error: expect.stringContaining('$0.5, past its max_cost_usd') });
    expect(nodeOf(await box.json(1, 'resume', run.id), 'a').turns).toBe(2);
    box.save([{ id: 'a', loop, max_cost_usd: 0.9 }]);
    expect(nodeOf(await box.json(1, 'resume', run.id), 'a').turns).toBe(4);
  });
});

test("a loop's record adds up its turns, though the agent reports running totals", async () => {
  const box = sandbox();
  fakeAgent(box, 'claude', [claudeResult({ total_cost_usd: 0.25 })]);
  box.write('later.json', [claudeResult({ total_cost_usd: 0.75 })]);
  const loop = { prompt: 'Go', until_bash: '! mv later.json steps.json', max_iterations: 3 };
  const node = nodeOf(await box.run(0, [{ id: 'a', loop }]), 'a');
  expect(node).toMatchObject({ provider: 'claude', model: null, usage: { outputTokens: 4, costUsd: 0.75 } });
});

test('the feed shows tool calls, and no credential is shown', async () => {
  const secret = 'dummy-0123456789-value';
  const replies = [
    { tool: 'Bash', input: { command: `echo ${secret}` } },
    { text: `It is ${secret}` },
    { status: 400, message: secret },
  ];
  const { box } = await withEndpoint(replies, { SERVICE_TOKEN: secret });
  const run = await box.run(1, [
    { id: 'a', prompt: 'Go' },
    { id: 'b', depends_on: ['a'], prompt: 'Use $a.output' },
  ]);
  const feed = (await box.cli('logs', run.id, '--json')).stdout;
  expect(feed).toMatch(/Bash.*echo /);
  expect(feed + JSON.stringify(run)).not.toContain(secret);
});

test("an agent's `env` arrives whole, or its node fails before the model is asked", async () => {
  const { box, requests } = await withEndpoint([DONE]);
  const agent = (id, from, prompt = 'Go') => ({ id, depends_on: [from], env: { V: `$${from}.output` }, prompt });
  const run = await box.run(1, [
    { id: 'big', bash: "head -c 200000 /dev/zero | tr '\\0' x" },
    { id: 'raw', bash: "printf 'a\\377b'" },
    agent('large', 'big'),
    agent('bytes', 'raw'),
    agent('file', 'big', 'Read the file that V_FILE names'),
  ]);
  expect(nodeOf(run, 'large').error).toContain('V is too large for the environment');
  expect(nodeOf(run, 'bytes').error).toContain('V is not UTF-8 text');
  expect([nodeOf(run, 'file').status, requests.length]).toEqual(['succeeded', 1]);
});
