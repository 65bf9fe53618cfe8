import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addPackage } from '../../src/app/packages.ts';
import { findPlace } from '../../src/workspace/place.ts';
import { fakeEndpoint } from '../agents/fakes.ts';
import { marksServer } from '../agents/turns.ts';
import { chain, project } from '../changes/support.ts';
import { inProcess, logs } from '../support/in-process.ts';
import { nodeOf } from '../support/sandbox.ts';
import { codes } from './support.ts';

const file = (dialect, nodes, rest = {}) => ({ name: 'main', dialect, nodes, ...rest });
const loop = (more = {}) => ({ id: 'a', loop: { prompt: 'Go', until: 'DONE', max_iterations: 3, ...more } });

async function withModel(replies) {
  const box = inProcess();
  const model = await fakeEndpoint(replies);
  box.write(join(box.home, 'config.json'), {
    ...model.config,
    providers: { local: model.provider, other: model.provider },
  });
  return box;
}

describe("a loop's output", () => {
  test.each([
    ['archon', 'name\n<promise>DONE</promise>', 'name'],
    ['keelson', '<Promise>not\nyet</Promise> <b>name</b> <end> DONE </end>', '<b>name</b>'],
    ['archon', `${'x'.repeat(20_000)}<promise>DONE</promise>`, 'x'.repeat(20_000)],
    ['native', 'name <promise>DONE</promise>', 'name <promise>DONE</promise>'],
  ])('loses its tags in a peer dialect only (%s, %#)', async (dialect, a, output) => {
    const same = { id: 'b', env: { GOT: '$a.output' }, bash: `test "$GOT" = '${output}'` };
    expect((await inProcess().run(file(dialect, chain(loop(), same)), { answers: { a } })).status).toBe('succeeded');
  });

  test('does so in a loop group too', async () => {
    const nodes = [{ id: 'b', bash: 'echo "name <promise>DONE</promise>"' }];
    const group = { id: 'a', loop_group: { until: 'DONE', max_iterations: 2, nodes } };
    expect((await inProcess().run(file('archon', [group]))).output).toBe('name');
  });
});

describe('signal_completes', () => {
  const asking = loop({ interactive: true, gate_message: 'More?', signal_completes: true });
  const publish = logs('publish', ['a'], '', { irreversible: true });

  test('asks after an unfinished iteration, and not after the signal', async () => {
    const box = inProcess();
    const paused = await box.run(file('archon', [asking]), { answers: { a: ['half', 'all <promise>DONE</promise>'] } });
    expect(paused.status).toBe('paused');
    expect(await box.approve(paused)).toMatchObject({ status: 'succeeded', output: 'all' });
  });

  test('makes the loop no gate for the proof', async () => {
    expect(await codes([loop({ interactive: true }), publish])).toEqual([]);
    expect(await codes([asking, publish])).toEqual([expect.stringMatching(/^error/)]);
  });

  test("does not let an earlier round's approval stand for a gate's", async () => {
    const box = await withModel([{ text: 'half' }, { text: 'DONE' }]);
    const failing = (rest) =>
      chain(
        { id: 'ok', approval: 'Go?' },
        asking,
        logs('test', ['a'], 'test -e ok'),
        logs('publish', ['test'], rest, { irreversible: true }),
      );
    const failed = await box.approve(await box.approve(await box.run(failing('true'))));
    box.save(failing(': edited'));
    box.write('ok', '');
    expect((await box.resume(failed)).waiting.map(({ node }) => node)).toEqual(['ok']);
    expect(box.log()).not.toContain('publish');
  });
});

describe('mutates_checkout: false', () => {
  const reader = (bash, id = 'a') => ({ id, bash, mutates_checkout: false });

  test('fails a node that changes files, names them, and lets it be resumed', async () => {
    const box = project();
    box.write('mine.txt', 'not committed');
    const failed = await box.run([reader('test -e "$OUT/ok" || { echo two > a.txt; touch new.txt; }')]);
    expect(nodeOf(failed, 'a').error).toContain('changed while it ran: a.txt, new.txt.');
    box.write('../ok', '');
    expect((await box.resume(failed)).status).toBe('succeeded');
  });

  test("covers a group's members, and does not blame a node for a writer beside it", async () => {
    const box = project();
    const nodes = [{ id: 'b', bash: 'touch b.txt' }];
    const group = { id: 'a', mutates_checkout: false, loop_group: { until_bash: 'true', max_iterations: 1, nodes } };
    expect((await box.run([group])).error).toContain('b.txt');
    const waits = (path) => `until test -e ${path}; do sleep 0.02; done`;
    const writer = { id: 'w', bash: `${waits('"$OUT/go"')}; touch w.txt` };
    const run = await box.run([reader(`touch "$OUT/go"; ${waits('w.txt')}`), writer]);
    expect(run.status).toBe('succeeded');
    expect(JSON.stringify(await box.events(run))).toContain('w ran at the same time');
  });

  test('checks nothing outside a repository', async () => {
    expect((await inProcess().run([reader('touch a.txt')])).status).toBe('succeeded');
  });
});

test('a process of a keelson file is told how its ancestors ended, by whatever way it asks', async () => {
  const box = await withModel([{ text: 'Done.' }]);
  const bash = `for id in ask_it bad off; do for key in STATE PROVIDER MODEL; do
    name=KEELSON_NODE_$\{id}_$key; printf '%s,' "$\{!name}"; done; done; echo "$KEELSON_NODE_bad_ERROR"`;
  const run = await box.run(
    file('keelson', [
      { id: 'ask-it', prompt: 'Go' },
      { id: 'bad', bash: 'exit 3' },
      logs('off', ['bad']),
      { id: 'z', depends_on: ['ask-it', 'bad', 'off'], trigger_rule: 'all_done', bash },
    ]),
  );
  expect(nodeOf(run, 'z').output).toBe(`completed,local,served,failed,,,skipped,,,${nodeOf(run, 'bad').error}`);
});

describe("a turn's tool calls", () => {
  const call = (command) => ({ tool: 'Bash', input: { command } });
  const errorOf = async (keys, replies) => {
    const box = await withModel([...replies, { text: 'Done.' }]);
    box.write('mcp.json', { marks: marksServer(box) });
    return nodeOf(await box.run([{ id: 'a', prompt: 'Go', ...keys }]), 'a').error ?? null;
  };

  test('must include a success of each tool in require_tool_call', async () => {
    const keys = { require_tool_call: ['Bash'] };
    expect(await errorOf(keys, [call('false')])).toContain('no successful call of Bash');
    expect(await errorOf(keys, [call('false'), call('true')])).toBe(null);
    expect(await errorOf({ require_tool_call: ['mark'], mcp: 'mcp.json' }, [])).toContain('call of mark');
  });

  test('count across a retry that goes on, and are not asked of a reply that mends its form', async () => {
    const keys = { require_tool_call: ['Bash'], retry: { delay_ms: 0 } };
    expect(await errorOf(keys, [call('true'), { text: 'Ha', end: 'early' }])).toBe(null);
    const mended = [call('true'), { text: 'Prose.' }, { text: '{}' }];
    expect(await errorOf({ ...keys, output_schema: { type: 'object' } }, mended)).toBe(null);
  });

  test('cannot be required of a tool that the node lacks', async () => {
    const box = await withModel([{ text: 'Done.' }]);
    const nodes = [{ id: 'a', prompt: 'Go', require_tool_call: ['canvas_publish'] }];
    await expect(box.run(nodes)).rejects.toMatchObject({ diagnostics: [{ code: 'limit-unenforceable' }] });
    expect((await box.run(file('keelson', nodes))).status).toBe('succeeded');
  });

  test('must all succeed under fail_on_tool_error', async () => {
    const keys = { fail_on_tool_error: true };
    expect(await errorOf(keys, [call('false'), call('true')])).toContain('A call of Bash failed');
    expect(await errorOf(keys, [call('true')])).toBe(null);
  });
});

test('provider_required refuses a run in which the provider is replaced', async () => {
  const box = await withModel([{ text: 'Done.' }]);
  const workflow = file('keelson', [{ id: 'a', prompt: 'Go' }], { provider: 'local', provider_required: true });
  expect((await box.run(workflow)).status).toBe('succeeded');
  await expect(box.run(workflow, { provider: 'other' })).rejects.toMatchObject({
    diagnostics: [{ code: 'provider-required' }],
  });
});

test("a clone of Archon's repository supplies its default commands and workflows", async () => {
  const box = inProcess();
  box.write('../clone/package.json', { name: 'any', version: '1.2.3' });
  box.write('../clone/scripts/release.ts', '');
  box.write('../clone/.archon/workflows/own.yaml', { name: 'own', nodes: [logs('a')] });
  box.write('../clone/.archon/commands/defaults/archon-greet.md', 'Greet $USER_MESSAGE');
  const nodes = [{ id: 'a', bash: 'echo $USER_MESSAGE' }];
  box.write('../clone/.archon/workflows/defaults/archon-echo.yaml', { name: 'archon-echo', nodes });
  const workflow = file('archon', chain({ id: 'a', command: 'archon-greet' }, { id: 'b', include: 'archon-echo' }));
  const start = () => box.run(workflow, { answers: { '*': 'Hi' }, arguments: 'you' });
  const { diagnostics } = await start().catch((error) => error);
  expect(diagnostics.filter(({ message }) => message.includes('tramline package add'))).toHaveLength(2);

  const added = await addPackage(findPlace(box.dir, box.env), '../clone');
  expect(added).toMatchObject({ name: 'archon', version: '1.2.3', workflows: ['archon-echo'], diagnostics: [] });
  expect(box.exists(join(box.home, 'packages/archon/scripts'))).toBe(false);
  expect((await start()).output).toBe('you');
});
