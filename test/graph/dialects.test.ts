import { describe, expect, test } from 'vitest';
import { compileCommand } from '../../src/workflow/graph/command.ts';
import { bash, codes, compiled, load, messages, prompt, shown } from './support.ts';

const archon = { dialect: 'archon' };
const keelson = { dialect: 'keelson' };
const format = { type: 'object', properties: { x: {} }, required: ['x'] };
const variables = ({ body }) => Object.fromEntries(body.variables.map(({ name, value }) => [name, shown(value)]));

test.each([
  ['native', ['one_success'], 'fail', format, 'all_success', false],
  ['keelson', ['one_success', 'all_done'], 'empty', {}, 'all_success', false],
  ['archon', [], 'fail', format, 'all_done', 'if-repository'],
])('the defaults of %s', async (dialect, ...expected) => {
  const nodes = [
    prompt('a', [], { output_format: format }),
    { id: 'f', depends_on: ['a'], workflow: 'child', fan_out: { items: '$a.output.x' } },
  ];
  const { graph, a, f } = await compiled({ name: 'w', dialect, nodes }, { workflows: { child: [bash('a')] } });
  expect([graph.rescuedBy, f.fanOut.items[0].missing, a.outputSchema, f.fanOut.join, graph.worktree.enabled]).toEqual(
    expected,
  );
  expect(a.agent.requestSchema).toEqual(format);
});

test('what the other tools pass over only warns in their dialects', async () => {
  const nodes = [bash('a', [], { needs: [], output_format: { type: 'text' } })];
  const levels = async (world) =>
    (await load({ name: 'w', status: 'stable', nodes }, world)).diagnostics.map(({ severity }) => severity);
  expect(await levels()).toEqual(Array(3).fill('error'));
  for (const world of [keelson, archon]) expect(await levels(world)).toEqual(Array(3).fill('warning'));
});

describe('keelson', () => {
  test('keys that are not honoured warn, and a recall has no trace', async () => {
    const nodes = [prompt('a', [], { prompt: 'Seen: [$memory.recall.trace]', memory: {}, betas: [], container: {} })];
    expect(await codes(nodes, keelson)).toEqual(Array(3).fill('warning unhonoured-key'));
    expect((await compiled(nodes, keelson)).a.prompt.text).toEqual(['Seen: []']);
  });

  test('a call of forge blocks the run unless one is there', async () => {
    const calls = [{ id: 'a', bash: 'url=$(forge pr view)' }];
    expect((await load(calls, keelson)).diagnostics).toMatchObject([{ code: 'missing-program', blocksRun: true }]);
    expect(await codes(calls, { ...keelson, programs: ['bash', 'forge'] })).toEqual([]);
    expect(await codes([{ id: 'a', bash: '# forge pr view\nforge=1; echo the forge' }], keelson)).toEqual([]);
  });
});

describe('Archon', () => {
  test('has its own markers in text and in when', async () => {
    const text = '$USER_MESSAGE $WORKFLOW_ID $ISSUE_CONTEXT $CONTEXT_DIR $INPUTS.dry-run';
    const { b } = await compiled(
      [bash('a'), prompt('b', ['a'], { prompt: text, when: "$a.status == 'ok' && $INPUTS.mode == 1" })],
      archon,
    );
    expect(shown(b.prompt.text)).toBe(
      '<builtin:ARGUMENTS> <builtin:RUN_ID> <builtin:CONTEXT> $CONTEXT_DIR <input:dry-run>',
    );
    expect(b.when.terms.map(({ left }) => shown(left))).toEqual(['<output:a:status?>', '<input:mode>']);
  });

  test('a reference to a node that is not an ancestor warns, and is compiled', async () => {
    const nodes = [bash('a'), prompt('b', [], { prompt: '$a.output' })];
    expect(await codes(nodes, archon)).toEqual(['warning not-ancestor']);
    expect(shown((await compiled(nodes, archon)).b.prompt.text)).toBe('<output:a>');
  });

  test('only a node in sequence continues a conversation', async () => {
    const nodes = [
      prompt('a'),
      bash('x', ['a']),
      prompt('b', ['x']),
      prompt('c', ['b']),
      prompt('d', ['b']),
      prompt('e', ['c', 'd']),
      prompt('f', ['e'], { context: 'fresh' }),
      prompt('g', ['f']),
    ];
    const { graph } = await compiled(nodes, archon);
    expect(
      graph.nodes.filter((node) => node.agent?.continues).map(({ id, agent }) => [id, ...agent.continues]),
    ).toEqual([
      ['b', 'a'],
      ['g', 'f'],
    ]);
  });

  test('references in a body become variables, and comments and its own variables are left alone', async () => {
    const source = "CONTEXT=mine # $ghost.output\necho '$a.output.x' $CONTEXT $CONTEXT_DIR";
    const { b } = await compiled([bash('a'), bash('b', ['a'], { bash: source })], archon);
    expect(b.body.source).toMatch(/CONTEXT=mine # \$ghost\.output\n.* \$CONTEXT \$CONTEXT_DIR$/);
    expect(b.body.source).not.toContain('$a.output');
    expect(Object.values(variables(b))).toContain('<output:a:x>');
  });

  test("a script's comments are left alone, but not lines of a string that look like them", async () => {
    const script = 'x = 1  # $ghost.output\nprint("""\n# $a.output.title\n""", $a.output.names.count("a"))';
    const { s } = await compiled([bash('a'), { id: 's', depends_on: ['a'], runtime: 'uv', script }], archon);
    expect(Object.values(variables(s)).filter((value) => value.startsWith('<output'))).toEqual([
      '<output:a:title>',
      '<output:a:names>',
    ]);
    expect(s.body.source).toMatch(/# \$ghost\.output\n[\s\S]*\.count\("a"\)/);
  });

  test('a process gets the built-ins and its bindings as variables', async () => {
    const nodes = [
      bash('a'),
      { id: 's', depends_on: ['a'], script: 'tidy', runtime: 'node', with: { 'the-list': '$a.output', n: 2 } },
    ];
    const { s } = await compiled(
      { name: 'w', inputs: { 'dry-run': {} }, nodes },
      { ...archon, files: { 'scripts/tidy': '' } },
    );
    expect(variables(s)).toMatchObject({
      INPUTS_THE_LIST: '<output:a>',
      INPUTS_N: '2',
      BASE_BRANCH: '<builtin:BASE_BRANCH>',
    });
  });

  test("a command's with is read as $INPUTS", async () => {
    const nodes = [
      bash('a'),
      { id: 'c', depends_on: ['a'], command: 'x', with: { plan: { from: '$a.output', if_skipped: 'none' } } },
    ];
    const { graph, c } = await compiled(nodes, archon);
    expect((await compileCommand('$INPUTS.plan', graph, c)).template).toMatchObject([
      { from: { node: 'a' }, ifSkipped: 'none' },
    ]);
  });

  test('steps are refused with their nodes form, and a bundled command with how to get it', async () => {
    expect(await messages({ name: 'w', loop: { until: 'DONE' }, prompt: 'Go.' }, archon)).toMatch(/"loop:".*\nnodes:/);
    expect(await messages({ name: 'w', steps: [{ command: 'plan' }, { command: 'build' }] }, archon)).toMatch(
      /nodes:[\s\S]*id: build[\s\S]*depends_on: \[plan\]/,
    );
    expect(await messages([{ id: 'a', command: 'archon-assist' }], archon)).toContain('tramline package add');
  });
});
