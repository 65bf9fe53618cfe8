import { describe, expect, test } from 'vitest';
import { chooseAgent } from '../../src/agents/plan/choose.ts';
import { describeProviders } from '../../src/agents/providers/describe.ts';
import { sandbox } from '../support/sandbox.ts';
import { fakeAgent } from './fakes.ts';
import { contextOf, defaultsOf } from './turns.ts';

const endpoint = { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1/v1', model: 'own' };
const providers = {
  ...Object.fromEntries(['pin', 'flag', 'node', 'file', 'usual'].map((name) => [name, endpoint])),
  any: { type: 'acp', command: 'sh' },
  ...Object.fromEntries(['claude', 'codex', 'gemini', 'opencode', 'pi'].map((name) => [name, { command: 'sh' }])),
};

function choose(limits, { file = {}, config = {}, files = {}, ...context } = {}) {
  const box = sandbox();
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  return chooseAgent(
    limits,
    defaultsOf(box, file),
    contextOf(box, { providers, defaultProvider: 'usual', ...config }, context),
  );
}

describe('the provider', () => {
  test('is the first of the pin, the flag, the node, the workflow and the default', () => {
    const [floor, flags, file] = [{ provider: 'pin' }, { provider: 'flag' }, { provider: 'file' }];
    const choices = [
      choose({ provider: 'node' }, { floor, flags, file }),
      choose({ provider: 'node' }, { flags, file }),
      choose({ provider: 'node' }, { file }),
      choose({}, { file }),
      choose({}),
    ];
    expect(choices.map((choice) => choice.provider)).toEqual(['pin', 'flag', 'node', 'file', 'usual']);
  });

  test('is otherwise the first known agent on the PATH, and with none the refusal says what to do', () => {
    const box = sandbox();
    const found = () => chooseAgent({}, defaultsOf(box), contextOf(box));
    expect(found()).toMatchObject({ provider: null, refusals: [expect.stringMatching(/Install.*--answers/)] });
    fakeAgent(box, 'pi-acp');
    expect(found().provider).toBe('pi');
    fakeAgent(box, 'codex');
    expect(found()).toMatchObject({ provider: 'codex', refusals: [] });
  });

  test("is not guessed from the config's entries, but the refusal says what such an entry lacks", () => {
    const box = sandbox();
    const found = (entries) => chooseAgent({}, defaultsOf(box), contextOf(box, { providers: entries }));
    expect(found({ local: endpoint }).refusals).toEqual([expect.stringContaining('"defaultProvider": "local"')]);
    const claude = { command: '~/bin/my-claude' };
    expect(found({ claude }).refusals).toEqual([expect.stringContaining('Correct providers.claude.command')]);
    fakeAgent(box, 'my-claude');
    expect(found({ claude })).toMatchObject({ provider: 'claude', refusals: [] });
  });

  test.each([
    ['constructor', {}, /"constructor" is unknown/],
    ['scripted', {}, /--answers/],
    ['copilot', {}, /not on the PATH.*npm install/],
    ['x', { x: { command: 'sh' } }, /needs a "type"/],
    ['x', { x: { type: 'acp' } }, /needs a "command"/],
    ['x', { x: { type: 'claude', command: '/no/such' } }, /\/no\/such.*not an executable/],
    ['x', { x: { ...endpoint, baseUrl: 'localhost:11434' } }, /needs a "baseUrl"/],
    ['x', { x: { ...endpoint, apiKeyEnv: 'NO_KEY' } }, /NO_KEY, which is not set/],
    ['x', { x: { ...endpoint, model: undefined } }, /no default model/],
  ])('%s with %j is refused', (provider, entries, message) => {
    expect(choose({ provider }, { config: { providers: entries } }).refusals).toEqual([expect.stringMatching(message)]);
  });

  test('is described for doctor from its capabilities', () => {
    const described = describeProviders(contextOf(sandbox(), { providers }));
    const named = (name) => described.find((entry) => entry.name === name);
    expect(named('claude')).toMatchObject({ usable: true, lacks: [] });
    expect(named('copilot')).toMatchObject({ usable: false, detail: expect.stringContaining('npm install') });
    expect(named('any')).toMatchObject({ type: 'acp', usable: true, enforces: ['mcp'] });
  });
});

describe('the model', () => {
  test("is the first of the flag, the node's entry for the provider, the node's and the workflow's", () => {
    const [flags, file] = [{ model: 'flag' }, { model: 'file' }];
    const limits = { model: 'node', modelByProvider: { usual: 'mine', other: 'not mine' } };
    const choices = [
      choose(limits, { flags, file }),
      choose(limits, { file }),
      choose({ ...limits, provider: 'node' }, { file }),
      choose({}, { file }),
      choose({ model: 'auto' }, { file }),
      choose({ model: 'auto', provider: 'claude' }),
    ];
    expect(choices.map((choice) => choice.model)).toEqual(['flag', 'mine', 'node', 'file', 'own', null]);
  });

  test('may be a tier, under either of its names', () => {
    const config = { models: { usual: { fast: 'quick', large: 'slow' }, claude: { deep: 'mine' } } };
    const modelOf = (model, provider) => choose({ model, provider }, { config }).model;
    expect(['fast', 'small', 'deep', 'large'].map((tier) => modelOf(tier))).toEqual(['quick', 'quick', 'slow', 'slow']);
    expect(['small', 'deep'].map((tier) => modelOf(tier, 'claude'))).toEqual(['haiku', 'mine']);
    expect(choose({ model: 'medium' }, { config })).toMatchObject({
      model: 'own',
      warnings: [expect.stringContaining('models.usual.balanced')],
    });
  });

  test("gives way, if literal, only where the file's provider was replaced", () => {
    const limits = { provider: 'claude', model: 'opus' };
    const floor = { provider: 'pin' };
    for (const context of [{ floor }, { flags: { provider: 'flag' } }])
      expect(choose(limits, context)).toMatchObject({ model: 'own', warnings: [expect.stringContaining('"opus"')] });
    expect(choose(limits, { floor: { provider: 'claude' } }).model).toBe('opus');
    expect(choose({ model: 'opus' }, { floor }).model).toBe('opus');
    expect(choose(limits, { floor, flags: { model: 'asked' } }).model).toBe('asked');
    expect(choose({ ...limits, model: 'deep' }, { floor, config: { models: { pin: { deep: 'big' } } } }).model).toBe(
      'big',
    );
  });
});

describe('the tools', () => {
  const files = { 'mcp.json': '\uFEFF{"db": {"command": "db"},\r\n"web": {"url": "http://127.0.0.1:1"}}' };

  test.each([
    [{}, [], ['Read', 'Glob', 'Grep', 'Edit', 'Write', 'Bash']],
    [{ allowedTools: [] }, [], []],
    [{ allowedTools: ['read', 'BASH(git log:*)', 'Read'] }, [], ['Read', 'Bash(git log:*)']],
    [{ deniedTools: ['bash', 'MultiEdit'] }, ['write'], ['Read', 'Glob', 'Grep']],
    [{ allowedTools: ['Read', 'Bash(ls:*)'] }, ['Bash(*)'], ['Read']],
    [
      { mcp: 'mcp.json', deniedTools: ['Bash', 'Edit', 'Write', 'mcp__web__*'] },
      [],
      ['Read', 'Glob', 'Grep', 'mcp__db'],
    ],
    [{ mcp: 'mcp.json', allowedTools: [] }, [], []],
    [{ mcp: 'mcp.json', allowedTools: ['mcp__db__query'], deniedTools: ['mcp__*'] }, [], []],
  ])('of %j under the denylist %j are %j', (limits, deniedTools, tools) => {
    expect(choose(limits, { files, floor: { deniedTools } }).tools).toEqual(tools);
  });

  test("of an mcp file are added to any list in another engine's file", () => {
    const choice = choose({ mcp: 'mcp.json', allowedTools: [] }, { files, file: { lenientLimits: true } });
    expect(choice.tools).toEqual(['mcp__db', 'mcp__web']);
  });

  test.each([
    [{ deniedTools: ['Write'] }, /does not stop Bash/],
    [{ allowedTools: ['WebFetch'] }, /no tool like WebFetch/],
    [{ hooks: { Stop: [] } }, /ignores hooks/],
    [{ provider: 'claude', skills: ['x'], allowedTools: ['Read'] }, /leaves out Skill/],
  ])('of %j draw a warning', (limits, message) => {
    expect(choose(limits)).toMatchObject({ warnings: [expect.stringMatching(message)], refusals: [] });
  });

  test.each([
    [{ allowedTools: ['Raed'] }, /"Raed".*Did you mean Read/],
    [{ deniedTools: ['Bash(rm'] }, /not a whole pattern/],
    [{ allowedTools: ['Glob(src)'] }, /takes none/],
    [{ mcp: 'missing.json' }, /mcp file is missing/],
    [{ provider: 'any', allowedTools: ['Read'] }, /"any" cannot enforce allowed_tools/],
    [{ provider: 'any', deniedTools: ['Bash'] }, /"any" cannot enforce denied_tools/],
    [{ provider: 'gemini', allowedTools: ['Bash(ls:*)'] }, /cannot enforce Bash\(ls:\*\)/],
    [{ provider: 'gemini', mcp: 'mcp.json', deniedTools: ['mcp__db__drop'] }, /whole servers/],
    [{ provider: 'gemini', effort: 'high' }, /cannot enforce effort/],
    [{ provider: 'codex', allowedTools: ['Read'] }, /Read without Bash/],
    [{ provider: 'codex', settingSources: [] }, /cannot enforce settingSources/],
    [{ provider: 'opencode', allowedTools: ['Edit'] }, /Edit without Write/],
    [{ provider: 'pi', mcp: 'mcp.json' }, /cannot enforce mcp/],
    [{ provider: 'claude', hooks: { PreToolUse: [{ command: 'guard' }] } }, /hooks.PreToolUse must be a list of/],
    [{ provider: 'claude', hooks: { pre_tool_use: [] } }, /is not an event/],
    [{ maxCostUsd: 1 }, /cannot enforce max_cost_usd/],
  ])("%j refuses a run, and only warns in another engine's file", (limits, message) => {
    expect(choose(limits, { files }).refusals).toEqual([expect.stringMatching(message)]);
    const lenient = choose(limits, { files, file: { lenientLimits: true } });
    expect(lenient).toMatchObject({ refusals: [], warnings: expect.arrayContaining([expect.stringMatching(message)]) });
  });

  test.each([
    [{ provider: 'any' }, 'Bash', /cannot enforce a tool denylist/],
    [{ provider: 'codex' }, 'Bash', /without Bash/],
    [{ provider: 'opencode' }, 'Write', /without Write/],
    [{ provider: 'gemini' }, 'Bash(rm:*)', /cannot enforce Bash\(rm:\*\)/],
    [{ provider: 'claude', hooks: { Stop: [] } }, 'Bash', /forbids hooks/],
    [{ provider: 'claude', agents: { a: { hooks: {} } } }, 'Bash', /on the agent "a"/],
    [{ mcp: 'mcp.json' }, 'Bash', /server "db", which runs a command/],
    [{}, 'Bsh', /"Bsh" in the operator's denylist/],
  ])('%j under a denial of %s is refused in any file', (limits, denied, message) => {
    const choice = choose(limits, { files, file: { lenientLimits: true }, floor: { deniedTools: [denied] } });
    expect(choice.refusals).toEqual([expect.stringMatching(message)]);
  });
});
