import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import * as toml from 'smol-toml';
import { expect, test } from 'vitest';
import { CLIENTS, connect } from '../../src/mcp/connect.ts';
import { EXECUTABLE, sandbox } from '../support/sandbox.ts';

const LAUNCH = { command: process.execPath, args: [EXECUTABLE, 'mcp'] };

/** Connects twice, and gives the file and its servers. */
function connected(agent, before, box = sandbox()) {
  const { file, section } = CLIENTS[agent];
  if (before !== undefined) box.write(file, before);
  const changes = [1, 2].map(() => connect(agent, { project: box.dir, home: box.home }, box.env).changed);
  expect(changes).toEqual([true, false]);
  const text = box.read(file);
  const errors = [];
  const plain = text.replace(/^\uFEFF/, '');
  const data = agent === 'codex' ? toml.parse(plain) : parse(plain, errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return { box, text, servers: data[section] };
}

function expectLinesKept(before, after) {
  const lines = after.split('\n');
  expect(before.split('\n').filter((line) => !lines.includes(line))).toEqual([]);
}

test.each([
  ['claude', '.mcp.json', 'mcpServers', { type: 'stdio' }],
  ['codex', '.codex/config.toml', 'mcp_servers', { env_vars: expect.arrayContaining(['TRAMLINE_WORKFLOW_PROVIDER']) }],
  ['gemini', '.gemini/settings.json', 'mcpServers', {}],
  ['cursor', '.cursor/mcp.json', 'mcpServers', { args: [...LAUNCH.args, '--working-dir', `\${workspaceFolder}`] }],
  ['vscode', '.vscode/mcp.json', 'servers', { type: 'stdio' }],
])('%s gets a new %s', (agent, file, section, more) => {
  const { box } = connected(agent);
  const data = (agent === 'codex' ? toml.parse : JSON.parse)(box.read(file));
  expect(data[section].tramline).toMatchObject({ ...LAUNCH, env: { TRAMLINE_HOME: box.home }, ...more });
});

test('an installed Tramline with the usual home is registered with no path', () => {
  const box = sandbox({ TRAMLINE_HOME: undefined });
  symlinkSync(EXECUTABLE, join(box.bin, 'tramline'));
  const tramline = { type: 'stdio', command: 'tramline', args: ['mcp'] };
  expect(connected('vscode', undefined, box).servers).toEqual({ tramline });
});

test('Codex and Gemini CLI are told the names of the credentials to pass on, and no value', async () => {
  const box = sandbox({ GH_TOKEN: 'plum-4471-orchard' });
  box.write(join(box.home, 'config.json'), {
    providers: { local: { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1/v1', apiKeyEnv: 'LOCAL_KEY' } },
  });
  box.write('.gemini/settings.json', { mcpServers: { tramline: { command: 'x', env: { GITHUB_TOKEN: '$MINE' } } } });
  for (const agent of ['codex', 'gemini']) await box.json(0, 'connect', agent, '--env', 'NPM_TOKEN');
  const [codex, gemini] = [box.read('.codex/config.toml'), box.read('.gemini/settings.json')];
  const names = ['GH_TOKEN', 'LOCAL_KEY', 'NPM_TOKEN'];
  expect(toml.parse(codex).mcp_servers.tramline.env_vars).toEqual(expect.arrayContaining(names));
  expect(parse(gemini).mcpServers.tramline.env).toMatchObject({
    ...Object.fromEntries(names.map((name) => [name, `\${${name}:-}`])),
    GITHUB_TOKEN: '$MINE',
  });
  expect(codex + gemini).not.toContain('4471');
  await box.json(2, 'connect', 'codex', '--env', 'NPM_TOKEN=abc');
});

const JSONC = `// Ours.
{
\t"inputs": [1,  2], /* kept */
\t"SECTION": {
\t\t"other": { "command": "x", "args": ["é"], }, // why it is here
\t},
}
`;
const TOML = `# Ours.
model = "m"  # pinned

[mcp_servers.other]
command = 'x'
args = [
  "é", # why
]
`;
const SAVED = {
  'as it is': (text) => text,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with a BOM': (text) => `\uFEFF${text}`,
};

test.each(Object.keys(CLIENTS).flatMap((agent) => Object.keys(SAVED).map((how) => [agent, how])))(
  "every line of %s's file is kept, saved %s",
  (agent, how) => {
    const before = SAVED[how](agent === 'codex' ? TOML : JSONC.replace('SECTION', CLIENTS[agent].section));
    const { text, servers } = connected(agent, before);
    expect(servers).toMatchObject({ other: { command: 'x', args: ['é'] }, tramline: { command: LAUNCH.command } });
    expectLinesKept(before, text);
    expect(/(?<!\r)\n/.test(text)).toBe(how !== 'with CRLF');
  },
);

test.each(['', '\n', '// Nothing yet.', '{\n  "theme": "dark" // mine\n}\n'])(
  'the file %j gets its section',
  (before) => {
    const { text, servers } = connected('gemini', before);
    expect(servers.tramline).toMatchObject(LAUNCH);
    expectLinesKept(before, text);
  },
);

test.each([
  ['gemini', '{"mcpServers": {"tramline": {\n"command": "old",\n// slow\n"timeout": 9,\n"env": {"A": "b"}}, "z": {}}}'],
  [
    'codex',
    '[mcp_servers."tramline"]\ncommand = "old"\n# slow\ntimeout = 9\n[mcp_servers.tramline.env]\nA = "b"\n[mcp_servers.z]\n',
  ],
])("%s's old entry is brought up to date, and keeps what the user added", (agent, before) => {
  const { box, text, servers } = connected(agent, before);
  expect(servers).toMatchObject({
    tramline: { ...LAUNCH, timeout: 9, env: { A: 'b', TRAMLINE_HOME: box.home } },
    z: {},
  });
  expect(text).toContain(' slow\n');
});

test('an entry that was for HTTP loses its address', () => {
  const before = { mcpServers: { tramline: { type: 'http', url: 'http://127.0.0.1:1/mcp', headers: {} } } };
  expect(Object.keys(connected('gemini', before).servers.tramline).sort()).toEqual(['args', 'command', 'env']);
});

test.each([
  ['claude', '{\n"mcpServers": {\n"a" 1}}', /line 3/],
  ['claude', '[]', /not an object/],
  ['claude', '{"mcpServers": []}', /not an object/],
  ['claude', '{"mcpServers": {}, "mcpServers": {"a": {}}}', /twice/],
  ['codex', 'model = ', /Invalid TOML/],
  ['codex', 'mcp_servers = { a = { command = "x" } }', /not written as/],
])("%s's file %j is refused and left alone", (agent, before, why) => {
  const box = sandbox();
  box.write(CLIENTS[agent].file, before);
  expect(() => connect(agent, { project: box.dir, home: box.home }, box.env)).toThrow(why);
  expect(box.read(CLIENTS[agent].file)).toBe(before);
});

test('the command names the file, and the agents that it knows', async () => {
  const box = sandbox();
  expect(await box.json(0, 'connect', 'claude')).toEqual({
    agent: 'claude',
    file: join(box.dir, '.mcp.json'),
    changed: true,
  });
  expect((await box.json(2, 'connect', 'constructor')).error).toContain('claude, codex, gemini, cursor, vscode');
});
