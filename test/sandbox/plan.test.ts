// The keys, and what `plan` makes of them.
import { expect, test } from 'vitest';
import { linearFlow } from '../support/sandbox.ts';
import { boxed, chain } from './support.ts';

const planOf = (box, workflow) => box.open().workflows.plan(box.save(workflow));
const agent = (id, more) => ({ id, prompt: 'Go.', sandbox: true, ...more });
const bash = (id, more) => ({ id, bash: 'make', ...more });
const gate = (id, more) => ({ id, approval: 'Go?', ...more });

async function problemsOf(workflow) {
  const { diagnostics } = await planOf(boxed(), workflow).catch((error) => error);
  return diagnostics.filter(({ blocksRun }) => !blocksRun).map(({ severity, code }) => `${severity} ${code}`);
}

test('the plan says of each node whether it is sandboxed, and what it may write, reach and hold', async () => {
  const box = boxed({ GH_TOKEN: 'not-to-be-shown' });
  const nodes = [
    agent('fix', { sandbox: { network: ['*.Crates.test'], write: ['~/.cargo'], read: '~/notes' } }),
    bash('publish', { sandbox: false, secrets: ['GH_TOKEN'] }),
    gate('ok'),
  ];
  const plan = await planOf(box, { name: 'main', sandbox: { network: ['api.code.test'] }, nodes });
  expect(plan.nodes.map(({ sandbox, secrets }) => [sandbox, secrets])).toEqual([
    [{ network: ['api.code.test', '*.crates.test'], write: ['~/.cargo'], read: ['~/notes'], from: 'the file' }, []],
    [null, ['GH_TOKEN']],
    [undefined, undefined],
  ]);
  const { stdout } = await box.cli('plan', 'main');
  expect(stdout).toMatch(
    /may write +the run's folders, ~\/.cargo\n.*\n +may reach +its provider, api.code.test, \*.crates.test/,
  );
  expect(stdout).toMatch(/sandbox +no\n +secrets +GH_TOKEN/);
});

test("Archon's map is honoured where it has a meaning, and the rest warns", async () => {
  const sandbox = {
    enabled: true,
    excludedCommands: ['docker'],
    network: { allowedDomains: ['api.code.test'], allowUnixSockets: ['a.sock'] },
    filesystem: { allowWrite: ['~/cache/**'], denyRead: ['.env'] },
  };
  const nodes = [agent('a', { sandbox }), agent('b', { sandbox: { enabled: false } })];
  const plan = await planOf(boxed(), { name: 'main', dialect: 'archon', nodes });
  expect(plan.nodes.map((node) => node.sandbox)).toMatchObject([
    { network: ['api.code.test'], write: ['~/cache/'] },
    null,
  ]);
  const unhonoured = plan.diagnostics.filter(({ code }) => code === 'unhonoured-key');
  expect(unhonoured.map(({ message }) => message.split('"')[1]).sort()).toEqual([
    'allowUnixSockets',
    'denyRead',
    'excludedCommands',
  ]);
});

test.each([
  [[bash('a', { sandbox: 'yes' })], 'error invalid-value'],
  [[bash('a', { sandbox: { network: ['https://api.code.test/v1'] } })], 'error invalid-value'],
  [[bash('a', { sandbox: { write: [null] } })], 'error invalid-value'],
  [[bash('a', { secrets: ['$GH_TOKEN'] })], 'error invalid-value'],
  [[bash('a', { sandbx: true })], 'error misspelt-key'],
  [{ name: 'main', sanbox: true, nodes: [bash('a')] }, 'error misspelt-key'],
  [{ ...linearFlow('main', []), sandboxx: true }, 'error misspelt-key'],
  [{ name: 'main', secrets: ['A'], nodes: [bash('a')] }, 'error foreign-key'],
  [[bash('a', { sandbox: { network: ['localhost'] } })], 'warning loopback-port'],
])('%j gives %s', async (workflow, problem) => expect(await problemsOf(workflow)).toEqual([problem]));

const step = (id, type, config) => ({ id, type, config });
const FIX = step('fix', 'instruction', { prompt: 'Go.', sandbox: true });
const round = (...nodes) => [{ id: 'g', loop_group: { nodes: chain(...nodes), until: 'DONE', max_iterations: 2 } }];

test.each([
  ['after it', chain(agent('a'), bash('boxed', { sandbox: true }), bash('b')), ['b']],
  ['beside it', [agent('a'), bash('b')], ['b']],
  ['before it', chain(bash('b'), agent('a')), []],
  ['behind a gate', [...chain(agent('a'), gate('ok')), bash('b', { depends_on: ['a', 'ok'] })], []],
  ['behind a gate that came first', chain(gate('ok'), agent('a'), bash('b')), ['b']],
  ['after one that only reads', chain(agent('a', { allowed_tools: ['Read'] }), bash('b')), []],
  [
    'after one whose changes are kept aside',
    chain(agent('a', { worktree: { merge: false } }), bash('b'), { id: 'k', apply: { from: 'a' } }, bash('c')),
    ['c'],
  ],
  ['in the next round', round(bash('b'), agent('a')), ['g__b']],
  ['in the next round, behind a gate', round(bash('b'), agent('a'), gate('ok')), []],
  ['in a child', chain(agent('a'), { id: 'c', workflow: 'builds' }), ['c']],
  ['after a child', chain({ id: 'c', workflow: 'fixes' }, bash('b')), ['b']],
  [
    'in a flow',
    linearFlow('main', [
      FIX,
      step('b', 'shell', { command: 'make' }),
      step('ok', 'gate', { message: 'Go?' }),
      step('c', 'shell', { command: 'make' }),
    ]),
    ['b'],
  ],
])('an unsandboxed node %s', async (_where, workflow, exposed) => {
  const box = boxed();
  box.save({ name: 'builds', nodes: [bash('inner')] });
  box.save(linearFlow('fixes', [FIX]));
  const warnings = (await planOf(box, workflow)).diagnostics.filter(({ code }) => code === 'unsandboxed-after-agent');
  expect(warnings.map(({ message }) => message.split('"')[1])).toEqual(exposed);
});
