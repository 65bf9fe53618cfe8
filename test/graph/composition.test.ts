import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { bash, codes, compiled, load, messages, prompt, shown } from './support.ts';

const call = (name, more = {}) => ({ id: 'c', workflow: name, ...more });
const takes = {
  name: 'takes',
  inputs: { n: { type: 'integer', required: true }, tone: { default: 'dry' } },
  nodes: [{ id: 'p', prompt: '$inputs.n $inputs.tone' }],
};
const group = (nodes, more = {}, id = 'g') => ({
  id,
  loop_group: { until: 'DONE', max_iterations: 3, nodes },
  ...more,
});

describe('children', () => {
  test('are compiled and stored at any depth', async () => {
    const { program, definition } = await load([call('one')], { workflows: { one: [call('two')], two: [bash('a')] } });
    expect(Object.keys(program.children).sort()).toEqual(['one', 'two']);
    expect(Object.keys(definition.named)).toEqual(['one', 'two']);
  });

  test.each([
    ['unknown-workflow', call('ghost')],
    ['recursion', call('w')],
    ['draft-child', call('draft')],
    ['child-input', call('takes')],
    ['child-input', call('takes', { with: { n: 'many' } })],
    ['child-input', call('takes', { with: { n: 1, tome: 'x' } })],
    ['child-input', { id: 'i', include: 'takes' }],
    ['include-flow', { id: 'i', include: 'flow' }],
    ['limit-unenforceable', call('takes', { with: { n: 1 }, allowed_tools: [] })],
    ['limit-unenforceable', group([call('takes', { with: { n: 1 } })], { denied_tools: ['Bash'] })],
    ['invalid-value', call('takes', { fan_out: { items: 'a, b', as: 'n' } })],
  ])('%s: %j', async (code, node) => {
    const workflows = {
      takes,
      draft: { name: 'draft', status: 'draft', nodes: [bash('a')] },
      flow: { name: 'flow', steps: [] },
    };
    expect(await codes([node], { workflows })).toEqual([`error ${code}`]);
  });

  test.each(['workflow', 'include'])('%s shows a cycle, and nests 10 deep and no more', async (kind) => {
    const uses = (name) => [{ id: 'c', [kind]: name }];
    expect(await messages(uses('a'), { workflows: { a: uses('b'), b: uses('a') } })).toMatch(/a -> b -> a/);
    const tower = (depth) =>
      Object.fromEntries(
        Array.from({ length: depth }, (_, i) => [`d${i}`, i + 1 < depth ? uses(`d${i + 1}`) : [bash('a')]]),
      );
    expect(await codes(uses('d0'), { workflows: tower(10) })).toEqual([]);
    expect(await codes(uses('d0'), { workflows: tower(11) })).toEqual(['error limit']);
    expect(await codes([{ id: 'first', [kind]: 'd5' }, ...uses('d0')], { workflows: tower(11) })).toEqual([
      'error limit',
    ]);
  });

  test("an error in a child is reported in the child's file", async () => {
    expect((await load([call('bad')], { workflows: { bad: [{ id: 'a' }] } })).diagnostics).toMatchObject([
      { file: 'bad.yaml', code: 'node-kind' },
    ]);
  });

  test("a node's digest follows its grandchild's text", async () => {
    const digest = async (source) => {
      const { a, c } = await compiled([bash('a'), call('one')], {
        workflows: { one: [call('two')], two: [{ id: 'a', bash: source }] },
      });
      return [a.digest, c.digest];
    };
    const [before, after] = [await digest('true'), await digest('false')];
    expect([before[0] === after[0], before[1] === after[1]]).toEqual([true, false]);
  });

  test('fan_out takes a literal list, and literals keep their type', async () => {
    const { c } = await compiled([call('takes', { with: { n: 2 }, fan_out: { items: ['a', 'b'], as: 'tone' } })], {
      workflows: { takes },
    });
    expect(c.call).toEqual({ workflow: 'takes', inputs: {}, literals: { n: 2 } });
    expect(c.fanOut).toEqual({ items: ['["a","b"]'], as: 'tone', maxParallel: 8, join: 'all_success' });
  });
});

describe('include', () => {
  const block = [
    bash('a'),
    bash('b', ['a'], { bash: 'echo "$TRAMLINE_NODE_a_OUTPUT"' }),
    prompt('c', ['a'], { prompt: '$a.output' }),
  ];

  test('flattens its nodes, and gives the output of its first sink or of returns', async () => {
    const nodes = [
      bash('a'),
      { id: 'i', include: 'block', depends_on: ['a'] },
      prompt('z', ['i'], { prompt: '$i.output $i__c.output' }),
    ];
    const { graph, i, i__b, i__c } = await compiled(nodes, { workflows: { block } });
    expect(graph.nodes.map(({ id }) => id)).toEqual(['a', 'i', 'i__a', 'i__b', 'i__c', 'z']);
    expect(i).toMatchObject({ members: ['i__a', 'i__b', 'i__c'], returns: 'i__b', dependsOn: ['a'] });
    expect(i__b).toMatchObject({ parent: 'i', dependsOn: ['i__a'], body: { outputs: [{ name: 'a', node: 'i__a' }] } });
    expect(shown(i__c.prompt.text)).toBe('<output:i__a>');
    expect(
      (await compiled(nodes, { workflows: { block: { name: 'block', returns: 'c', nodes: block } } })).i.returns,
    ).toBe('i__c');
  });

  test('does not see the names around it', async () => {
    const nodes = [bash('outer'), { id: 'i', include: 'peek', depends_on: ['outer'] }];
    expect(await codes(nodes, { workflows: { peek: [{ id: 'p', prompt: '$outer.output' }] } })).toEqual([
      'error unknown-node',
    ]);
  });

  test('splices its inputs, through another include too', async () => {
    const middle = [{ id: 'j', include: 'takes', with: { n: '$inputs.data.count' } }];
    const { i__j__p: p } = await compiled(
      [bash('a'), { id: 'i', include: 'middle', depends_on: ['a'], with: { data: '$a.output' } }],
      { workflows: { middle, takes } },
    );
    expect(shown(p.prompt.text)).toBe('<output:a:count> dry');
    expect(Object.keys(p.inputs)).toEqual(['n', 'tone']);
  });

  test('cannot multiply an input past the limit on text', async () => {
    const level = (i) => [{ id: 'i', include: `d${i + 1}`, with: { x: '$inputs.x '.repeat(100) } }];
    const workflows = { ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((i) => [`d${i}`, level(i)])), d7: [bash('a')] };
    expect(await codes(level(0), { workflows })).toEqual(['error limit']);
  });

  test('cannot multiply past the limit on nodes', async () => {
    const many = (name) =>
      Array.from({ length: 30 }, (_, i) => (name ? { id: `n${i}`, include: name } : bash(`n${i}`)));
    const workflows = { a: many('b'), b: many('c'), c: many('d'), d: many('e'), e: many() };
    expect(await codes(many('a'), { workflows })).toEqual(['error limit']);
  });
});

describe('loop_group', () => {
  test("members read their group's ancestors and the previous round", async () => {
    const members = [prompt('m', [], { prompt: '$a.output $LOOP_PREV.n.output.x' }), bash('n', ['m'])];
    const node = group(members, { depends_on: ['a'] });
    node.loop_group.until_bash = 'test "$TRAMLINE_NODE_n_OUTPUT"';
    const { g, g__m } = await compiled([bash('a'), node]);
    expect(shown(g__m.prompt.text)).toBe('<output:a> <previous:g__n:x>');
    expect(g.until).toMatchObject({
      signal: 'DONE',
      maxIterations: 3,
      bash: { outputs: [{ name: 'n', node: 'g__n' }] },
    });
  });

  test.each([
    ['not-ancestor', [bash('a'), group([prompt('m', [], { prompt: '$a.output' })])]],
    ['not-ancestor', [group([prompt('m', [], { prompt: '$g.output' })])]],
    ['unknown-dependency', [bash('a'), group([bash('m', ['a'])])]],
    ['unknown-node', [bash('a'), prompt('b', ['a'], { prompt: '$LOOP_PREV.a.output' })]],
    ['duplicate-id', [group([bash('m')]), bash('g__m')]],
  ])('%s: %j', async (code, nodes) => {
    expect(await codes(nodes)).toEqual([`error ${code}`]);
  });

  test("its tool limits narrow its members', and its other settings are their defaults", async () => {
    const members = [
      prompt('m', [], { allowed_tools: ['read', 'Bash', 'Write'], denied_tools: ['Grep'] }),
      prompt('n', [], { model: 'fast' }),
    ];
    const { g__m, g__n } = await compiled([
      group(members, { allowed_tools: ['Read', 'Bash(git:*)'], denied_tools: ['Edit'], model: 'deep', cwd: 'src' }),
    ]);
    expect(g__m.agent.limits).toEqual({
      model: 'deep',
      allowedTools: ['read', 'Bash(git:*)'],
      deniedTools: ['Edit', 'Grep'],
    });
    expect(g__n).toMatchObject({
      cwd: ['src'],
      agent: { limits: { model: 'fast', allowedTools: ['Read', 'Bash(git:*)'] } },
    });
  });
});

test('$converge.round expands in a shell body, in any quotes', async () => {
  const { graph, a } = await compiled({
    name: 'w',
    converge: { gate: 'a', max_rounds: 5 },
    nodes: [{ id: 'a', bash: "echo $converge.round '$converge.round' \\$converge.round" }],
  });
  expect(graph.converge).toEqual({ check: 'a', maxRounds: 5, onExhaust: 'fail' });
  const env = Object.fromEntries(a.body.variables.map(({ name }) => [name, '2']));
  expect(
    execFileSync('bash', ['-c', a.body.source], {
      env: { ...env, PATH: process.env.PATH },
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'inherit'],
    }),
  ).toBe('2 2 $converge.round\n');
});
