import { describe, expect, test } from 'vitest';
import { hasSignal } from '../../src/expression/signal.ts';
import { findJson } from '../../src/runtime/performers/find-json.ts';
import { inProcess, UNTIL_OK } from '../support/in-process.ts';
import { nodeOf, statusesOf } from '../support/sandbox.ts';

const prompts = async (box, run) => (await box.events(run, 'turn.prompted')).map((event) => event.prompt);

test.each([
  ['<promise>DONE</promise>', true],
  ['so: <status> DONE </status>.', true],
  ['first\r\n  DONE\r\nlast', true],
  ['Not DONE', false],
  ['UNDONE', false],
  ['<a>DONE</b>', false],
  ['<promise>not DONE</promise>', false],
])('the signal in %j counts: %s', (reply, counts) => expect(hasSignal(reply, 'DONE')).toBe(counts));

test.each([
  ['Here [see 1] it is: {"a": "}"} okay', { a: '}' }],
  ['{"draft": 1}\n```json\n{"final": 1}\n```\n{"aside": 1}', { final: 1 }],
  ['if (x) { it said {"a": [1]}', { a: [1] }],
])('the JSON in %j', (reply, data) => expect(findJson(reply)[0]).toEqual(data));

describe('a prompt', () => {
  const output_schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };

  test('is shown its errors and asked again, twice at most', async () => {
    const box = inProcess();
    const nodes = [{ id: 'a', prompt: 'Count', output_schema }];
    const good = await box.run(nodes, { answers: { a: ['none', { n: 'x' }, 'It is { "n": 2 }.'] } });
    expect([good.output, nodeOf(good, 'a').turns]).toEqual(['{"n":2}', 3]);
    expect(nodeOf(good, 'a').prompt).toMatch(/#\/n.*Expected "number"/);
    const late = await box.run(nodes, { answers: { a: ['no', 'no', 'no', { n: 2 }] } });
    expect([late.status, nodeOf(late, 'a').turns]).toEqual(['failed', 3]);
  });

  test('is shaped by output_format and checked by output_schema', async () => {
    const run = await inProcess().run(
      [{ id: 'a', prompt: 'Count', output_schema, output_format: { type: 'object', required: ['shape'] } }],
      { answers: { a: { n: 1 } } },
    );
    expect(run.status).toBe('succeeded');
    expect(nodeOf(run, 'a').prompt).toContain('"shape"');
  });

  test('fails on an empty reply, and on a node that the answers lack', async () => {
    const run = await inProcess().run(
      [
        { id: 'a', prompt: 'x' },
        { id: 'b', prompt: 'x' },
      ],
      { answers: { a: ' \n' } },
    );
    expect(run.nodes.map((node) => node.error)).toEqual([
      expect.stringContaining('empty'),
      expect.stringContaining('no reply for "b"'),
    ]);
  });

  test('from a command file is read when the node runs, and a bad reference there fails it', async () => {
    const box = inProcess();
    for (const name of ['late', 'bad'])
      box.write(`.tramline/commands/${name}.md`, name === 'bad' ? '$ghost.output' : 'old');
    const run = await box.run(
      [
        { id: 'edit', bash: "echo 'new $edit.output' > .tramline/commands/late.md; echo one" },
        { id: 'a', depends_on: ['edit'], command: 'late' },
        { id: 'b', command: 'bad' },
      ],
      { answers: { '*': 'fine' } },
    );
    expect(nodeOf(run, 'a').prompt.trim()).toBe('new one');
    expect(nodeOf(run, 'b').error).toContain('ghost');
  });
});

describe('a loop', () => {
  const loop = (more) => [
    { id: 'l', loop: { prompt: '[$LOOP_PREV_OUTPUT|$LOOP_USER_INPUT]', max_iterations: 4, ...more } },
  ];

  test('reads its previous reply, and ends when until_bash passes', async () => {
    const box = inProcess();
    const run = await box.run(loop({ until_bash: 'test "$LOOP_PREV_OUTPUT" = two' }), {
      answers: { l: ['one', 'two', 'three'] },
    });
    expect([run.output, await prompts(box, run)]).toEqual(['two', ['[|]', '[one|]']]);
  });

  test('fails at once if until_bash cannot run', async () => {
    const run = await inProcess().run(loop({ until_bash: 'no-such-program' }), { answers: { l: 'x' } });
    expect(nodeOf(run, 'l')).toMatchObject({ status: 'failed', turns: 1, error: expect.stringContaining('127') });
  });

  test('that is interactive takes text once, and finishes on a bare approval after its signal', async () => {
    const box = inProcess();
    let run = await box.run(loop({ until: 'DONE', interactive: true, gate_message: 'More?' }), {
      answers: { l: ['a', 'b', 'DONE'] },
    });
    for (const message of ['shorter', undefined, 'again']) {
      run = await box.approve(run, { message });
      expect(run.status).toBe('paused');
    }
    expect((await box.approve(run)).status).toBe('succeeded');
    expect(await prompts(box, run)).toEqual(['[|]', '[a|shorter]', '[b|]', '[DONE|again]']);
  });

  test('resumes at the iteration that failed, or from the first once exhausted', async () => {
    const box = inProcess();
    const broken = await box.run(loop({ until: 'DONE' }), { answers: { l: ['a', 'b', '', 'DONE'] } });
    expect(nodeOf(await box.resume(broken), 'l')).toMatchObject({ status: 'succeeded', iterations: 3, prompt: '[b|]' });
    const spent = await box.run(loop({ until: 'DONE', max_iterations: 2 }), {
      answers: { l: ['a', 'b', 'c', 'DONE'] },
    });
    expect(spent.error).toContain('max_iterations');
    expect(nodeOf(await box.resume(spent), 'l')).toMatchObject({ status: 'succeeded', iterations: 2 });
  });
});

test('max_agent_turns covers children, and stops the run until the file raises it', async () => {
  const box = inProcess();
  box.save({ name: 'kid', nodes: [{ id: 'k', prompt: 'x' }] });
  const main = (max_agent_turns) => ({
    name: 'main',
    max_agent_turns,
    nodes: [{ id: 'each', workflow: 'kid', fan_out: { items: [1, 2, 3], max_parallel: 1, join: 'all_done' } }],
  });
  const stopped = await box.run(main(2), { answers: { k: ['a', 'b', 'c', 'd'] } });
  expect([stopped.status, stopped.error]).toEqual(['failed', expect.stringContaining('max_agent_turns')]);
  expect((await box.resume(stopped)).status).toBe('failed');
  box.save(main(3));
  expect((await box.resume(stopped)).output).toBe('["a","b","c"]');
});

test('scripted answers keep their place through an approval and a resume, and skip what is irreversible', async () => {
  const box = inProcess();
  const ask = (id, before) => ({ id, depends_on: [before], prompt: 'x' });
  const paused = await box.run(
    [
      { id: 'a', prompt: 'x' },
      { id: 'g', depends_on: ['a'], approval: 'Go?' },
      ask('b', 'g'),
      { id: 'f', depends_on: ['b'], bash: UNTIL_OK },
      ask('c', 'f'),
      { id: 'send', depends_on: ['c'], irreversible: true, bash: 'touch sent' },
    ],
    { answers: { '*': ['1', '2', '3'] } },
  );
  await box.approve(paused);
  box.write('ok', '');
  const run = await box.resume(paused);
  expect(['a', 'b', 'c'].map((id) => nodeOf(run, id).output)).toEqual(['1', '2', '3']);
  expect([statusesOf(run).send, nodeOf(run, 'send').reason, box.exists('sent')]).toEqual([
    'skipped',
    expect.stringContaining('--answers'),
    false,
  ]);
});
