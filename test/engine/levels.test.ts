import { describe, expect, test } from 'vitest';
import { inProcess, logs, UNTIL_OK } from '../support/in-process.ts';
import { linearFlow, nodeOf, statusesOf } from '../support/sandbox.ts';

const archon = (nodes) => ({ name: 'w', description: 'w', dialect: 'archon', nodes });
const rounds = (id, nodes, until_bash, depends_on = []) => ({
  id,
  depends_on,
  loop_group: { max_iterations: 2, until_bash, nodes },
});

describe('$LOOP_PREV', () => {
  /** Notes what it read, and gives the number of its own visit. */
  const counts = { id: 'x', env: { P: '$LOOP_PREV.x.output' }, bash: 'echo "[$P]" >> log; grep -c . log' };
  const EVEN = 'test $((TRAMLINE_NODE_x_OUTPUT % 2)) = 0';

  test('is empty each time an inner group starts, and an outer reader sees the outer round', async () => {
    const box = inProcess();
    const reader = { id: 'r', depends_on: ['inner'], env: { P: '$LOOP_PREV.inner__x.output' }, bash: 'echo "$P"' };
    const outer = rounds('outer', [rounds('inner', [counts], EVEN), reader], 'test -n "$TRAMLINE_NODE_r_OUTPUT"');
    expect([(await box.run([outer])).output, box.log()]).toEqual(['2', '[] [1] [] [3]']);
  });

  test('is empty again after exhaustion, --from, and a converge round', async () => {
    const box = inProcess();
    const exhausted = await box.run([rounds('g', [counts], UNTIL_OK)]);
    box.write('ok', '');
    await box.resume(await box.resume(exhausted), { from: 'g' });
    expect(box.log()).toBe('[] [1] [] []');
    const gate = { id: 'gate', depends_on: ['g'], bash: 'test $converge.round = 2' };
    await box.run({ name: 'c', converge: { gate: 'gate' }, nodes: [rounds('g', [counts], EVEN), gate] });
    expect(box.log()).toBe('[] [1] [] [] [] [5] [] [7]');
  });

  test('is not changed by rework within a round, whose approval answers to its own id', async () => {
    const box = inProcess();
    const ask = { id: 'ask', depends_on: ['x'], approval: { message: 'Go?', on_reject: { rerun: 'x' } } };
    let run = await box.run([rounds('g', [counts, ask], 'false')]);
    run = await box.approve(await box.reject(run), { node: 'ask' });
    await box.reject(run);
    expect(box.log()).toBe('[] [] [2] [2]');
  });
});

test("an included file's failures are rescued as its own dialect says", async () => {
  const box = inProcess();
  const nodes = [logs('a', [], 'false'), logs('b', ['a'], '', { trigger_rule: 'all_done' })];
  box.save({ name: 'lenient', dialect: 'keelson', nodes });
  box.save({ name: 'strict', nodes });
  expect((await box.run([{ id: 'i', include: 'lenient' }])).status).toBe('succeeded');
  expect((await box.run({ name: 'k', dialect: 'keelson', nodes: [{ id: 'i', include: 'strict' }] })).status).toBe(
    'failed',
  );
});

test('a branch that an included node cancels takes the dependants of the include with it', async () => {
  const box = inProcess();
  box.save({ name: 'guard', nodes: [{ id: 'no', cancel: { reason: 'Not now', scope: 'branch' } }, logs('side')] });
  box.save({ name: 'outer', nodes: [{ id: 'inner', include: 'guard' }] });
  const run = await box.run([{ id: 'i', include: 'outer' }, logs('below', ['i'], '', { trigger_rule: 'all_done' })]);
  expect([run.status, nodeOf(run, 'below').status, box.log()]).toEqual(['succeeded', 'skipped', 'side']);
});

test('a child warns of the keys that only a run of its own honours', async () => {
  const box = inProcess();
  box.save({ name: 'kid', worktree: { enabled: true }, snapshot: 'key', nodes: [logs('a')] });
  const handle = await box.open().runs.start(box.save([{ id: 'c', workflow: 'kid' }]));
  await handle.settled();
  expect(handle.warnings.map(({ message }) => message.split('"')[1]).sort()).toEqual(['snapshot', 'worktree']);
});

test('set_variable keeps as text a number that parsing would destroy', async () => {
  const set = (id, valueTemplate) => ({ id, type: 'set_variable', config: { variableName: id, valueTemplate } });
  const steps = [set('a', '12e4567'), set('b', '12345678901234567890'), set('c', '1.50')];
  const run = await inProcess().run(linearFlow('w', steps, '{{a}} {{b}} {{c}}'));
  expect(run.output).toBe('12e4567 12345678901234567890 1.50');
});

describe('in an Archon file', () => {
  test('a value that cannot be exported is never lost in silence', async () => {
    const script = (id, source) => ({
      id,
      depends_on: ['a'],
      runtime: 'node',
      script: source,
      with: { plan: '$a.output' },
    });
    const run = await inProcess().run(
      archon([
        { id: 'a', bash: String.raw`printf 'a\0b'` },
        { id: 'shell', depends_on: ['a'], bash: 'echo $a.output' },
        script('variable', 'console.log(process.env.INPUTS_PLAN)'),
        script('marker', 'console.log("$INPUTS.plan".length)'),
      ]),
    );
    expect(nodeOf(run, 'shell').error).toMatch(/^\$a\.output holds a NUL byte/);
    expect(nodeOf(run, 'variable').error).toContain('INPUTS_PLAN_FILE');
    expect(nodeOf(run, 'marker').output).toBe('3');
  });

  test('every input is a variable, named in the source or not', async () => {
    const box = inProcess();
    const run = await box.run(archon([{ id: 'a', bash: 'env | grep ^INPUTS | sort' }]), {
      inputs: { Target: 't', 'dry-run': 'no' },
    });
    expect(run.output).toBe('INPUTS_DRY_RUN=no\nINPUTS_TARGET=t');
  });

  test("$id.status is the output's field, and otherwise the node's status", async () => {
    const on = (id, producer, word) =>
      logs(id, [producer], '', { when: `$${producer}.status == '${word}'`, trigger_rule: 'all_done' });
    const producers = [
      { id: 'field', bash: `echo '{"status":"ok"}'` },
      { id: 'text', bash: 'echo hello' },
      { id: 'bad', bash: 'false' },
    ];
    const readers = [
      on('a', 'field', 'ok'),
      on('b', 'field', 'succeeded'),
      on('c', 'text', 'succeeded'),
      on('d', 'bad', 'failed'),
    ];
    const run = await inProcess().run(archon([...producers, ...readers]));
    expect(statusesOf(run)).toMatchObject({ a: 'succeeded', b: 'skipped', c: 'succeeded', d: 'succeeded' });
  });

  test.each([
    ['n=$a.output; echo $((n + 1))', 'failed'],
    ['n="$a.output"; m=$n; [[ $m -gt 1 ]] || echo', 'failed'],
    ['f() { local n=$a.output; echo $((${n} * 2)); }; f', 'failed'],
    ['n=$a.output; if [[ $n =~ ^[0-9]+$ ]]; then echo $((n)); fi', 'succeeded'],
    ['n=$a.output; case $n in *[!0-9]*) n=0;; esac; echo $((n))', 'succeeded'],
    ['n=$a.output; echo $((${#n} + 1))', 'succeeded'],
  ])('text that is no integer makes %j end as %s', async (bash, status) => {
    const box = inProcess();
    const run = await box.run(
      archon([
        { id: 'a', bash: `echo 'x[$(touch ran)]'` },
        { id: 'b', depends_on: ['a'], bash },
      ]),
    );
    expect([nodeOf(run, 'b').status, box.exists('ran')]).toEqual([status, false]);
  });
});
