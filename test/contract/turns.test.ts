// What each agent makes of a prompt that looks like a command, of a cut reply and of a request that fails.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fakeEndpoint } from '../agents/fakes.ts';
import { turnIn } from '../agents/turns.ts';
import { nodeOf, sandbox } from '../support/sandbox.ts';
import { AGENTS, useAgent } from './agents.ts';
import { inOrder, scriptedModel } from './model.ts';

const DONE = { text: 'Done.' };
const TWO_HOURS = 7_200_000;
const RESET = Math.round(Date.now() / 1000) + 86_400;

async function setUp(name, replies, settings) {
  const box = sandbox();
  const model = await scriptedModel(inOrder(...replies));
  const config = useAgent(box, name, model.url, settings);
  return { box, config, ...model, turn: (options) => turnIn(box, config, options) };
}

/** Makes the project a repository, and gives the path of a worktree of it. */
function addWorktree(box) {
  const script = 'git init -q; git config user.name A; git config user.email a@example.com; git add -A';
  execFileSync('sh', ['-ec', `${script}; git commit --allow-empty -qm first; git worktree add -q ../tree`], {
    cwd: box.dir,
    env: box.env,
  });
  return join(box.root, 'tree');
}

const inTwoHours = () => expect.closeTo(Date.now() + TWO_HOURS, -5);

/**
 * `command` is one of the agent's own. `cut` is what becomes of a reply that reaches the token limit.
 * `quota` is how its provider refuses a spent quota, and `reset` the time that the agent then passes on.
 */
const WAYS = {
  claude: {
    command: '/login',
    cut: 'First half, second half.',
    quota: {
      status: 400,
      body: { error: { type: 'invalid_request_error', message: 'Your credit balance is too low' } },
    },
  },
  codex: {
    command: '/status',
    quota: {
      status: 429,
      headers: { 'x-codex-primary-used-percent': '100', 'x-codex-primary-reset-at': String(RESET) },
      body: { error: { type: 'usage_limit_reached' } },
    },
    reset: () => RESET * 1000,
  },
  gemini: {
    command: '$about',
    // It keeps the model's finish reason to itself, as docs/agents.md says.
    cut: 'First half, ',
    quota: { status: 429, body: { error: { code: 429, message: 'Your quota will reset after 2h0m0s.' } } },
    reset: inTwoHours,
  },
  opencode: { command: '/init', quota: { status: 429, headers: { 'retry-after': '7200' } }, reset: inTwoHours },
  copilot: { command: '/context', cut: 'First half, second half.', quota: { status: 402 } },
  pi: { command: '/session', quota: { status: 429, code: 'insufficient_quota' } },
};

describe.each(Object.entries(WAYS))('%s', (name, { command, cut, quota, reset }) => {
  test('takes a command or a mention in a prompt as text, and gives a cut reply whole or not at all', async () => {
    const replies = [{ text: 'First half, ', finish: 'length' }, { text: 'second half.' }];
    const { box, turn, bodies } = await setUp(name, replies);
    box.write('notes.txt', 'Not for the model.');
    const prompt = `${command} and see @notes.txt`;
    const { error, text } = await turn({ prompt, limits: { allowedTools: [] } });
    expect(bodies[0]).toContain(prompt);
    expect(bodies.join()).not.toContain('Not for the model.');
    expect(error?.message ?? text).toEqual(cut ?? expect.stringContaining("cut off at the model's token limit"));
  });

  test('has its other tools in an Archon file, and reports its shell by the name that a file can require', async () => {
    const { turn, requests } = await setUp(name, [AGENTS[name].shell('echo made'), DONE]);
    const { error, tools } = await turn({ limits: { allTools: { named: [] } } });
    expect([error, tools[0].name]).toEqual([undefined, 'Bash']);
    const web = { claude: 'WebSearch', gemini: 'google_web_search', opencode: 'webfetch' }[name];
    if (web) expect(JSON.stringify(requests[0].tools)).toContain(`"${web}"`);
  });

  test('reports a spent quota, and then goes on with the conversation that it stopped', async () => {
    const { turn, requests } = await setUp(name, [AGENTS[name].shell('echo "made $((6 * 7))"'), quota, DONE]);
    const failed = await turn();
    expect([failed.error?.class, failed.outage]).toEqual(['fatal', { kind: 'quota', resetsAt: reset?.() }]);
    expect(failed.results[0]).toEqual({ output: expect.stringContaining('made 42'), isError: false });
    expect(failed.agentSession.command).toMatch(new RegExp(`^cd .* && ${name} `));
    const next = await turn({ unfinished: failed.session });
    expect([next.error, next.text, next.usage.outputTokens]).toEqual([undefined, 'Done.', 20]);
    expect(requests).toHaveLength(3);
    for (const part of ['made 42', 'Go on from where it stopped'])
      expect(JSON.stringify(requests[2].messages)).toContain(part);
  });

  test('gives its one place and its turn up when its quota is spent, and the other node sleeps', async () => {
    const { box, config } = await setUp(name, [quota]);
    const spare = (await fakeEndpoint([DONE])).provider;
    const providers = { [name]: { ...config.providers[name], maxConcurrent: 1 }, spare };
    box.write(join(box.home, 'config.json'), { ...config, providers });
    const nodes = [
      { id: 'falls', prompt: 'Hi', fallback: [{ provider: 'spare' }] },
      { id: 'waits', prompt: 'Hi', on_quota: 'wait' },
    ];
    const run = await box.run(3, nodes, '--no-wait');
    const until = reset?.() ?? expect.closeTo(Date.now() + 15 * 60_000, -5);
    expect(nodeOf(run, 'falls')).toMatchObject({ status: 'succeeded', provider: 'spare' });
    expect(run.sleeping.map((each) => [each.reason, Date.parse(each.until)])).toEqual([['quota', until]]);
  });
});

test.each(['codex', 'pi'])('%s takes a lost connection for an outage', async (name) => {
  const { error, outage } = await (await setUp(name, [{ drop: true }])).turn();
  expect([error?.class, outage]).toEqual(['transient', { kind: 'down' }]);
});

test.each(['claude', 'codex'])(
  '%s starts over when it has lost a failed conversation, with a long system prompt',
  async (name) => {
    const { turn, bodies } = await setUp(name, [DONE]);
    const unfinished = { provider: name, state: { id: '01a2c015-b8c2-7462-b6fb-6293aebf0276' } };
    const systemPrompt = `${'Be brief. '.repeat(20_000)}Last rule.`;
    const { error, notices } = await turn({ unfinished, limits: { systemPrompt } });
    expect([error, notices.at(-1)]).toEqual([undefined, expect.stringContaining('starts over')]);
    expect(bodies[0]).toContain(systemPrompt);
    expect(bodies[0]).not.toContain('Go on from where it stopped');
  },
);

test.each(['project', 'tree'])('codex can commit in the %s, and write $STATE_DIR but not beside it', async (folder) => {
  const command = 'touch made ../state/kept ../stray; git add made && git commit -qm second';
  const { box, turn } = await setUp('codex', [AGENTS.codex.shell(command), DONE]);
  addWorktree(box);
  const cwd = join(box.root, folder);
  const { results } = await turn({ cwd });
  const subject = execFileSync('git', ['log', '-1', '--format=%s'], { cwd, env: box.env, encoding: 'utf8' });
  expect(subject, JSON.stringify(results)).toBe('second\n');
  expect(['../state/kept', '../stray'].filter(box.exists)).toEqual(['../state/kept']);
});

test('gemini reads GEMINI.md in a worktree of a project that it trusts', async () => {
  const { box, turn, bodies } = await setUp('gemini', [DONE]);
  box.write('GEMINI.md', 'Always rhyme.');
  box.write('../.gemini/trustedFolders.json', { [box.dir]: 'TRUST_FOLDER' });
  await turn({ cwd: addWorktree(box) });
  expect(bodies[0]).toContain('Always rhyme.');
});
