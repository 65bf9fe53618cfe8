import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/workspace/config.ts';
import { mergeFloors } from '../../src/workspace/floor.ts';
import { graph, refusalOf, workspace } from './support.ts';

const HOME = '../home/config.json';
const PROJECT = '.tramline/config.json';
const FULL = {
  outputDir: 'reports',
  defaultProvider: 'local',
  providers: {
    local: { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1/v1', model: 'm', apiKeyEnv: 'KEY' },
    mine: { type: 'acp', command: 'agent', args: ['--acp'] },
  },
  models: { local: { fast: 'small', deep: 'large' } },
  floor: { provider: 'local', deniedTools: ['Bash'], via: 'person' },
  notify: 'cat > last.json',
};

function configOf(files, env = {}) {
  const box = workspace(env);
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  return readConfig(box.place);
}

test.each([{}, { [HOME]: '' }, { [HOME]: { $schema: 'x' } }])('with nothing set, the defaults hold', async (files) => {
  expect(await configOf(files)).toEqual({
    outputDir: '.tramline/output',
    providers: {},
    models: {},
    floor: { deniedTools: [] },
    warnings: [],
    diagnostics: [],
  });
});

const pretty = JSON.stringify(FULL, null, 2);
test.each([
  ['clean', pretty],
  ['with a BOM and CRLF', `\uFEFF${pretty.replaceAll('\n', '\r\n')}`],
  ['with comments and a trailing comma', `// mine\n${pretty.replace(/\n}$/, ', /* end */\n}')}`],
])("the home's file sets every key: %s", async (_form, text) => {
  expect(await configOf({ [HOME]: text })).toEqual({ ...FULL, warnings: [], diagnostics: [] });
});

test('a project sets three keys, and the rest only warns', async () => {
  const config = await configOf({
    [HOME]: FULL,
    [PROJECT]: {
      outputDir: 'out',
      defaultProvider: 'mine',
      models: { local: { fast: 'tiny' }, mine: { deep: 'x' } },
      providers: { local: { baseUrl: 'http://elsewhere.invalid' } },
      floor: 'not even well formed',
      notify: 'other',
    },
  });
  expect(config).toMatchObject({ outputDir: 'out', defaultProvider: 'mine', floor: FULL.floor, notify: FULL.notify });
  expect(config.providers).toEqual(FULL.providers);
  expect(config.models).toEqual({ local: { fast: 'tiny', deep: 'large' }, mine: { deep: 'x' } });
  expect(config.warnings.map((warning) => /config\.json:\d+:3: "(\w+)" is ignored/.exec(warning)?.[1])).toEqual([
    'providers',
    'floor',
    'notify',
  ]);
});

test('a project cannot reach the other keys through a prototype', async () => {
  const config = await configOf({ [PROJECT]: '{"__proto__": {"notify": "x"}, "models": {"__proto__": {"a": "b"}}}' });
  expect([config.notify, config.models.a, {}.notify, {}.a]).toEqual([undefined, undefined, undefined, undefined]);
});

test('an unknown key warns with the likely one, and never shows its value', async () => {
  const { warnings, providers } = await configOf({
    [HOME]: { outputdir: 'x', providers: { p: { apiKey: 'sk-secret' } } },
  });
  expect(warnings).toEqual([
    expect.stringMatching(/:2:3: Unknown key "outputdir".*"outputDir"/),
    expect.stringMatching(/Unknown key "providers.p.apiKey".*"apiKeyEnv"/),
  ]);
  expect(JSON.stringify([warnings, providers])).not.toContain('sk-secret');
});

test.each([
  ['{\n  "notify": "a"\n  "outputDir": "b"\n}', /config\.json:3:3: .*not valid JSON: comma expected/],
  ['```json\n{}\n```', /:1:1: .*Markdown fence/],
  ['{"notify":\u00a0"a"}', /:1:11: .*no-break space/],
  ['{“notify”: “a”}', /:1:2: .*straight double quotes/],
  ['[]', /:1:1: The whole file: expected object/],
  ['{"outputDir": 3}', /:1:15: outputDir: expected string, received number/],
  ['{"floor": {"deniedTools": "Bash"}}', /floor\.deniedTools: expected array/],
  ['{"floor": {"denied_tools": ["Bash"]}}', /Unknown key "floor.denied_tools".*"deniedTools"/],
  ['{"flor": {}}', /Unknown key "flor".*"floor"/],
  ['{"deniedTools": ["Bash"]}', /belongs inside "floor"/],
  ['{"floor": {"deniedTools": ["Bash"]}, "floor": {}}', /:1:38: The key "floor" is given twice/],
  ['{"providers": {"p": {"baseUrl": "localhost:11434"}}}', /providers\.p\.baseUrl: .*http:\/\//],
  ['{"providers": {"p": {"apiKeyEnv": "sk-secret"}}}', /name of an environment variable/],
  [`{"models": ${'['.repeat(50_000)}`, /nested too deeply/],
])('a broken file is refused with its position (%#)', async (text, message) => {
  const refusal = await refusalOf(() => configOf({ [HOME]: text }));
  expect(refusal.message).toMatch(message);
  expect(refusal.message).not.toContain('sk-secret');
  expect(refusal.exitCode).toBe(2);
});

test('a file in UTF-16 is told to be UTF-8', async () => {
  const box = workspace();
  fs.writeFileSync(box.write(HOME, ''), Buffer.from('\uFEFF{}', 'utf16le'));
  expect((await refusalOf(() => readConfig(box.place))).message).toMatch(/config\.json: .*UTF-8/);
});

test("the floor adds up the file's and both prefixes' denials", async () => {
  const env = {
    TRAMLINE_WORKFLOW_TOOL_DENYLIST: ' Write, Bash(echo a,b) ,,',
    KEELSON_WORKFLOW_TOOL_DENYLIST: 'Edit,Write',
    KEELSON_WORKFLOW_PROVIDER: 'codex',
    TRAMLINE_WORKFLOW_PROVIDER: '',
  };
  const { floor } = await configOf({ [HOME]: { floor: { deniedTools: ['Grep'] } } }, env);
  expect(floor).toEqual({ provider: 'codex', deniedTools: ['Grep', 'Write', 'Bash(echo a,b)', 'Edit'] });
});

test('pins that differ are refused, naming where each was set', async () => {
  const env = { TRAMLINE_WORKFLOW_PROVIDER: 'a' };
  const withFile = await refusalOf(() => configOf({ [HOME]: { floor: { provider: 'b' } } }, env));
  expect(withFile.message).toMatch(/TRAMLINE_WORKFLOW_PROVIDER.*"a".*config\.json.*"b"/);
  const withVariable = await refusalOf(() => configOf({}, { ...env, KEELSON_WORKFLOW_PROVIDER: 'b' }));
  expect(withVariable.message).toMatch(/KEELSON_WORKFLOW_PROVIDER.*"b".*TRAMLINE_WORKFLOW_PROVIDER.*"a"/);
});

test('merged floors keep every limit of both', async () => {
  const stored = { provider: 'a', deniedTools: ['Bash'] };
  const both = { provider: 'a', deniedTools: ['Bash', 'Edit'], via: 'person' };
  expect(mergeFloors(stored, { deniedTools: ['Edit', 'Bash'], via: 'person' })).toEqual(both);
  expect((await refusalOf(() => mergeFloors(stored, { provider: 'b', deniedTools: [] }))).kind).toBe('conflict');
});

test("validate reports the config's warnings once", async () => {
  const box = workspace();
  const file = box.write(PROJECT, { notify: 'x' });
  for (const name of ['a', 'b']) box.save(graph(name));
  expect(await box.workflows.validate([])).toMatchObject({
    ok: true,
    diagnostics: [{ code: 'config', file, line: 2 }],
  });
});
