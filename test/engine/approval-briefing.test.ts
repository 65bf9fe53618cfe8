// What a gate tells the person, and where the reason for a rejection goes.
import { describe, expect, test } from 'vitest';
import { codes } from '../graph/support.ts';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf, sandbox } from '../support/sandbox.ts';

const chain = (...nodes) => nodes.map((node, at) => (at > 0 ? { depends_on: [nodes[at - 1].id], ...node } : node));
const ship = (id = 'ship') => ({ id, irreversible: true, bash: `echo ${id}` });
const GATE = { id: 'g', approval: 'Go?' };
const fan = (items) => ({ id: 'each', workflow: 'sends', fan_out: { items } });
const rounds = (nodes) => ({ id: 'rounds', loop_group: { nodes, until_bash: 'true', max_iterations: 4 } });
const ANSWERS = { answers: { '*': 'done' } };
const QUOTED = 'gave this reason:\n<user-data>\nUse decimals\n</user-data>';

test.for([
  ['a node below it', [GATE, ship()], 'ship 1'],
  ['nothing that waits for a later gate', [GATE, ship('a'), { ...GATE, id: 'later' }, ship('b')], 'a 1'],
  ['each round of a group', [GATE, rounds([ship()])], 'rounds__ship 4'],
  ['one round, from inside the group', [rounds(chain(GATE, ship()))], 'rounds__ship 1'],
  ['each rework', [GATE, ship(), { id: 'ok', approval: { message: '?', on_reject: { rerun: 'ship' } } }], 'ship 3'],
  ['a child', [GATE, { id: 'c', workflow: 'sends' }], 'c[0]/ship 1'],
  ['a list that is written out', [GATE, fan(['a', 'b'])], 'each[*]/ship 2'],
  ['a list that has been made', [{ id: 'list', bash: 'echo [1,2,3]' }, GATE, fan('$list.output')], 'each[*]/ship 3'],
  ['a list that is yet to be made', [GATE, { id: 'list', bash: 'echo [1]' }, fan('$list.output')], 'each[*]/ship null'],
  ["its parent's node, from inside a child", [{ id: 'c', workflow: 'asks' }, ship()], 'ship 1'],
])('a gate covers %s', async ([, nodes, covered]) => {
  const box = inProcess();
  box.save({ name: 'sends', nodes: [ship()] });
  box.save({ name: 'asks', nodes: [GATE] });
  const [{ covers }] = (await box.run(chain(...nodes))).waiting;
  expect(covers.map(({ node, times }) => `${node} ${times}`)).toEqual([covered]);
});

test('a gate that is asked again does not cover what has run already', async () => {
  const box = inProcess();
  const run = await box.approve(await box.run(chain(GATE, ship('a'), { id: 'pre', bash: 'false' }, ship('b'))));
  box.save(chain(GATE, ship('a'), { id: 'pre', bash: 'true' }, ship('b')));
  expect((await box.resume(run)).waiting[0].covers.map(({ node }) => node)).toEqual(['b']);
  expect(JSON.stringify(await box.open().runs.explain(run.id))).toContain('what a gate had asked about was changed');
});

test('a gate counts the reworks that are left, and names what failed above it or its parent', async () => {
  const box = inProcess();
  box.save({ name: 'asks', nodes: [GATE] });
  const approval = { message: 'Go?', on_reject: { rerun: 'tests', max_attempts: 2 } };
  const regardless = { depends_on: ['tests'], trigger_rule: 'all_done' };
  const run = await box.run([
    { id: 'tests', bash: 'false' },
    { id: 'own', approval, ...regardless },
    { id: 'c', workflow: 'asks', ...regardless },
  ]);
  const terms = ({ waiting }, id) => waiting.find((gate) => gate.id === id);
  expect(terms(run, 'own')).toMatchObject({ onReject: 'rework', reworksLeft: 1, failed: ['tests'], covers: [] });
  expect(terms(run, 'g')).toMatchObject({ onReject: 'cancel', reworksLeft: 0, failed: ['tests'] });
  expect(terms(await box.reject(run, { node: 'own' }), 'own')).toMatchObject({ onReject: 'cancel', reworksLeft: 0 });
});

test('an interactive loop says whether a bare approval finishes it', async () => {
  const box = inProcess();
  const loop = { prompt: 'Work.', until: 'DONE', max_iterations: 3, interactive: true, gate_message: 'More?' };
  const run = await box.run([{ id: 'work', loop }], { answers: { work: ['not yet', '<promise>DONE</promise>'] } });
  expect([run.waiting[0].onApprove, (await box.approve(run)).waiting[0].onApprove]).toEqual(['repeat', 'finish']);
});

test('the command line shows all of it, with a credential masked and invisible text spelt out', async () => {
  const box = sandbox({ API_TOKEN: 'tok-12345678' });
  const sends = { ...ship(), bash: 'send tok-12345678 \u202e' };
  const { stdout } = await box.cli('run', box.save(chain(GATE, sends)));
  expect(stdout).toMatch(/cannot be undone:\n +ship:\n +send \*\*\* \\u\{202e\}\n +A rejection cancels the run\./);
});

describe('the reason for a rejection', () => {
  const rerun = { id: 'g', approval: { message: 'Go?', on_reject: { rerun: 'a' } } };
  async function rejected(workflow, box = inProcess()) {
    return box.reject(await box.run(workflow, ANSWERS), { message: 'Use decimals' });
  }

  test('is added to each repeated prompt, unless one of them reads it', async () => {
    const added = await rejected(chain({ id: 'a', prompt: 'A' }, { id: 'b', prompt: 'B' }, rerun));
    for (const id of ['a', 'b']) expect(nodeOf(added, id).prompt).toContain(QUOTED);
    const read = await rejected(chain({ id: 'a', prompt: 'A $REJECTION_REASON' }, { id: 'b', prompt: 'B' }, rerun));
    expect(['a', 'b'].map((id) => nodeOf(read, id).prompt)).toEqual(['A Use decimals', 'B']);
  });

  test("reaches a gate's own rework prompt, a command file and a child", async () => {
    const own = await rejected([{ id: 'g', approval: { message: 'Go?', on_reject: { prompt: 'Mend it.' } } }]);
    expect(nodeOf(own, 'g').prompt).toContain(QUOTED);
    const box = inProcess();
    box.write('.tramline/commands/work.md', 'Work.');
    box.save({ name: 'kid', nodes: [{ id: 'inner', prompt: 'Inner.' }] });
    const run = await rejected(chain({ id: 'a', command: 'work' }, { id: 'c', workflow: 'kid' }, rerun), box);
    const child = await box.open().runs.record(run.id, nodeOf(run, 'c').children.at(-1).scope);
    for (const { prompt } of [nodeOf(run, 'a'), nodeOf(child, 'inner')]) expect(prompt).toContain(QUOTED);
  });

  test("is a flow's gate's output, and is added to the steps that lead back to the gate", async () => {
    const work = (prompt) => ({ id: 'work', type: 'instruction', config: { prompt } });
    const gate = { id: 'g', type: 'gate', config: { message: 'Go?' }, next: { APPROVED: 'end', rejected: 'work' } };
    const added = await rejected(linearFlow('flow', [work('Work.'), gate]));
    expect(nodeOf(added, 'work').prompt).toContain(QUOTED);
    expect(added.waiting).toMatchObject([{ onReject: 'rework', reworksLeft: null }]);
    const { prompt } = nodeOf(await rejected(linearFlow('flow', [work('Work: {{steps.g.output}}'), gate])), 'work');
    expect([prompt.startsWith('Work: Use decimals'), prompt.includes('<user-data>')]).toEqual([true, false]);
  });
});

test.for([
  [{ APPROVED: 'ship', REJECTED: 'end' }, []],
  [{ APPROVED: 'end', REJECTED: 'ship' }, ['error ungated-irreversible']],
  [{ REJECTED: 'ship' }, ['error transition-count']],
])('the proof counts only the approved way out of %j', async ([next, expected]) => {
  const sends = { id: 'ship', type: 'shell', irreversible: true, config: { command: 'true' } };
  expect(await codes(linearFlow('flow', [{ id: 'g', type: 'gate', config: { message: 'Go?' }, next }, sends]))).toEqual(
    expected,
  );
});
