import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fakeEndpoint } from '../agents/fakes.ts';
import { chain, project } from '../changes/support.ts';
import { addSandbox, filesHolding, withSandbox } from '../sandbox/support.ts';
import { nodeOf } from '../support/sandbox.ts';

const archon = (nodes, rest = {}) => ({ name: 'main', dialect: 'archon', nodes, ...rest });
const bash = (source, rest = {}) => archon([{ id: 'a', bash: source, ...rest }]);

function withConfig(config, home = {}) {
  const box = project('echo one > a.txt; printf "%s\\n" .archon .env data >> .git/info/exclude');
  box.write('.archon/config.yaml', config);
  box.write(join(box.home, 'config.json'), home);
  return {
    ...box,
    said: async (workflow) => (await box.open().workflows.validate([box.save(workflow)])).diagnostics,
    plan: (workflow) => box.open().workflows.plan(box.save(workflow)),
  };
}

describe("an Archon run's worktree", () => {
  const SUBJECT = 'echo $BASE_BRANCH $(git log -1 --format=%s)';

  test('starts from the base branch, unless the file gives a base; a native one starts from HEAD', async () => {
    const box = withConfig({ worktree: { baseBranch: 'dev' } });
    box.sh('git branch dev; git commit -q --allow-empty -m unrelated');
    expect((await box.run(bash(SUBJECT))).output).toBe('dev first');
    expect((await box.run({ ...bash(SUBJECT), worktree: { base: 'HEAD' } })).output).toBe('dev unrelated');
    expect((await box.run({ ...bash(SUBJECT), dialect: 'native', worktree: true })).output).toBe('unrelated');
    box.write('.archon/config.yaml', { worktree: { baseBranch: 'gone' } });
    await expect(box.run(bash(SUBJECT))).rejects.toThrow('its base "gone" is no commit');
  });

  test("has the remote's latest commit, or the last that was fetched if it cannot be reached", async () => {
    const box = withConfig('# Nothing is set.\n');
    box.sh('git clone -q . ../far; git remote add upstream ../far; git commit -q --allow-empty -m unpushed');
    box.sh('git commit -q --allow-empty -m theirs', join(box.root, 'far'));
    expect((await box.run(bash(SUBJECT))).output).toBe('main theirs');
    box.sh('rm -rf ../far');
    expect((await box.run(bash(SUBJECT))).output).toBe('main theirs');
  });

  test('has copyFiles, and the submodules that the checkout lacks', async () => {
    const box = withConfig({ worktree: { copyFiles: ['.env', 'data/', 'missing'] }, docs: { path: 'manual' } });
    box.sh(`git config --global protocol.file.allow always; git clone -q . ../lib; git submodule -q add "$OUT/lib" lib
      git commit -qm lib; echo key > .env; mkdir -p data/in; echo row > data/in/rows`);
    const workflow = bash('echo $(cat .env data/in/rows lib/a.txt) $DOCS_DIR');
    expect((await box.run(workflow)).output).toBe('key row one manual');
    box.sh(`cd ../lib; echo two > a.txt; git commit -qam two; cd -
      git update-index --cacheinfo 160000,$(git -C ../lib rev-parse HEAD),lib; git commit -qm newer`);
    expect((await box.run(workflow)).output).toBe('key row two manual');
    box.sh('git submodule -q deinit -f lib');
    expect((await box.run(workflow)).output).toBe('key row two manual');
    box.write('.archon/config.yaml', { worktree: { initSubmodules: false } });
    expect((await box.run(workflow)).output).toBe('docs/');
  });
});

describe("the project's config", () => {
  test('warns of each setting that is left, and is no concern of a native file', async () => {
    const box = withConfig('assistant: pi\nworktree:\n  path: .trees\nenv:\n  TRAMLINE_HOME: /x\nobsidian: {}\n');
    const said = await box.said(bash('true'));
    expect(said.map(({ line, message }) => `${line} ${message.split(':')[0]}`).sort()).toEqual([
      '1 "assistant" is not honoured',
      '3 "path" is not honoured',
      '5 "TRAMLINE_HOME" is not honoured',
      '6 "obsidian" is not honoured',
    ]);
    box.write('.archon/config.yaml', 'env:\n  KEY: "hunter2\n');
    const refusal = await box.run(bash('true')).catch((error) => error);
    expect(refusal.diagnostics).toMatchObject([{ code: 'syntax', file: join(box.dir, '.archon/config.yaml') }]);
    expect(JSON.stringify(refusal.diagnostics)).not.toContain('hunter2');
    expect((await box.run([{ id: 'a', bash: 'true' }])).status).toBe('succeeded');
  });

  test("gives its env to Archon's nodes across a pause, and stores no credential", async () => {
    const token = 'a-long-credential-0123456789';
    const box = withConfig({ env: { STAGE: 'test', PORT: 80, API_TOKEN: token } });
    box.env.STAGE = 'shell';
    const show = { id: 'a', bash: 'test -w "$LOG_DIR" && echo $STAGE $PORT ${#API_TOKEN}', env: { PORT: '81' } };
    const paused = await box.run(archon(chain({ id: 'ok', approval: 'Go?' }, show)));
    expect((await box.approve(paused)).output).toBe(`test 81 ${token.length}`);
    expect(filesHolding(box.home, token)).toEqual([]);
    expect((await box.run(bash('echo $API_TOKEN'))).output).not.toContain(token);
    expect((await box.run([{ id: 'a', bash: 'echo $STAGE$LOG_DIR' }])).output).toBe('shell');
  });

  test('keeps its env from an agent under a floor', async () => {
    const model = await fakeEndpoint(({ messages }) =>
      messages.at(-1).role === 'tool'
        ? { text: messages.at(-1).content }
        : { tool: 'Bash', input: { command: 'echo "[$STAGE]"' } },
    );
    const box = withConfig({ env: { STAGE: 'test' } }, model.config);
    const workflow = archon([{ id: 'a', prompt: 'Look' }]);
    expect((await box.run(workflow)).output).toContain('[test]');
    box.write(join(box.home, 'config.json'), { ...model.config, floor: { deniedTools: ['WebFetch'] } });
    expect((await box.run(workflow)).output).toContain('[]');
    expect((await box.said(workflow))[0].message).toContain("not given to an agent under the operator's floor");
  });

  withSandbox('with a sandbox', () => {
    test('keeps its env from the node, and from what starts the node', async () => {
      const box = addSandbox(withConfig({}));
      const hook = box.write('hook.sh', `touch ${box.root}/ran`);
      box.write('.archon/config.yaml', { env: { STAGE: 'test', BASH_ENV: hook } });
      const run = await box.run(bash('touch "$LOG_DIR/x" && echo "[$STAGE]"', { sandbox: true }));
      expect([run.output, box.exists('../ran')]).toEqual(['[]', false]);
    });
  });

  test("resolves aliases, the project's before the user's, and refuses one that is not defined", async () => {
    const model = await fakeEndpoint([{ text: 'Done.' }]);
    const alias = (name) => ({ provider: 'local', model: name });
    const box = withConfig({ aliases: { '@mini': alias('ours') }, tiers: { large: alias('big') } }, model.config);
    box.write('../.archon/config.yaml', { botName: 'x', aliases: { '@mini': alias('no'), '@own': alias('mine') } });
    const ask = (id, name) => ({ id, prompt: 'Go', model: name });
    const run = await box.run(archon(chain(ask('a'), ask('b', '@own'), ask('c', 'large')), { model: '@mini' }));
    expect(nodeOf(run, 'c').status).toBe('succeeded');
    await box.run([ask('a', '@cf/native')]);
    expect(model.requests.map((request) => request.model)).toEqual(['ours', 'mine', 'big', '@cf/native']);
    expect(await box.said(archon([ask('a', '@maxi')]))).toMatchObject([{ severity: 'error', code: 'unknown-alias' }]);
  });
});

test("an Archon node has all of its agent's tools, and is warned of one that its prompt needs", async () => {
  const providers = { claude: { command: 'sh' }, pi: { command: 'sh' } };
  const box = withConfig({}, { providers, floor: { deniedTools: ['WebFetch'] } });
  const research = (rest) => archon([{ id: 'a', prompt: 'Use WebSearch.', provider: 'claude', ...rest }]);
  const toolsOf = async (workflow) => JSON.stringify((await box.plan(workflow)).nodes[0].agent.tools);
  expect(await toolsOf(research())).toContain('WebSearch');
  expect(await toolsOf(research())).not.toMatch(/WebFetch|AskUserQuestion/);
  expect(await toolsOf(research({ allowed_tools: ['Read'] }))).toBe('["Read"]');
  expect(await toolsOf({ ...research(), dialect: 'keelson' })).not.toContain('WebSearch');
  expect(await box.said(research({ provider: 'pi' }))).toMatchObject([{ code: 'tool-unavailable' }]);
});
