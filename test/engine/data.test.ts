import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf, statusesOf, TRICKY } from '../support/sandbox.ts';

const says = (id, data, more = {}) => ({
  id,
  bash: `cat <<'END'\n${typeof data === 'string' ? data : JSON.stringify(data)}\nEND`,
  ...more,
});
const ANY = { answers: { '*': 'fine' } };
const megabytes = (n) => `head -c ${n}000000 /dev/zero | tr '\\0' x`;

describe('text', () => {
  test.each([
    ['$a.output.slug.md', 'notes.md'],
    ['$a.output.list', '[1,{"k":"v"}]'],
    ['$a.output.list.1.k', 'v'],
    ['$a.output.marker', '$a.output.slug'],
    ['[$off.output.x.y] [$bad.output]', '[] []'],
    ['$plain.output.txt', 'word.txt'],
    ['\\$a.output $UNKNOWN', '$a.output $UNKNOWN'],
  ])('%s', async (prompt, rendered) => {
    const run = await inProcess().run(
      [
        says('a', { slug: 'notes', list: [1, { k: 'v' }], marker: '$a.output.slug' }),
        says('plain', 'word'),
        { id: 'off', depends_on: ['a'], when: "$a.output == ''", bash: 'true' },
        { id: 'bad', bash: 'echo partial; exit 1' },
        { id: 'p', depends_on: ['a', 'plain', 'off', 'bad'], trigger_rule: 'all_done', prompt },
      ],
      ANY,
    );
    expect(nodeOf(run, 'p').prompt).toBe(rendered);
  });

  test.each([
    ['$a.output.pr-number-fix $a.output.pr-fix', '7-fix open-fix'],
    ['$a.output.by-team.on-call.md', 'ana.md'],
    ['$inputs.base-branch.txt $inputs.base-line', 'main.txt x-line'],
    ['$a.output.имя, $a.output.prです', 'Аня, openです'],
    ['$test:unit.output $my node.output.k $a.b.output $test:other.output', 'green v dotted $test:other.output'],
  ])('names that are not plain words: %s', async (prompt, rendered) => {
    const producers = [
      says('a', `\ufeff${JSON.stringify({ pr: 'open', 'pr-number': 7, 'by-team': { 'on-call': 'ana' }, имя: 'Аня' })}`),
      says('test:unit', 'green'),
      says('my node', { k: 'v' }),
      says('a.b', 'dotted'),
    ];
    const when = "$a.b.output == 'dotted' && $a.output.pr-number > .5";
    const run = await inProcess().run(
      [...producers, { id: 'p', depends_on: producers.map(({ id }) => id), when, prompt }],
      {
        ...ANY,
        inputs: { base: 'x', 'base-branch': 'main' },
      },
    );
    expect(nodeOf(run, 'p').prompt).toBe(rendered);
  });

  test('an integer keeps all its digits, in a field and through a schema', async () => {
    const json =
      '{"in":{"ids":[1234567890123456789,1234567890123456788]},"f":0.30000000000000004,"s":"1234567890123456789"}';
    const output_schema = {
      type: 'object',
      properties: { in: { properties: { ids: { items: { type: 'integer' } } } } },
    };
    const when = '$shell.output.in.ids.1 == 1234567890123456788';
    const prompt = '$agent.output.in.ids.0 $shell.output.in $shell.output.f';
    const run = await inProcess().run(
      [
        says('shell', json.replaceAll(':', ': '), { output_schema }),
        { id: 'agent', prompt: 'Find', output_schema },
        { id: 'p', depends_on: ['shell', 'agent'], when, prompt },
      ],
      { answers: { '*': `The 5" one is ${json}.` } },
    );
    expect([nodeOf(run, 'shell').output, nodeOf(run, 'agent').output]).toEqual([json, json]);
    expect(nodeOf(run, 'p').prompt).toBe(
      '1234567890123456789 {"ids":[1234567890123456789,1234567890123456788]} 0.30000000000000004',
    );
  });

  test('a field that an output lacks fails its reader, in a when too, unless the schema makes it optional', async () => {
    const output_schema = { type: 'object', properties: { maybe: { type: 'string' } } };
    const run = await inProcess().run(
      [
        says('source', { k: 1 }),
        says('typed', {}, { output_schema }),
        { id: 'text', depends_on: ['source'], prompt: '$source.output.constructor' },
        { id: 'cond', depends_on: ['source'], when: "$source.output.nope == 'x'", bash: 'true' },
        { id: 'optional', depends_on: ['typed'], prompt: '[$typed.output.maybe]' },
      ],
      ANY,
    );
    expect(nodeOf(run, 'text').error).toMatch(/"text".*"source".*"constructor"/);
    expect(nodeOf(run, 'cond').error).toMatch(/"cond".*"source".*"nope"/);
    expect(nodeOf(run, 'optional').prompt).toBe('[]');
  });

  test('when trims for equality, orders only numbers, and reads a stored value', async () => {
    const cases = {
      "$a.output.pad == 'x'": true,
      '$a.output.pad > 1': false,
      '$a.output.pad <= 1': false,
      '$a.output.none < 1': false,
      "$a.output.n >= '2.50'": true,
    };
    const run = await inProcess().run([
      says('a', { pad: ' x\n', none: '', n: 2.5, bulk: 'b'.repeat(40_000) }),
      ...Object.keys(cases).map((when, i) => ({ id: `c${i}`, depends_on: ['a'], when, bash: 'true' })),
    ]);
    expect(run.nodes.slice(1).map((node) => node.status === 'succeeded')).toEqual(Object.values(cases));
    expect(nodeOf(run, 'c1').cause.compared).toMatchObject([
      { value: ' x\n', operator: '>', literal: '1', holds: false },
    ]);
  });
});

describe('the environment', () => {
  test('holds outputs, inputs, arguments, folders and env, all as data', async () => {
    const box = inProcess({ TRAMLINE_INPUTS_outer: 'from another run' });
    const bash = `printf '%s\\n' "$TRAMLINE_NODE_a_b_OUTPUT" "$KEELSON_INPUTS_who" "$ARGUMENTS" "$MINE" "$TRAMLINE_RUN_ID" "\${TRAMLINE_INPUTS_outer-unset}" "\${PWD##*/}"
      touch "$ARTIFACTS_DIR/made" "$STATE_DIR/kept"`;
    box.write('sub/file', '');
    const nodes = [
      says('a-b', TRICKY),
      { id: 'z', depends_on: ['a-b'], cwd: 'sub', env: { MINE: '<$a-b.output>' }, bash },
    ];
    const run = await box.run(nodes, { inputs: { who: TRICKY }, arguments: TRICKY });
    expect(run.output.split('\n')).toEqual([TRICKY, TRICKY, TRICKY, `<${TRICKY}>`, run.id, 'unset', 'sub']);
    expect(await box.open().runs.artifacts(run.id)).toEqual([
      { path: 'made', bytes: 0, modifiedAt: expect.any(String) },
    ]);
    expect(
      (await box.run([{ id: 'again', bash: 'ls "$STATE_DIR" "$ARTIFACTS_DIR" | grep -x -e kept -e made' }])).output,
    ).toBe('kept');
    expect(box.exists('sub/hacked')).toBe(false);
  });

  test('a named ancestor arrives from any distance, and unnamed ones only from nearby', async () => {
    const chain = Array.from({ length: 40 }, (_, i) => ({
      id: `n${i}`,
      depends_on: i ? [`n${i - 1}`] : [],
      bash: `echo ${i}`,
    }));
    const bash =
      'echo "$TRAMLINE_NODE_n0_OUTPUT" $(env | grep -c ^TRAMLINE_NODE_) $(env | grep "^TRAMLINE_NODE_n3[9]_")';
    const run = await inProcess().run([...chain, { id: 'z', depends_on: ['n39'], bash }]);
    expect(run.output).toBe('0 25 TRAMLINE_NODE_n39_OUTPUT=39');
  });

  test('a wide join is given all of its dependencies unasked, a stored one too', async () => {
    const many = Array.from({ length: 30 }, (_, i) => says(`n${i}`, 'x'.repeat(i === 29 ? 20_000 : 1)));
    const bash = 'for i in {0..29}; do v=TRAMLINE_NODE_n${i}_OUTPUT; all+=${!v}; done; echo ${#all}';
    const run = await inProcess().run([...many, { id: 'z', depends_on: many.map(({ id }) => id), bash }]);
    expect(run.output).toBe('20029');
  });

  test('a value that cannot be exported is never cut', async () => {
    const reader = (id, from, more) => ({ id, depends_on: [from], ...more });
    const run = await inProcess().run([
      { id: 'big', bash: `${megabytes(2)}; echo` },
      { id: 'nul', bash: "printf 'a\\0b'" },
      { id: 'raw', bash: "printf 'a\\377b'" },
      reader('whole', 'big', { bash: 'echo ${#KEELSON_NODE_big_OUTPUT} $(env | grep -c _big_OUTPUT=)' }),
      reader('scriptNames', 'big', { runtime: 'node', script: 'console.log(process.env.TRAMLINE_NODE_big_OUTPUT)' }),
      reader('scriptFile', 'big', {
        runtime: 'node',
        script: "console.log(require('fs').statSync(process.env.TRAMLINE_NODE_big_OUTPUT_FILE).size)",
      }),
      reader('nulNames', 'nul', { bash: 'echo "$TRAMLINE_NODE_nul_OUTPUT"' }),
      reader('nulFile', 'nul', { bash: 'wc -c < "$TRAMLINE_NODE_nul_OUTPUT_FILE"' }),
      reader('unaffected', 'nul', { bash: 'echo fine' }),
      reader('bytes', 'raw', { bash: 'printf %s "$TRAMLINE_NODE_raw_OUTPUT" | od -An -tx1 | tr -d " "' }),
    ]);
    const outputs = ['whole', 'scriptFile', 'nulFile', 'unaffected', 'bytes'].map((id) =>
      nodeOf(run, id).output.trim(),
    );
    expect(outputs).toEqual(['2000000 0', '2000000', '3', 'fine', '61ff62']);
    expect(nodeOf(run, 'scriptNames').error).toContain('TRAMLINE_NODE_big_OUTPUT_FILE');
    expect(nodeOf(run, 'nulNames').error).toContain('TRAMLINE_NODE_nul_OUTPUT_FILE');
    expect(nodeOf(run, 'big').output).toBeNull();
    expect(readFileSync(nodeOf(run, 'big').outputFile).length).toBe(2_000_000);
  });
});

describe('shell and script nodes', () => {
  test('output loses its trailing newlines only, stdin is closed, and a failure shows the right tail', async () => {
    const run = await inProcess().run([
      { id: 'out', bash: "cat; printf '\\n a \\n\\n'; echo aside >&2" },
      { id: 'err', bash: 'echo out; echo why >&2; exit 7' },
      { id: 'quiet', bash: 'echo only; exit 2' },
      { id: 'broken', bash: 'if then' },
    ]);
    expect(nodeOf(run, 'out')).toMatchObject({ output: '\n a ', stderr: 'aside' });
    expect(nodeOf(run, 'err').error).toBe('It exited with code 7.\nwhy');
    expect(nodeOf(run, 'quiet').error).toBe('It exited with code 2.\nonly');
    expect(nodeOf(run, 'broken').error).toContain('syntax error');
  });

  test('a timeout kills a process that ignores TERM, and is retried only when asked', async () => {
    const box = inProcess();
    const run = await box.run([
      { id: 'deaf', timeout: '1s', bash: 'trap "" TERM; echo $$ > pid; sleep 60' },
      { id: 'again', timeout: '1s', retry: { max_attempts: 1, delay_ms: 1 }, bash: 'sleep 60' },
      { id: 'plain', retry: { max_attempts: 3, delay_ms: 1 }, bash: 'exit 1' },
      { id: 'all', retry: { max_attempts: 3, delay_ms: 2, on_error: 'all' }, bash: 'exit 1' },
    ]);
    expect(run.nodes.map((node) => node.attempts)).toEqual([1, 2, 1, 4]);
    expect(() => process.kill(Number(box.read('pid')), 0)).toThrow();
    const delays = (await box.events(run, 'node.retrying')).filter((event) => event.node === 'all');
    expect(delays.map((event) => event.delayMs)).toEqual([2, 4, 8]);
  });

  test('a node that leaves a process in the background ends, and says so', async () => {
    const box = inProcess();
    const run = await box.run([{ id: 'a', bash: 'sleep 60 & echo $!' }]);
    process.kill(Number(run.output));
    expect((await box.events(run, 'node.notice'))[0].message).toContain('background');
  });

  test('a named TypeScript script imports from beside itself and reads a far ancestor', async () => {
    const box = inProcess();
    box.write('.tramline/scripts/lib.mjs', 'export const twice = (n) => 2 * n;');
    box.write(
      '.tramline/scripts/deep/typed.ts',
      "import '../calc.ts';\nexport { twice } from '../lib.mjs';\nexport type N = number;",
    );
    box.write(
      '.tramline/scripts/calc.ts',
      "import { twice } from './deep/typed.ts';\nconst n: number = Number(process.env.TRAMLINE_NODE_a_OUTPUT);\nconsole.log(await twice(n));",
    );
    expect(
      (await box.run([says('a', '21'), { id: 's', depends_on: ['a'], runtime: 'node', script: 'calc' }])).output,
    ).toBe('42');
  });

  test('output_schema compacts a match and keeps a mismatch from every dependant', async () => {
    const output_schema = { type: 'object', required: ['k'] };
    const run = await inProcess().run([
      says('good', '{ "k": 1 }', { output_schema }),
      says('bad', '{ "j": 1 }', { output_schema }),
      { id: 'z', depends_on: ['bad'], trigger_rule: 'all_done', bash: 'echo "[$TRAMLINE_NODE_bad_OUTPUT]"' },
    ]);
    expect(statusesOf(run)).toEqual({ good: 'succeeded', bad: 'failed', z: 'succeeded' });
    expect([nodeOf(run, 'good').output, nodeOf(run, 'z').output]).toEqual(['{"k":1}', '[]']);
  });
});

describe('inputs and the output', () => {
  const inputs = { n: { type: 'integer', required: true }, mode: { enum: ['a', 'b'], default: 'a' } };
  const workflow = {
    name: 'main',
    inputs,
    returns: 'first',
    nodes: [{ id: 'first', bash: 'echo $TRAMLINE_INPUTS_n$TRAMLINE_INPUTS_mode' }, says('last', 'x')],
  };

  test('text takes its declared type, defaults apply, and returns chooses the output', async () => {
    expect(await inProcess().run(workflow, { inputs: { n: '3' } })).toMatchObject({
      inputs: { n: 3, mode: 'a' },
      output: '3a',
    });
  });

  test.each([
    [{}, '"n" is required'],
    [{ n: '1.5' }, 'type integer'],
    [{ n: '' }, 'type integer'],
    [{ n: 1, mode: 'c' }, 'one of a, b'],
    [{ n: 1, extra: 1 }, '"extra" is not declared'],
  ])('%j refuses the run', async (given, message) => {
    const box = inProcess();
    await expect(box.run(workflow, { inputs: given })).rejects.toThrow(message);
    expect(await box.open().runs.list()).toEqual([]);
  });
});

test('credentials reach nodes whole, and are masked wherever they are shown, even when split in time', async () => {
  const box = inProcess({ SERVICE_TOKEN: 'hunter2-secret' });
  const run = await box.run(
    [
      { id: 'a', bash: 'printf "${SERVICE_TOKEN:0:6}"; sleep 0.2; echo "${SERVICE_TOKEN:6}"' },
      { id: 'b', depends_on: ['a'], bash: 'echo ${#TRAMLINE_NODE_a_OUTPUT}' },
      { id: 'c', depends_on: ['a'], prompt: 'Use $a.output' },
      { id: 'd', bash: 'echo "$SERVICE_TOKEN" >&2; exit 1' },
    ],
    ANY,
  );
  expect([nodeOf(run, 'a').output, nodeOf(run, 'b').output]).toEqual(['***', '14']);
  const window = await box.open().runs.output(run.id, { node: 'a', length: 8 });
  expect(JSON.stringify([run, await box.events(run), window])).not.toMatch(/hunter|-secret/);
});

test('a credential is masked as a key and as a number too', async () => {
  const box = inProcess({ SERVICE_TOKEN: 'hunter2-secret', MYSQL_PWD: '20481024' });
  const steps = [{ id: 'a', type: 'instruction', config: { prompt: 'Report.' } }];
  const output = { 'hunter2-secret': { pin: 20481024, port: 3306 } };
  const run = await box.run(linearFlow('main', steps), { answers: { a: { output } } });
  expect(nodeOf(run, 'a').output).toEqual({ '***': { pin: '***', port: 3306 } });
  expect(JSON.stringify(await box.events(run))).not.toMatch(/hunter|20481024/);
});
