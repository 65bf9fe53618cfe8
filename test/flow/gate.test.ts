import { describe, expect, test } from 'vitest';
import { proveGates } from '../../src/workflow/gates/proof.ts';
import { linearFlow } from '../support/sandbox.ts';
import { decide, gate, load, review, say, sh } from './support.ts';

async function breaches(...definitions) {
  const errors = (await load(...definitions)).diagnostics.filter(({ severity }) => severity === 'error');
  expect(errors.filter(({ code }) => code !== 'ungated-irreversible')).toEqual([]);
  return errors.map(({ message }) => message);
}

const NONE_FAILED = 'none_failed_min_one_success';
const work = (id, depends_on = [], extra = {}) => ({ id, depends_on, bash: 'true', ...extra });
const ask = (id, depends_on = [], extra = {}) => ({ id, depends_on, approval: 'Go?', ...extra });
const ship = (depends_on, trigger_rule) => work('ship', depends_on, { trigger_rule, irreversible: true });
const maybe = (id) => ({ when: `$${id}.output == 'x'` });
const rework = (on_reject) => ({ approval: { message: 'Go?', on_reject } });
const flowOf = (...steps) => linearFlow('main', steps);
const deploy = (extra = {}) => sh('ship', 'true', { irreversible: true, ...extra });
const sub = (id, workflowId, extra = {}) => ({ id, type: 'sub_workflow', config: { workflowId }, ...extra });

describe('a graph', () => {
  test.each([
    ['below an approval that may be skipped', [work('a'), ask('g', ['a'], maybe('a')), ship(['a', 'g'])]],
    [
      'when the approval runs whenever the other dependency succeeds',
      [work('a'), ask('g', ['a']), ship(['a', 'g'], 'one_success')],
    ],
    [
      'when what skips the approval skips the other too',
      [work('p'), work('a', ['p'], maybe('p')), work('b', ['a']), ask('g', ['a']), ship(['b', 'g'], NONE_FAILED)],
    ],
    [
      'below either of two approvals',
      [work('a'), ask('g', ['a'], maybe('a')), ask('h', ['a'], maybe('a')), ship(['g', 'h'], 'one_success')],
    ],
    ['as a collector of an approval that can only be given', [ask('g'), ship(['g'], 'all_done')]],
    [
      'when the rework can only lead back to the question',
      [work('a'), ask('g', ['a'], rework({ rerun: 'a' })), ship(['a', 'g'], 'one_success')],
    ],
    [
      'below an interactive loop',
      [
        { id: 'l', loop: { prompt: 'Go', until: 'DONE', max_iterations: 2, interactive: true, gate_message: 'More?' } },
        ship(['l']),
      ],
    ],
  ])('is gated %s', async (_, nodes) => expect(await breaches(nodes)).toEqual([]));

  test.each([
    ['No approval is among its ancestors', [ask('g'), ship([])]],
    [
      'the "when" of "g" is false, and its trigger_rule one_success lets it start',
      [work('a'), ask('g', ['a'], maybe('a')), ship(['a', 'g'], 'one_success')],
    ],
    ['"a" fails, "g" is skipped, and its trigger_rule all_done', [work('a'), ask('g', ['a']), ship(['g'], 'all_done')]],
    [
      '"report" runs under all_done, and it starts',
      [work('a'), ask('g', ['a']), work('report', ['g'], { trigger_rule: 'all_done' }), ship(['report'])],
    ],
    ['the rework of "g" fails', [ask('g', [], rework({ prompt: 'Mend' })), ship(['g'], 'all_done')]],
    ['"g" times out', [ask('g', [], { approval: { message: 'Go?', timeout: '1h' } }), ship(['g'], 'all_done')]],
    [
      '"g" fails on a field',
      [work('a'), ask('g', ['a'], { approval: '$a.output.x?' }), ship(['a', 'g'], 'one_success')],
    ],
    [
      '"g" is rejected and its rework begins, "a" fails, "g" cannot ask again',
      [work('a'), work('b', ['a']), ask('g', ['a'], rework({ rerun: 'a' })), ship(['b', 'g'], 'one_success')],
    ],
  ])('is told that %s', async (example, nodes) =>
    expect(await breaches(nodes)).toEqual([expect.stringContaining(example)]),
  );

  test('the error points at the mark', async () => {
    const [{ sourceLine }] = (await load([ship([])])).diagnostics;
    expect(sourceLine).toContain('"irreversible"');
  });

  test('an include is gated from outside, and gates what follows it', async () => {
    const part = (...nodes) => ({ name: 'part', nodes });
    const include = { id: 'inner', include: 'part' };
    expect(await breaches([ask('g'), { ...include, depends_on: ['g'] }], part(ship([])))).toEqual([]);
    expect(await breaches([include], part(ship([])))).toHaveLength(1);
    expect(await breaches([include, ship(['inner'])], part(work('a'), ask('g', ['a'])))).toEqual([]);
    expect(await breaches([include, ship(['inner'])], part(work('a'), ask('g', ['a'], maybe('a'))))).toHaveLength(1);
  });

  test('a large graph is proved, with a wide fan of conditions or a long chain of marks', async () => {
    const fan = Array.from({ length: 300 }, (_, i) => work(`f${i}`, ['a'], maybe('a')));
    const ids = fan.map(({ id }) => id);
    expect(
      await breaches([
        work('p'),
        work('a', ['p'], maybe('p')),
        ...fan,
        ask('g', ['a']),
        ship([...ids, 'g'], NONE_FAILED),
      ]),
    ).toEqual([]);
    const chain = Array.from({ length: 5000 }, (_, i) => work(`c${i + 1}`, [`c${i}`], { irreversible: true }));
    expect(await breaches([ask('c0'), ...chain])).toEqual([]);
    expect(await breaches([work('c0'), ...chain])).toHaveLength(5000);
  });
});

describe('a flow', () => {
  test.each([
    ['after a gate', flowOf(gate('g'), say('a'), deploy())],
    ['on a cycle that passes the gate again', flowOf(gate('g'), deploy(), decide('d', { AGAIN: 'g', DONE: 'end' }))],
    [
      'when the review cannot send it round again',
      flowOf(gate('g'), deploy(), review('r', { APPROVED: 'end', REVISE: 'ship' }, 1)),
    ],
  ])('is gated %s', async (_, flow) => expect(await breaches(flow)).toEqual([]));

  test.each([
    ['start → d (FAST) → ship', flowOf(decide('d', { SLOW: 'g', FAST: 'ship' }), gate('g'), deploy())],
    ['start → a (fails) → ship', flowOf(say('a', { next: { OK: 'g', FAILURE: 'ship' } }), gate('g'), deploy())],
    ['start → a → r (APPROVED) → ship', flowOf(say('a'), review('r', { APPROVED: 'ship', REVISE: 'a' }), deploy())],
    [
      'since its last visit. For example: ship → d (AGAIN) → ship',
      flowOf(gate('g'), deploy(), decide('d', { AGAIN: 'ship', DONE: 'end' })),
    ],
  ])('is told %s', async (example, flow) => expect(await breaches(flow)).toEqual([expect.stringContaining(example)]));

  test('a task loop needs its gate inside, unless the list is one task', async () => {
    const looping = (source) =>
      flowOf(
        gate('g'),
        { id: 'list', type: 'create_task_list', config: { source } },
        { id: 'head', type: 'get_next_task', next: { HAS_TASK: 'ship', EMPTY: 'end' } },
        deploy(),
        { id: 'tail', type: 'complete_task', next: 'head' },
      );
    expect(await breaches(looping('{{input.items}}'))).toHaveLength(1);
    expect(await breaches(looping([{}, {}]))).toHaveLength(1);
    expect(await breaches(looping([{}]))).toEqual([]);
  });
});

describe('children', () => {
  const bare = { name: 'bare', nodes: [ship([])] };
  const asking = linearFlow('asking', [gate('g')]);

  test("a parent's gate covers a child's node, at any depth and in either shape", async () => {
    const middle = linearFlow('middle', [sub('deeper', 'bare')]);
    expect(await breaches([ask('g'), { id: 'c', workflow: 'middle', depends_on: ['g'] }], middle, bare)).toEqual([]);
    expect(await breaches([{ id: 'c', workflow: 'middle' }], middle, bare)).toEqual([
      expect.stringContaining('"c" leads to the irreversible "ship" of "bare"'),
    ]);
  });

  test("it covers no second visit, of the parent's step or of the child's", async () => {
    const again = (id) => decide('d', { AGAIN: id, DONE: 'end' });
    expect(await breaches(flowOf(gate('g'), sub('c', 'bare'), again('c')), bare)).toHaveLength(1);
    expect(
      await breaches(flowOf(gate('g'), sub('c', 'spin')), linearFlow('spin', [deploy(), again('ship')])),
    ).toHaveLength(1);
  });

  test('a child that cannot succeed without an approval is a gate, but not when it fails or never starts', async () => {
    expect(await breaches(flowOf(sub('c', 'asking'), deploy()), asking)).toEqual([]);
    expect(await breaches(flowOf(sub('c', 'asking'), decide('d', { GO: 'ship' }), deploy()), asking)).toHaveLength(1);
    const fanning = (items) => [
      work('a'),
      { id: 'c', depends_on: ['a'], workflow: 'asking', fan_out: { items } },
      ship(['c']),
    ];
    expect(await breaches(fanning([1]), asking)).toEqual([]);
    expect(await breaches(fanning('$a.output'), asking)).toHaveLength(1);
  });

  test('isBehindGate needs a gate in every caller', async () => {
    const child = { name: 'child', nodes: [work('push')] };
    const covered = async (...nodes) => {
      const { program } = await load([ask('g'), { id: 'one', workflow: 'child', depends_on: ['g'] }, ...nodes], child);
      return proveGates(program).isBehindGate(program.children.child, 'push');
    };
    expect([await covered(), await covered({ id: 'two', workflow: 'child' })]).toEqual([true, false]);
  });
});
