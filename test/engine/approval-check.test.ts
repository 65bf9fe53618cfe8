// The routes that conformance/cases/approvals.ts leaves out. faults/operator.test.ts mixes them all at random.
import { describe, expect, test } from 'vitest';
import { fakeEndpoint } from '../agents/fakes.ts';
import { boxed, TESTS_SANDBOX } from '../sandbox/support.ts';
import { inProcess, logs, UNTIL_OK } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';

const chain = (...nodes) => nodes.map((node, at) => (at > 0 ? { ...node, depends_on: [nodes[at - 1].id] } : node));
const shell = (id, command, more) => ({ id, type: 'shell', config: { command }, ...more });
const ship = (what = 'ship') => ({ id: 'ship', irreversible: true, bash: `echo ${what} >> log` });
const SHIP_STEP = shell('ship', 'echo ship >> log', { irreversible: true });
const GATE = { id: 'g', type: 'gate', config: { message: 'Go?' } };
const DRAFT = { id: 'draft', always_run: true, bash: 'echo x >> drafts; echo "v$(wc -l < drafts)"' };
const PRE = { id: 'pre', bash: UNTIL_OK };
const ASKS = { name: 'asks', inputs: { v: {} }, nodes: [{ id: 'g', approval: 'Ship $inputs.v?' }] };
const asked = ({ waiting }) => waiting.map(({ message, changed }) => [message, ...changed].join(' '));

describe.for([
  ['a child', { workflow: 'asks', with: { v: '$draft.output' } }],
  ['an include', { include: 'asks', with: { v: '$draft.output' } }],
  ['a grandchild', { workflow: 'outer', with: { v: '$draft.output' } }],
  [
    'an interactive group',
    {
      loop_group: {
        nodes: [{ id: 'show', bash: 'echo $TRAMLINE_NODE_draft_OUTPUT' }],
        until_bash: 'true',
        max_iterations: 2,
        interactive: true,
        gate_message: 'Ship $LOOP_PREV_OUTPUT?',
      },
    },
  ],
])('a gate in %s', ([, holder]) => {
  async function approvedThenFailed(draft) {
    const box = inProcess();
    box.save(ASKS);
    box.save({ name: 'outer', inputs: { v: {} }, nodes: [{ id: 'in', workflow: 'asks', with: { v: '$inputs.v' } }] });
    const nodes = (what) => chain(draft, { id: 'legal', ...holder }, PRE, ship(`${what}$TRAMLINE_NODE_draft_OUTPUT`));
    const run = await box.approve(await box.run(nodes('')));
    box.write('ok', '');
    return { box, run, nodes };
  }

  test('is asked again when always_run changes what it was given', async () => {
    const { box, run } = await approvedThenFailed(DRAFT);
    expect(asked(await box.resume(run))).toEqual(['Ship v2? The output of "draft" has changed.']);
    await box.approve(run);
    expect(box.log()).toBe('v2');
  });

  test('is asked again when the irreversible node is edited', async () => {
    const { box, run, nodes } = await approvedThenFailed({ ...DRAFT, always_run: false });
    box.save(nodes('edited-'));
    expect(asked(await box.resume(run))).toEqual(['Ship v1? "ship" was edited or added.']);
    await box.approve(run);
    expect(box.log()).toBe('edited-v1');
  });

  test('stands when nothing has changed', async () => {
    const { box, run } = await approvedThenFailed({ ...DRAFT, bash: 'echo v1' });
    expect([(await box.resume(run)).status, box.log()]).toEqual(['succeeded', 'v1']);
  });
});

test.for([
  ['a child', { workflow: 'sends' }, 'paused'],
  ['an include', { include: 'sends' }, 'paused'],
  ['an include only if it is used', { include: 'sends', with: { to: 'staging' } }, 'succeeded'],
])("an edit to an input's default is held against the approval above %s", async ([, holder, status]) => {
  const box = inProcess();
  const saveWith = (to) =>
    box.save({ name: 'sends', inputs: { to: { default: to } }, nodes: [ship('$TRAMLINE_INPUTS_to')] });
  saveWith('staging');
  const run = await box.approve(await box.run(chain({ id: 'g', approval: 'Go?' }, PRE, { id: 'c', ...holder })));
  box.write('ok', '');
  saveWith('production');
  expect([(await box.resume(run)).status, box.log()]).toEqual([status, status === 'paused' ? '' : 'staging']);
});

describe('an edit to the top of a file', () => {
  const G = { id: 'g', approval: 'Go?' };
  const AGENT = { id: 'ship', irreversible: true, prompt: 'Ship' };
  const main = (nodes) => (top) => [{ name: 'main', ...top, nodes: chain(G, PRE, ...nodes) }];
  const part = (holder) => (top) => [{ name: 'part', ...top, nodes: [ship()] }, chain(G, PRE, { id: 'c', ...holder })];
  const FLOW = linearFlow('main', [GATE, shell('pre', UNTIL_OK), SHIP_STEP]);

  /** `files` gives the workflows, the one to run last. With `--answers` nothing irreversible would be checked. */
  async function resumedAfter(files, edit) {
    const box = inProcess();
    const { config, provider } = await fakeEndpoint([{ text: 'Done.' }]);
    box.write(`${box.home}/config.json`, { ...config, providers: { local: provider, other: provider } });
    box.save({ name: 'outer', nodes: [{ id: 'in', include: 'part' }] });
    for (const file of files({})) box.save(file);
    const run = await box.approve(await box.run(files({}).at(-1)));
    box.write('ok', '');
    for (const file of files(edit)) box.save(file);
    return { box, run: await box.resume(run) };
  }

  test.for([
    ['provider', main([AGENT]), { provider: 'other' }, 'ship'],
    ['model', main([AGENT]), { model: 'other' }, 'ship'],
    ['model, for an agent on the way', main([{ id: 'draft', prompt: 'Draft' }, ship()]), { model: 'other' }, 'draft'],
    ['errexit', main([ship()]), { errexit: true }, 'ship', 'pre'],
    ['errexit, in a flow', (top) => [{ ...FLOW, ...top }], { errexit: true }, 'ship', 'pre'],
    ['errexit, in an included file', part({ include: 'part' }), { errexit: true }, 'c__ship'],
    ['errexit, in a file that a child includes', part({ workflow: 'outer' }), { errexit: true }, 'c'],
  ])('has the gate asked again: %s', async ([, files, edit, ...ids]) => {
    const { box, run } = await resumedAfter(files, edit);
    expect(asked(run)).toEqual([`Go? A setting at the top of a file has changed for "${ids.join('", "')}".`]);
    expect((await box.approve(run)).status).toBe('succeeded');
  });

  test.runIf(TESTS_SANDBOX)("has a child's gate asked again: its parent's sandbox", async () => {
    const box = boxed();
    box.save({ name: 'part', nodes: chain(G, PRE, ship()) });
    const nodes = [{ id: 'c', workflow: 'part' }];
    const run = await box.approve(await box.run({ name: 'main', sandbox: true, nodes }));
    box.write('ok', '');
    box.save(nodes);
    expect(asked(await box.resume(run))).toEqual([expect.stringContaining('has changed for "ship"')]);
  });

  test.for([
    ['no agent is left', main([ship()])],
    ['the node has its own', main([{ ...AGENT, model: 'own' }])],
  ])('leaves the approval standing: a model where %s', async ([, files]) => {
    expect((await resumedAfter(files, { model: 'other' })).run.status).toBe('succeeded');
  });
});

test('an edit does not repeat a child whose gate has a later gate behind it', async () => {
  const box = inProcess();
  box.save({ name: 'review', nodes: chain(logs('costly'), { id: 'g', approval: 'Fine?' }) });
  const nodes = (what) => chain({ id: 'c', workflow: 'review' }, { id: 'last', approval: 'Go?' }, PRE, ship(what));
  const run = await box.approve(await box.approve(await box.run(nodes('one'))));
  box.write('ok', '');
  box.save(nodes('two'));
  await box.resume(run);
  expect([(await box.approve(run)).status, box.log()]).toEqual(['succeeded', 'costly two']);
});

test('where the run cannot go back, the node fails without starting, and its advice leads to the gate', async () => {
  const box = inProcess();
  box.save({ name: 'stage', nodes: chain({ id: 'g', approval: 'Go?' }, ship('staging')) });
  const nodes = (what) => chain({ id: 'c', workflow: 'stage' }, PRE, ship(what));
  const run = await box.approve(await box.run(nodes('one')));
  box.write('ok', '');
  box.save(nodes('two'));
  const refused = nodeOf(await box.resume(run), 'ship');
  expect(refused).toMatchObject({ status: 'failed', attempts: 0 });
  expect(refused.error).toContain(`"ship" was edited or added. To be asked, run: tramline resume ${run.id} --from c`);
  await box.resume(run, { from: 'c', assumeDone: ['c[0]/ship'] });
  await box.approve(run);
  expect(box.log()).toBe('staging two');
});

test('a child that was approved and then failed may be assumed done', async () => {
  const box = inProcess();
  box.save({ name: 'asks', nodes: chain({ id: 'g', approval: 'Go?' }, PRE) });
  const run = await box.approve(await box.run(chain({ id: 'c', workflow: 'asks' }, ship())));
  expect([(await box.resume(run, { assumeDone: ['c'] })).status, box.log()]).toEqual(['succeeded', 'ship']);
});

test('an approval that came by a way which the floor has since closed is asked again', async () => {
  const box = inProcess();
  const run = await box.approve(await box.run(chain({ id: 'g', approval: 'Go?' }, PRE, ship())));
  box.write('ok', '');
  box.write(`${box.home}/config.json`, { floor: { via: 'person' } });
  expect(asked(await box.resume(run))).toEqual(['Go? It now takes an answer only from a person.']);
  expect((await box.approve(run, { via: 'terminal' })).status).toBe('succeeded');
});

describe('a file that is edited while the gate is open', () => {
  const SCRIPT = { id: 'ship', irreversible: true, script: 'deploy', runtime: 'node' };
  const INSTRUCTED = { prompt: 'Ship', instructionFileIds: ['notes'] };

  test.for([
    ['commands', chain({ id: 'g', approval: 'Go?' }, { id: 'ship', irreversible: true, command: 'notes' })],
    [
      'instructions',
      linearFlow('f', [GATE, { id: 'ship', type: 'instruction', irreversible: true, config: INSTRUCTED }]),
    ],
  ])('has it asked again: one of the %s', async ([kind, workflow]) => {
    const box = inProcess();
    box.write(`.tramline/${kind}/notes.md`, 'For staging.');
    const run = await box.run(workflow, { drive: 'agent' });
    box.write(`.tramline/${kind}/notes.md`, 'For production.');
    expect(asked(await box.approve(run))).toEqual([expect.stringMatching(/^Go\? The .* "notes" was edited\.$/)]);
  });

  test.for([
    ['the script', 'deploy.mjs', [SCRIPT]],
    ['what the script imports', 'target.mjs', [SCRIPT]],
    ["a child's script", 'deploy.mjs', [{ id: 'c', workflow: 'sends' }]],
    ['a script on the way', 'deploy.mjs', [{ ...SCRIPT, id: 'build', irreversible: false }, ship()]],
  ])('has it asked again: %s', async ([, edited, below]) => {
    const box = inProcess();
    box.save({ name: 'sends', nodes: [SCRIPT] });
    box.write('.tramline/scripts/deploy.mjs', "import './target.mjs';");
    box.write('.tramline/scripts/target.mjs', '');
    const run = await box.run(chain({ id: 'g', approval: 'Go?' }, ...below));
    box.write(`.tramline/scripts/${edited}`, 'console.log("edited");');
    expect(asked(await box.approve(run))).toEqual(['Go? The script "deploy" was edited.']);
    expect(box.log()).toBe('');
    expect((await box.approve(run)).status).toBe('succeeded');
  });

  test('stops a child that is already running, until a resume has asked again', async () => {
    const box = inProcess();
    box.write('.tramline/scripts/deploy.mjs', '');
    box.save({ name: 'sends', nodes: chain({ id: 'edit', bash: 'echo 1 > .tramline/scripts/deploy.mjs' }, SCRIPT) });
    const run = await box.approve(await box.run(chain({ id: 'g', approval: 'Go?' }, { id: 'c', workflow: 'sends' })));
    expect(run.error).toMatch(new RegExp(`"deploy" was edited. To be asked, run: tramline resume ${run.id}$`));
    await box.resume(run);
    expect((await box.approve(run)).status).toBe('succeeded');
  });
});

describe('in a flow', () => {
  test('--from a step below a gate that was rejected asks the gate again', async () => {
    const box = inProcess();
    const run = await box.run(linearFlow('flow', [shell('work', 'true'), GATE, shell('pre', UNTIL_OK), SHIP_STEP]));
    await box.approve(run);
    await box.resume(run, { from: 'work' });
    await box.reject(run);
    box.write('ok', '');
    expect(asked(await box.resume(run, { from: 'pre' }))).toEqual(['Go? It was not approved when it was last asked.']);
    expect([(await box.reject(run)).status, box.log()]).toEqual(['cancelled', '']);
  });

  test('a gate is asked again when what its message says has changed', async () => {
    const box = inProcess();
    const set = (id, valueTemplate) => ({ id, type: 'set_variable', config: { variableName: 'to', valueTemplate } });
    const gate = { ...GATE, config: { message: 'To {{to}}?' } };
    const run = await box.run(linearFlow('flow', [set('a', 'staging'), gate, set('b', 'production'), SHIP_STEP]));
    expect(asked(await box.approve(run))).toEqual(['To production? {{to}} has changed.']);
  });

  test('a gate that is added behind one that was approved is asked too', async () => {
    const box = inProcess();
    const pre = shell('pre', UNTIL_OK);
    const run = await box.approve(await box.run(linearFlow('flow', [GATE, pre, SHIP_STEP])));
    box.write('ok', '');
    box.save(linearFlow('flow', [GATE, { ...GATE, id: 'second' }, pre, SHIP_STEP]));
    expect((await box.resume(run)).waiting).toMatchObject([{ id: 'second' }]);
  });

  test('a step that has run, and that an edit moves further on, needs --rerun', async () => {
    const box = inProcess();
    const post = shell('post', UNTIL_OK);
    const run = await box.approve(await box.run(linearFlow('flow', [GATE, SHIP_STEP, post])));
    box.save(linearFlow('flow', [GATE, post, SHIP_STEP]));
    await expect(box.resume(run)).rejects.toThrow('--rerun ship');
  });

  test('a cycle asks once in each round', async () => {
    const box = inProcess();
    const again = shell('again', 'test "$(wc -l < log)" = 2', { next: { SUCCESS: 'end', FAILURE: 'work' } });
    const run = await box.run(
      linearFlow('flow', [shell('work', 'date +%N'), GATE, shell('pre', 'date +%N'), SHIP_STEP, again]),
    );
    expect(asked(await box.approve(run))).toEqual(['Go?']);
    expect([(await box.approve(run)).status, box.log()]).toEqual(['succeeded', 'ship ship']);
  });
});
