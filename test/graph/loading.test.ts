import { Validator } from '@cfworker/json-schema';
import { describe, expect, test } from 'vitest';
import { compileCommand } from '../../src/workflow/graph/command.ts';
import { workflowJsonSchema } from '../../src/workflow/schema.ts';
import { bash, codes, compiled, load, messages, prompt, shown } from './support.ts';

const loop = { prompt: 'Work', until: 'DONE', max_iterations: 2 };
const SCHEMA = {
  type: 'object',
  properties: { must: { type: 'string' }, may: { type: 'string' }, 'due-date': { type: 'string' } },
  required: ['must', 'due-date'],
};

test.each([
  ['duplicate-id', [bash('a'), bash('a')]],
  ['variable-clash', [bash('a-b'), bash('a_b')]],
  ['unknown-dependency', [bash('a', ['ghost'])]],
  ['unknown-dependency', [bash('a', ['constructor'])]],
  ['cycle', [bash('a', ['a'])]],
  ['node-kind', [{ id: 'a' }]],
  ['node-kind', [bash('a', [], { prompt: 'x' })]],
  ['reserved-id', [bash('converge')]],
  ['reserved-name', { name: 'runs', nodes: [bash('a')] }],
  ['missing-key', [{ bash: 'true' }]],
  ['missing-key', [{ id: 'a', prompt: ' ' }]],
  ['missing-key', [{ id: 'a', loop: { prompt: 'x', until: 'DONE' } }]],
  ['missing-key', [{ id: 'a', loop: { prompt: 'x', max_iterations: 1 } }]],
  ['missing-key', [{ id: 'a', script: 'print(1)' }]],
  ['not-ancestor', [bash('a'), { id: 'b', prompt: '$a.output' }]],
  ['not-ancestor', [bash('a'), { id: 'b', prompt: '`$a.output`' }]],
  ['not-ancestor', [bash('a'), bash('b', [], { when: "$a.status == 'failed'" })]],
  ['not-ancestor', [bash('a'), bash('b', [], { env: { A: '$a.output' } })]],
  ['not-ancestor', [{ id: 'a', approval: '$a.output' }]],
  ['unknown-node', [{ id: 'b', cancel: '$a.output' }]],
  ['unknown-node', { name: 'w', returns: 'b', nodes: [bash('a')] }],
  ['input-in-when', [bash('a', [], { when: "$inputs.x == '1'" })]],
  ['input-in-when', [bash('a', [], { when: '$ARGUMENTS' })]],
  ['input-in-when', [bash('a'), bash('b', ['a'], { when: "$a.output == '$ARTIFACTS_DIR'" })]],
  ...['depend_on', 'dependsOn', 'wehn', 'triggerRule', 'allowed-tools', 'denied_tool', 'irreversable'].map((key) => [
    'misspelt-key',
    [prompt('a', [], { [key]: [] })],
  ]),
  ['foreign-key', [bash('a', [], { needs: [] })]],
  ['foreign-key', [{ id: 'a', loop: { ...loop, irreversible: true } }]],
  ['foreign-key', [{ id: 'a', loop: { ...loop, allowed_tools: [] } }]],
  ['invalid-value', [bash('a', [], { trigger_rule: 'any' })]],
  ['invalid-value', [bash('a', [], { timeout: 0 })]],
  ['invalid-value', [bash('a', [], { env: { 'A=B': 'c' } })]],
  ['invalid-value', [prompt('a', [], { allowed_tools: null })]],
  ['invalid-value', { name: 'w', inputs: { n: { type: 'integer', default: 'many' } }, nodes: [bash('a')] }],
  ['invalid-value', [{ id: 'a', approval: { message: 'x', on_reject: {} } }]],
  ['invalid-schema', [bash('a', [], { output_schema: { type: 'object', properties: { a: 'string' } } })]],
  ['invalid-schema', [bash('a', [], { output_schema: { items: { $ref: '#/$defs/gone' } } })]],
  ['invalid-context', [bash('a'), prompt('b', ['a'], { context: { resume: 'a' } })]],
  ['invalid-rerun', [bash('a'), { id: 'g', approval: { message: 'x', on_reject: { rerun: 'a' } } }]],
  ['repeated-irreversible', [bash('a', [], { irreversible: true, retry: { max_attempts: 1 } })]],
  ['repeated-irreversible', [bash('a', [], { irreversible: true, always_run: true })]],
])('the error %s: %j', async (code, document) => {
  expect(await codes(document)).toEqual([`error ${code}`]);
});

test.each([
  ['unknown-key', [bash('a', [], { timout: '5s' })], /Did you mean "timeout"/],
  ['unhonoured-key', [bash('a', [], { model: 'deep' })], /agent/],
  ['unhonoured-key', [prompt('a', [], { persist_session: true })], /new conversations/],
  ['short-duration', [bash('a', [], { timeout: 30 })], /30s/],
  ['malformed-when', [bash('a'), bash('b', ['a'], { when: "$a.output = 'x'" })], /always skipped/],
  ['malformed-when', [bash('a'), bash('b', ['a'], { when: "$a.ready == 'x'" })], /none of/],
  ['reference-in-shell', [bash('a-1'), bash('b', ['a-1'], { bash: 'echo "$a-1.output"' })], /TRAMLINE_NODE_a_1_OUTPUT/],
  ['reference-in-shell', [bash('b', [], { bash: 'echo "$inputs.who"' })], /TRAMLINE_INPUTS_who/],
  ['unset-variable', [bash('a'), bash('b', [], { bash: 'echo "$TRAMLINE_NODE_a_OUTPUT"' })], /not an ancestor/],
  [
    'unknown-input',
    { name: 'w', inputs: { version: {} }, nodes: [{ id: 'a', prompt: '$inputs.verison' }] },
    /"version"/,
  ],
  [
    'unknown-field',
    [prompt('a', [], { output_schema: SCHEMA }), bash('b', ['a'], { when: '$a.output.musy == 1' })],
    /"must"/,
  ],
  ['free-text-comparison', [prompt('a'), bash('b', ['a'], { when: "$a.output == 'yes'" })], /output_schema/],
])('the warning %s: %j', async (code, document, message) => {
  expect(await codes(document)).toEqual([`warning ${code}`]);
  expect(await messages(document)).toMatch(message);
});

test.each([
  [[{ id: 'a', bash: null }], /^"bash" of the node "a" is empty[^\n]*$/],
  [[{ id: 'a', loop: { ...loop, model: 'deep' } }], /"model".*belongs on the node/],
  [{ name: 'w', nodes: { a: { bash: 'true' } } }, /"- id: NAME"/],
  [[bash('a'), bash('b'), bash('c', 'a, b')], /Write a list: \[a, b\]/],
  [[bash('a'), bash('b', ['a'], { when: '$a.output.list[0] == 1' })], /\$id.output.list.0/],
])('a common slip is told its fix: %j', async (document, fix) => {
  expect(await messages(document)).toMatch(fix);
});

test('a cycle is shown, once, and its references add no noise', async () => {
  const nodes = [bash('a', ['c']), bash('b', ['a']), prompt('c', ['b'], { prompt: '$a.output' }), bash('d', ['c'])];
  expect(await messages(nodes)).toMatch(/^[^\n]*a -> c -> b -> a[^\n]*$/);
});

test('a missing file or runtime blocks a run, but not a stored definition', async () => {
  const nodes = [{ id: 'a', command: 'gone' }, { id: 'b', script: 'gone', runtime: 'uv' }, bash('c'), bash('d')];
  const { diagnostics } = await load(nodes, { programs: [] });
  expect(diagnostics.map(({ code, severity, blocksRun }) => [code, severity, blocksRun])).toEqual(
    ['missing-file', 'missing-file', 'missing-program', 'missing-program'].map((code) => [code, 'warning', true]),
  );
  expect(await codes(nodes, { programs: [], rules: false })).toEqual([]);
});

test('defaults are applied in the model', async () => {
  const { graph, sh, agent, once, quiet } = await compiled([
    bash('sh'),
    prompt('agent', [], { output_format: SCHEMA, allowed_tools: 'Read, Bash(git log:*, -p)' }),
    { id: 'gate', approval: 'Go?' },
    prompt('once', ['gate'], { irreversible: true }),
    prompt('quiet', [], { retry: { max_attempts: 0 } }),
  ]);
  expect(graph).toMatchObject({
    scheduling: 'eager',
    maxParallel: 64,
    maxAgentTurns: 1000,
    rescuedBy: ['one_success'],
  });
  expect([sh.timeoutMs, sh.retry, agent.timeoutMs, once.retry, quiet.retry]).toEqual([
    600_000,
    ...Array(4).fill(undefined),
  ]);
  expect(agent).toMatchObject({
    retry: { maxAttempts: 2, delayMs: 3000, onError: 'transient' },
    outputSchema: SCHEMA,
    agent: { requestSchema: SCHEMA, limits: { allowedTools: ['Read', 'Bash(git log:*, -p)'] } },
  });
  expect(JSON.parse(JSON.stringify(graph))).toStrictEqual(graph);
});

describe('text', () => {
  test.each([
    ['$a.output.', '<output:a>.'],
    ['$a.output.slug.md, $a.output-1 $a.output.id-fix', '<output:a:slug:md>, <output:a>-1 <output:a:id>-fix'],
    [
      '$typed.output.must $typed.output.may $typed.output.due-date-x',
      '<output:typed:must> <output:typed:may?> <output:typed:due-date>-x',
    ],
    ['\\$a.output \\$5 $HOME $a.outputs $a.status $5.output $', '$a.output $5 $HOME $a.outputs $a.status $5.output $'],
    [
      '$ARGUMENTS: $ARTIFACTS_DIR/x-$STATE_DIR.txt $ARGUMENTS_2',
      '<builtin:ARGUMENTS>: <builtin:ARTIFACTS_DIR>/x-<builtin:STATE_DIR>.txt $ARGUMENTS_2',
    ],
    ['v$inputs.version-rc $inputs', 'v<input:version>-rc $inputs'],
    ['$a.output的 $v1.2.output', '<output:a>的 <output:v1.2>'],
    [
      '`$x.output` ``a ` $x.output``\n  ```sh\n\n  $x.output $a.output\n  ```',
      '`$x.output` ``a ` $x.output``\n  ```sh\n\n  $x.output <output:a>\n  ```',
    ],
    ['$USER_MESSAGE $INPUTS.x', '$USER_MESSAGE $INPUTS.x'],
  ])('%j', async (text, expected) => {
    const above = [bash('a'), bash('v1.2'), bash('typed', [], { output_schema: SCHEMA })];
    const { z } = await compiled([...above, { id: 'z', prompt: text, depends_on: ['a', 'v1.2', 'typed'] }]);
    expect(shown(z.prompt.text)).toBe(expected);
  });

  test('an unclosed backtick and a closed fence hide nothing', async () => {
    expect(await codes([{ id: 'a', prompt: 'a ` b\n\n$x.output `\n```\n```\n$y.output' }])).toEqual(
      Array(2).fill('error unknown-node'),
    );
  });

  test('only a reference in text lets the rest of its path be text', async () => {
    const { b } = await compiled([
      bash('a'),
      { id: 'b', depends_on: ['a'], prompt: '$a.output.x', when: '$a.output.x-y > 1' },
    ]);
    expect([b.prompt.text[0].suffix, b.when.left[0].suffix, b.when.left[0].path]).toEqual([true, undefined, ['x-y']]);
  });
});

test('a body runs as written, and names the outputs that it needs', async () => {
  const source = 'echo "${KEELSON_NODE_a_1_OUTPUT}" $TRAMLINE_NODE_a_1_OUTPUT_FILE # $a-1.output';
  const nodes = [
    bash('a-1'),
    bash('b', ['a-1'], { bash: source }),
    { id: 's', depends_on: ['b'], script: 'tidy', runtime: 'node' },
  ];
  const world = { files: { 'scripts/tidy': 'process.env.TRAMLINE_NODE_b_OUTPUT' } };
  const { b, s } = await compiled(nodes, world);
  expect(b.body).toEqual({ source, outputs: [{ name: 'a_1', node: 'a-1' }], variables: [] });
  expect(s).toMatchObject({ name: 'tidy', body: { source: '', outputs: [{ name: 'b', node: 'b' }] } });
  expect(await codes(nodes, world)).toEqual([]);
});

test('a shared context continues the nearest upstream agents', async () => {
  const { c, d, e } = await compiled([
    prompt('a'),
    prompt('b', ['a']),
    bash('x', ['b']),
    prompt('c', ['x', 'a'], { context: 'shared' }),
    prompt('d', ['c']),
    prompt('e', ['d'], { context: { resume: 'a' } }),
  ]);
  expect([c, d, e].map(({ agent }) => agent.continues)).toEqual([['b', 'a'], undefined, ['a']]);
});

test('a bad reference in a command warns at load and fails when it is compiled', async () => {
  const nodes = [bash('a'), bash('b'), { id: 'c', command: 'greet', depends_on: ['a'] }];
  const world = { files: { 'commands/greet': '$b.output' } };
  expect(await codes(nodes, world)).toEqual(['warning not-ancestor']);
  const { graph, c } = await compiled(nodes, world);
  expect((await compileCommand('$b.output', graph, c)).error).toMatch(/greet.*not an ancestor/);
  expect(shown((await compileCommand('Hi $a.output', graph, c)).template)).toBe('Hi <output:a>');
});

test("the editor's schema knows the keys that the loader does", async () => {
  const validator = new Validator(workflowJsonSchema(), '7');
  const graph = {
    name: 'w',
    inputs: { v: { required: true } },
    converge: { gate: 'a', max_rounds: 2, on_exhaust: 'approval' },
    nodes: [
      bash('a', [], { timeout: '5s', env: { A: '1' }, retry: { max_attempts: 1 } }),
      { id: 'g', depends_on: ['a'], approval: { message: 'Go?', via: 'person', on_reject: { rerun: 'a' } } },
      { id: 'l', loop_group: { until_bash: 'true', max_iterations: 2, nodes: [{ id: 'm', loop }] } },
      { id: 'c', cancel: { reason: 'No', scope: 'branch' } },
    ],
  };
  expect([await codes(graph), validator.validate(graph).valid]).toEqual([[], true]);
  expect(validator.validate({ name: 'f', steps: [{ id: 's', type: 'start' }] }).valid).toBe(true);
  for (const node of [{ id: 'a' }, bash('a', [], { depend_on: [] }), bash('a', [], { prompt: 'x' })]) {
    expect(validator.validate({ name: 'w', nodes: [node] }).valid).toBe(false);
  }
});
