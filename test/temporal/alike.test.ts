// Each case runs here and on the cluster, and the two records and feeds must say the same.
import { expect, test } from 'vitest';
import { linearFlow, nodeOf, TRICKY } from '../support/sandbox.ts';
import { cluster } from './cluster.ts';

const pick = (object, keys) => Object.fromEntries(keys.split(' ').map((key) => [key, object[key]]));

function gist(whole) {
  const record = JSON.parse(JSON.stringify(whole, (key, value) => (key === 'durationMs' ? 0 : value)));
  const keys = 'id kind visit status output stderr error reason attempts turns iterations provider next children';
  return {
    ...pick(record, 'workflow shape status error output definitionHash inputs arguments outline usage'),
    waiting: record.waiting.map((gate) => [gate.node, gate.message, gate.ticket.replace(record.id.slice(0, 6), '')]),
    nodes: record.nodes.map((node) => pick(node, keys)),
  };
}

/** The types of each node's events, in order. Nodes that run side by side may interleave differently. */
function story(stdout) {
  const told = {};
  for (const { type, scope, node = '' } of stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line)))
    if (type !== 'node.output') told[scope + node] = [...(told[scope + node] ?? []), type];
  return told;
}

/** `steps` are commands with their exit codes. After the first, RUN stands for the run's id. */
async function alike(box, ...steps) {
  const side = async (on) => {
    const records = [];
    for (const [code, ...args] of steps)
      records.push(await on(() => box.json(code, ...args.map((arg) => (arg === 'RUN' ? records[0].id : arg)))));
    const { stdout } = await on(() => box.cli('logs', records[0].id, '--json'));
    return { records, gists: records.map(gist), story: story(stdout) };
  };
  const [local, remote] = await Promise.all([side(box.locally), side((start) => start())]);
  expect(remote.records[0].artifactsDir).toContain(box.shared);
  expect(local.records[0].artifactsDir).toContain(box.home);
  expect(remote.gists).toEqual(local.gists);
  expect(remote.story).toEqual(local.story);
  return remote.records.at(-1);
}

const double = {
  name: 'double',
  inputs: { n: { type: 'number' } },
  nodes: [{ id: 'twice', bash: 'echo $(( $TRAMLINE_INPUTS_n * 2 ))' }],
};

test('graphs end alike', async () => {
  const box = cluster();
  box.save(double);
  box.write('.tramline/commands/greet.md', 'Greet $first.output');
  box.write('.tramline/scripts/kept.js', 'console.log("from the checkout")');
  box.write('data.txt', 'committed');
  box.publish();
  box.write(`${box.home}/scripts/outside.js`, 'console.log(require("../lib/words.js"))');
  box.write(`${box.home}/lib/words.js`, 'module.exports = "from the home"');
  await box.worker('a');

  const wide = box.save({
    name: 'wide',
    nodes: [
      { id: 'inner', bash: 'git init -q inner 2>/dev/null' },
      { id: 'first', bash: 'cat data.txt' },
      { id: 'echo', bash: 'printf %s "$ARGUMENTS"' },
      { id: 'big', bash: 'yes 0123456789 | head -c 3000000' },
      { id: 'size', depends_on: ['big'], bash: 'wc -c < "$TRAMLINE_NODE_big_OUTPUT_FILE"' },
      { id: 'never', depends_on: ['big'], when: "$big.output == 'x'", bash: 'false' },
      { id: 'greet', depends_on: ['first'], command: 'greet' },
      { id: 'kept', script: 'kept', runtime: 'node' },
      { id: 'outside', script: 'outside', runtime: 'node' },
      { id: 'list', bash: 'echo [1,2,3]', output_schema: { type: 'array' } },
      { id: 'each', depends_on: ['list'], workflow: 'double', fan_out: { items: '$list.output', as: 'n' } },
      { id: 'again', depends_on: ['each'], loop: { prompt: 'Go on', until: 'DONE', max_iterations: 4 } },
      // The first checkpoint to meet the inner repository gets a notice, so nothing may race it.
    ].map((node) => (node.id === 'inner' ? node : { depends_on: ['inner'], ...node })),
  });
  const answers = box.answers({ greet: 'hello', again: ['no', 'not yet', 'DONE'] });
  const record = await alike(box, [0, 'run', wide, '--arguments', TRICKY, ...answers]);
  const outputs = Object.fromEntries(record.nodes.map((node) => [node.id, node.output]));
  expect(outputs).toMatchObject({ echo: TRICKY, size: '3000000', kept: 'from the checkout', outside: 'from the home' });
  expect(nodeOf(record, 'greet').prompt).toBe('Greet committed');
  expect(nodeOf(record, 'again').iterations).toBe(3);
});

test('failures, resumes, budgets and gates in children end alike', async () => {
  const box = cluster();
  await box.worker('a');
  const flaky = 'test -e "$ARTIFACTS_DIR/tried" || { touch "$ARTIFACTS_DIR/tried"; echo no >&2; exit 3; }';
  box.save({
    name: 'inner',
    nodes: [
      { id: 'ask', approval: 'Go?' },
      { id: 'send', depends_on: ['ask'], irreversible: true, bash: flaky },
    ],
  });
  const outer = box.save({
    name: 'outer',
    nodes: [
      { id: 'call', workflow: 'inner' },
      { id: 'last', depends_on: ['call'], bash: 'echo done' },
    ],
  });
  await alike(box, [3, 'run', outer], [1, 'approve', 'RUN'], [0, 'resume', 'RUN', '--rerun', 'send']);
  const rejected = await alike(box, [3, 'run', outer], [1, 'reject', 'RUN', '--message', 'not today']);
  expect((await box.cli('explain', rejected.id)).stdout).toContain('not today');

  box.save({ name: 'talk', nodes: [{ id: 'say', loop: { prompt: 'Talk', until: 'DONE', max_iterations: 9 } }] });
  const thrifty = box.save({ name: 'thrifty', max_agent_turns: 2, nodes: [{ id: 'call', workflow: 'talk' }] });
  const stopped = await box.json(1, 'run', thrifty, ...box.answers({ '*': 'more' }));
  expect(stopped.error).toContain('max_agent_turns of 2');
  expect((await box.events(stopped.id)).filter(({ type }) => type === 'turn.started')).toHaveLength(2);
});

test('flows end alike', async () => {
  const box = cluster();
  await box.worker('a');
  box.save(
    linearFlow('one', [
      { id: 'do', type: 'shell', config: { command: 'echo {{input.title}} | tee -a "$ARTIFACTS_DIR/done"' } },
    ]),
  );
  const flow = box.save(
    linearFlow(
      'many',
      [
        { id: 'plan', type: 'instruction', config: { prompt: 'Plan' } },
        { id: 'tasks', type: 'create_task_list', config: { source: '{{steps.plan.output}}' } },
        { id: 'ok', type: 'gate', config: { message: 'Go?' } },
        {
          id: 'all',
          type: 'execute_task_list',
          config: { workflowId: 'one', inputMapping: { title: '{{currentTask.title}}' } },
        },
        { id: 'show', type: 'shell', config: { command: 'cat "$ARTIFACTS_DIR/done"' } },
      ],
      '{{steps.show.output.stdout}}',
    ),
  );
  const answers = box.answers({ plan: { status: 'success', output: [{ title: 'x' }, { title: 'y' }], summary: 's' } });
  const record = await alike(box, [3, 'run', flow, ...answers], [0, 'approve', 'RUN']);
  expect(record.output).toBe('x\ny\n');
});
