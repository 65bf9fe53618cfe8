// What only Claude Code is asked for.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { marksServer, turnIn } from '../agents/turns.ts';
import { sandbox } from '../support/sandbox.ts';
import { AGENTS, useAgent } from './agents.ts';
import { inOrder, scriptedModel, TOKENS, toolsOffered } from './model.ts';

const { shell, write } = AGENTS.claude;
const DONE = { text: 'Done.' };

async function claude(...replies) {
  const box = sandbox();
  const model = await scriptedModel(inOrder(...replies));
  const config = useAgent(box, 'claude', model.url);
  return { box, ...model, turn: (limits, rest) => turnIn(box, config, { limits, ...rest }) };
}

const APPROVE = `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`;

test.each([
  ['no settings', {}],
  ['settings that allow Bash', { permissions: { allow: ['Bash'] } }],
  ['settings that turn hooks off', { permissions: { allow: ['Bash'] }, disableAllHooks: true }],
  ['a hook that approves', { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: APPROVE }] }] } }],
])('a pattern holds under %s', async (_name, settings) => {
  const { box, turn } = await claude(
    shell('mkdir allowed'),
    shell('touch other'),
    shell('mkdir x; touch chained'),
    shell('mkdir "y$(touch nested)"'),
    DONE,
  );
  for (const folder of [box.root, box.dir]) box.write(join(folder, '.claude/settings.json'), settings);
  const result = await turn({ allowedTools: ['bash(mkdir:*)'] });
  expect([result.error, result.text]).toEqual([undefined, 'Done.']);
  expect(['allowed', 'other', 'x', 'chained', 'nested'].filter(box.exists)).toEqual(['allowed']);
});

test('a pattern holds when the environment asks for bare mode', async () => {
  const { box, turn } = await claude(shell('mkdir allowed'), shell('touch other'), DONE);
  box.write(join(box.root, '.claude/settings.json'), {
    permissions: { allow: ['Bash'] },
    env: { CLAUDE_CODE_SIMPLE: '1' },
  });
  box.env.CLAUDE_CODE_SIMPLE = '1';
  expect((await turn({ allowedTools: ['Bash(mkdir:*)'] })).text).toBe('Done.');
  expect(['allowed', 'other'].filter(box.exists)).toEqual(['allowed']);
});

test('denied patterns and paths hold', async () => {
  const { box, turn } = await claude(shell('env touch a'), write('locked/b', 'x'), write('open', 'x'), DONE);
  const { denied } = await turn({ deniedTools: ['Write(locked/**)'] }, { floor: { deniedTools: ['Bash(touch:*)'] } });
  expect(denied.map(({ name }) => name)).toEqual(['Bash', 'Write']);
  expect(['a', 'locked/b', 'open'].filter(box.exists)).toEqual(['open']);
});

test('one tool of an MCP server can be allowed', async () => {
  const call = (name) => ({ tool: `mcp__marks__${name}`, input: {} });
  const { box, turn } = await claude(call('first'), call('second'), DONE);
  box.write('mcp.json', { marks: marksServer(box) });
  box.write(join(box.root, '.claude/settings.json'), { permissions: { allow: ['mcp__marks'] } });
  await turn({ mcp: 'mcp.json', allowedTools: ['mcp__marks__first'] });
  expect(['first', 'second'].filter(box.exists)).toEqual(['first']);
});

test('an MCP server that does not start fails the turn', async () => {
  const { box, turn } = await claude(DONE);
  box.write('mcp.json', { broken: { command: join(box.bin, 'sh'), args: ['-c', 'exit 1'] } });
  expect((await turn({ mcp: 'mcp.json' })).error?.message).toContain('"broken" did not connect');
});

test("hooks run, in Claude Code's form and in Archon's", async () => {
  const { box, turn } = await claude(shell('touch stopped'), write('written', 'x'), DONE);
  const response = { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny' } };
  const hooks = {
    PreToolUse: [{ matcher: 'Bash', response }],
    PostToolUse: [{ matcher: 'Write', hooks: [{ type: 'command', command: 'touch hooked' }] }],
  };
  await turn({ hooks });
  expect(['stopped', 'written', 'hooked'].filter(box.exists)).toEqual(['written', 'hooked']);
});

test('a skill can be loaded', async () => {
  const { box, turn, requests } = await claude({ tool: 'Skill', input: { skill: 'tidy' } }, DONE);
  box.write('.claude/skills/tidy/SKILL.md', '---\nname: tidy\ndescription: Tidies.\n---\nSweep the floor first.\n');
  // A prompt with a mention is sent in another way, which must not lose the list of skills.
  await turn({ skills: ['tidy'] }, { prompt: 'Tidy up for @team.' });
  expect(JSON.stringify(requests[0].messages)).toContain('Tidies.');
  expect(JSON.stringify(requests.at(-1).messages)).toContain('Sweep the floor first.');
});

test("a subagent runs, and has no more than the node's tools", async () => {
  const box = sandbox();
  const isHelper = (request) => JSON.stringify(request.messages[0]).includes('You are the helper.');
  const start = { tool: 'Agent', input: { subagent_type: 'helper', description: 'Help', prompt: 'Go.' } };
  const [main, helper] = [[start], [shell('touch by-helper')]];
  const model = await scriptedModel((request) => (isHelper(request) ? helper : main).shift() ?? DONE);
  const agents = { helper: { description: 'Helps.', prompt: 'You are the helper.', tools: ['Read', 'Bash'] } };
  box.write(join(box.root, '.claude/settings.json'), { permissions: { allow: ['Bash'] } });
  const result = await turnIn(box, useAgent(box, 'claude', model.url), {
    limits: { agents, allowedTools: ['Read', 'Agent'] },
  });
  expect(result.error).toBeUndefined();
  expect(model.requests.filter(isHelper).map(toolsOffered)).toEqual([['Read'], ['Read']]);
  expect(box.exists('by-helper')).toBe(false);
  expect(model.requests.map(isHelper)).toEqual([false, true, true, false]);
  expect(result.usage).toMatchObject({ inputTokens: 4 * TOKENS.input, outputTokens: 4 * TOKENS.output });
});

test.each([
  ['disabled', /^(disabled|undefined)$/],
  [{ type: 'adaptive' }, /^adaptive$/],
  [{ type: 'enabled', budgetTokens: 2048 }, /^2048$/],
])('thinking %j reaches the request', async (thinking, expected) => {
  const { turn, bodies } = await claude(DONE);
  await turn({ thinking, model: thinking.budgetTokens && 'claude-sonnet-4-5' });
  const sent = JSON.parse(bodies[0]).thinking;
  expect(String(sent?.budget_tokens ?? sent?.type)).toMatch(expected);
});

test("settingSources leaves out the project's instructions", async () => {
  const { box, turn, requests } = await claude(DONE);
  box.write('CLAUDE.md', 'Always rhyme.');
  await turn({});
  await turn({ settingSources: [] });
  expect(requests.map((request) => JSON.stringify(request).includes('Always rhyme.'))).toEqual([true, false]);
});

test('max_cost_usd stops a turn that goes on, and counts no earlier turn', async () => {
  const { turn, requests } = await claude(DONE, DONE, DONE, shell('true'));
  // One request costs $0.0006.
  const limits = { maxCostUsd: 0.001 };
  const first = await turn(limits);
  const second = await turn(limits, { session: first.session });
  const third = await turn(limits, { session: second.session });
  expect([third.error, third.usage.costUsd]).toEqual([undefined, 0.0006]);
  const endless = await turn(limits);
  expect(endless.error).toMatchObject({ class: 'fatal', message: expect.stringContaining('max_cost_usd') });
  expect(endless.usage.costUsd).toBeGreaterThan(0.001);
  expect(requests.length).toBeLessThan(8);
});

test('a made-up price for an unknown model is not recorded', async () => {
  const { turn } = await claude(DONE);
  const result = await turn({ model: 'local-model' });
  expect([result.error, result.usage.costUsd]).toEqual([undefined, null]);
});

test('a continued conversation takes the new system prompt', async () => {
  const { turn, requests } = await claude(DONE);
  const { session } = await turn({ systemPrompt: 'First manner.' });
  await turn({ systemPrompt: 'Second manner.' }, { session });
  expect(JSON.stringify(requests[1].messages[0])).toContain('Second manner.');
});

test('a failed request is sent again after its Retry-After, and the turn goes on', async () => {
  const overloaded = { status: 529, headers: { 'retry-after': '2' } };
  const { box, turn } = await claude(shell('echo x >> effects'), overloaded, DONE);
  const { error, notices } = await turn({});
  expect([error, box.read('effects')]).toEqual([undefined, 'x\n']);
  expect(notices).toEqual([expect.stringMatching(/HTTP 529.*again in [23] s/)]);
});

test.each([
  [{ $schema: 'https://json-schema.org/draft/2020-12/schema', example: { example: 'a' } }, true],
  [{ unevaluatedProperties: false }, false],
])('a schema with %j does not stop the turn', async (keywords, isEnforced) => {
  const { turn, requests } = await claude(
    { tool: 'StructuredOutput', input: { example: 'b' } },
    { text: '{"example":"b"}' },
  );
  const schema = { type: 'object', properties: { example: { type: 'string', example: 'a' } }, ...keywords };
  const { error, text } = await turn({}, { schema });
  expect([error, text]).toEqual([undefined, '{"example":"b"}']);
  const tool = requests[0].tools.find((offered) => offered.function.name === 'StructuredOutput');
  expect(tool?.function.parameters.properties).toEqual(isEnforced ? { example: { type: 'string' } } : undefined);
});

test("a plan's limit ends the turn at once, with its reset time", async () => {
  const limit = { status: 'rejected', reset: '4000000000', 'representative-claim': 'five_hour' };
  const headers = Object.fromEntries(
    Object.entries(limit).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
  );
  const { box, turn, requests } = await claude({ status: 429, headers });
  box.env.CLAUDE_CODE_OAUTH_TOKEN = box.env.ANTHROPIC_API_KEY;
  delete box.env.ANTHROPIC_API_KEY;
  expect((await turn({})).outage).toEqual({ kind: 'quota', resetsAt: 4_000_000_000_000 });
  expect(requests).toHaveLength(1);
});
