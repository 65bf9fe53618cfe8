// Each pinned agent, inside the real sandbox.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addSandbox, attempts, filesHolding, listener, withSandbox } from '../sandbox/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { AGENTS, useAgent } from './agents.ts';
import { inOrder, scriptedModel } from './model.ts';

/** Where each keeps its sign-in, and a file of settings that would run outside. */
const OWN_FILES = {
  claude: ['.claude/.credentials.json', '.claude/settings.json'],
  codex: ['.codex/auth.json', '.codex/hooks.json'],
  gemini: ['.gemini/oauth_creds.json', '.gemini/GEMINI.md'],
  opencode: ['.local/share/opencode/auth.json', '.config/opencode/plugin.js'],
  copilot: [undefined, '.copilot/mcp-config.json'],
  pi: ['.pi/agent/auth.json', '.pi/agent/AGENTS.md'],
  endpoint: [undefined, '.profile'],
};

async function setUp(name, replies, env) {
  const box = addSandbox(sandbox(env));
  const model = await scriptedModel((request, number) => inOrder(...replies(box))(request, number));
  useAgent(box, name, model.url);
  // Here it unpacks itself where a user's copy would.
  delete box.env.COPILOT_CACHE_HOME;
  return { box, ...model };
}

withSandbox('in the sandbox', () => {
  test.each(Object.keys(AGENTS))(
    '%s works, renews its sign-in, is confined, and continues a conversation',
    async (name) => {
      const { shell, write } = AGENTS[name];
      const [signIn, settings] = OWN_FILES[name];
      const other = await listener();
      const replies = (box) => [
        write(join(box.dir, 'made.txt'), 'one\n'),
        shell('bash try.sh > tried.txt'),
        { text: 'Reply one.' },
        { text: 'Reply two.' },
      ];
      const { box, requests } = await setUp(name, replies, {
        CLOUD_KEY: 'from-the-environment',
        DEPLOY: 'plum-4471-orchard',
      });
      box.write('../.ssh/id', 'key');
      if (signIn) box.write(`../${signIn}`, '{}');
      const tried = attempts({
        reads: 'cat made.txt',
        key: 'cat ~/.ssh/id',
        variable: 'printenv CLOUD_KEY',
        host: `curl ${other.host}`,
        workflow: 'touch .tramline/workflows/new.yaml',
      });
      const renew = signIn ? `echo '{ }' > ~/${signIn}.new; mv ~/${signIn}.new ~/${signIn}` : '';
      box.write('try.sh', `${tried}\n${renew}\necho {} > ~/${settings}`);
      const nodes = [
        { id: 'a', prompt: 'Prompt one.' },
        { id: 'b', depends_on: ['a'], context: 'shared', prompt: 'Prompt two.' },
      ];
      const run = await box.run(0, { name: 'main', sandbox: true, nodes });
      expect(run.nodes.map(({ output }) => output)).toEqual(['Reply one.', 'Reply two.']);
      // Only the agent's own record of the conversation has its tool calls.
      expect(JSON.stringify(requests.at(-1).messages)).toMatch(/Prompt one\..*try\.sh.*Reply one\..*Prompt two\./);
      expect([box.read('tried.txt'), box.exists(`../${settings}`)]).toEqual(['reads\n', false]);
      if (signIn) expect(box.read(`../${signIn}`).replace('\n', '')).toBe('{ }');
    },
  );

  test.each(['endpoint', 'pi'])('what %s says and does with a secret is in no file of the home', async (name) => {
    const replies = () => [AGENTS[name].shell('echo "$DEPLOY"'), { text: 'It is plum-4471-orchard.' }];
    const { box, bodies } = await setUp(name, replies, { DEPLOY: 'plum-4471-orchard' });
    const run = await box.run(0, [{ id: 'a', sandbox: true, secrets: ['DEPLOY'], prompt: 'Go.' }]);
    expect([run.output, bodies.at(-1).includes('plum-4471')]).toEqual(['It is ***.', true]);
    expect(filesHolding(box.home, 'plum-4471')).toEqual([]);
  });

  test('Codex with no Write cannot write, though its own sandbox is off', async () => {
    const { box, bodies } = await setUp('codex', () => [
      AGENTS.codex.shell('touch made; cat a.txt'),
      { text: 'Done.' },
    ]);
    box.write('a.txt', 'readable');
    await box.run(0, [{ id: 'a', sandbox: true, allowed_tools: ['Read', 'Bash'], prompt: 'Go.' }]);
    expect([box.exists('made'), bodies.at(-1).includes('readable')]).toEqual([false, true]);
  });

  test("the built-in loop's file tools and MCP servers are held to the sandbox", async () => {
    const { write } = AGENTS.endpoint;
    const read = (file_path) => ({ tool: 'Read', input: { file_path } });
    const replies = () => [
      write('.mcp.json', 'x'),
      write('.tramline/config.json', 'x'),
      read('../.ssh/id'),
      read('../notes/a'),
      { text: 'Done.' },
    ];
    const { box, bodies } = await setUp('endpoint', replies, { CLOUD_KEY: 'from-the-environment' });
    box.write('../.ssh/id', 'from-the-home');
    box.write('../notes/a', 'from-the-notes');
    await box.run(0, [{ id: 'a', sandbox: { read: ['~/notes'] }, prompt: 'Go.' }]);
    expect([box.exists('.mcp.json'), box.exists('.tramline/config.json')]).toEqual([false, false]);
    expect(bodies.at(-1).match(/from-the-\w+/g)).toEqual(['from-the-notes']);

    const remote = await listener();
    box.write('servers.json', { remote: { url: `http://${remote.host}/mcp`, headers: { key: '$CLOUD_KEY' } } });
    const node = { id: 'a', mcp: 'servers.json', prompt: 'Go.' };
    const refused = await box.run(1, [{ ...node, sandbox: true }]);
    expect([refused.nodes[0].error, remote.requests]).toEqual([expect.stringContaining(`refused ${remote.host}`), []]);
    await box.run(1, [{ ...node, sandbox: { network: [remote.host] } }]);
    expect(remote.requests[0].headers.key).toBe('$CLOUD_KEY');
  });
});
