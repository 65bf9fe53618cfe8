import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskBytes, maskText, secretsIn } from '../../src/runtime/secrets.ts';
import { inProcess, UNTIL_OK } from '../support/in-process.ts';
import { EXECUTABLE, linearFlow, nodeOf } from '../support/sandbox.ts';

const TOKEN = 'plum-4471-orchard-8265';
const ANY_PART = /plum|4471|orchard|8265/;

/** Runs the workflow in a process that has `env`, which the sandbox's other processes lack. */
async function runWith(box, env, workflow, options) {
  const { runs } = box.open(env);
  const handle = await runs.start(box.save(workflow), options);
  await handle.settled();
  return box.open().runs.record(handle.id);
}

/** All that a reader without the credential can be shown of a run. */
async function everything(box, run) {
  const { runs } = box.open();
  const { nodes } = await runs.record(run.id);
  const outputs = await Promise.all(nodes.map(({ id }) => runs.output(run.id, { node: id })));
  const views = [runs.record(run.id), runs.progress(run.id), runs.explain(run.id), runs.list(), runs.inbox()];
  return JSON.stringify([outputs, await Promise.all(views), await box.events(run)]);
}

test('what the writer would mask is masked for a reader without it, and after a resume without it', async () => {
  const box = inProcess();
  const failed = await runWith(
    box,
    { DEPLOY_TOKEN: TOKEN },
    [
      { id: 'a', bash: 'printf "${DEPLOY_TOKEN:0:6}"; sleep 0.1; echo "${DEPLOY_TOKEN:6}"' },
      { id: 'wait', depends_on: ['a'], bash: `echo "$TRAMLINE_NODE_a_OUTPUT" >&2; ${UNTIL_OK}` },
      { id: 'b', depends_on: ['wait'], bash: 'printf %s "$TRAMLINE_NODE_a_OUTPUT" | tee passed' },
      { id: 'ask', depends_on: ['b'], approval: 'Use $a.output for $ARGUMENTS?' },
    ],
    { arguments: `key ${TOKEN}` },
  );
  expect(await everything(box, failed)).not.toMatch(ANY_PART);
  box.write('ok', '');
  const paused = await box.resume(failed);
  expect([box.read('passed'), paused.waiting[0].message]).toEqual([TOKEN, 'Use *** for key ***?']);
  expect(await everything(box, paused)).not.toMatch(ANY_PART);
});

test('a credential that a cut falls inside is masked for every reader', async () => {
  const box = inProcess();
  // The feed keeps the last 65,536 bytes of a piece, and an error the last 2,000 of a stream.
  const line = (after) => `printf "$(printf %05000d 0)$KEY$(printf %0${after - 12}d 0)"`;
  const run = await runWith(box, { KEY: TOKEN }, [
    { id: 'feed', bash: line(65_536) },
    { id: 'error', bash: `${line(2000)} >&2; false` },
  ]);
  expect(nodeOf(run, 'error').error).toMatch(/…\*\*\*0{1988}$/);
  expect(await everything(box, run)).not.toMatch(ANY_PART);
  for (const env of [{}, { KEY: TOKEN }]) {
    const { runs } = box.open(env);
    const windows = [4990, 5010].map((offset) => runs.output(run.id, { node: 'feed', offset, length: 20 }));
    expect((await Promise.all(windows)).map(({ text }) => text)).toEqual([`${'0'.repeat(10)}***`, '0'.repeat(8)]);
  }
});

test("the start of a credential that a shell step's limit cuts is masked", async () => {
  const box = inProcess();
  const config = { command: 'echo "key $KEY"; false', stdoutMaxBytes: 16 };
  const run = await runWith(box, { KEY: TOKEN }, linearFlow('main', [{ id: 'a', type: 'shell', config }]));
  expect(nodeOf(run, 'a').output).toMatchObject({ stdout: 'key ***', truncated: true });
  expect(await everything(box, run)).not.toMatch(ANY_PART);
});

test("a credential is known by its spelling in JSON, and in a workflow's own text", async () => {
  const box = inProcess();
  const env = { QUOTED_KEY: 'plum"4471\\é', OTHER_KEY: TOKEN };
  const step = (command) => linearFlow('main', [{ id: 'a', type: 'shell', config: { command } }]);
  const escaped = await runWith(box, env, step('printf %s "$QUOTED_KEY"'));
  const written = await runWith(box, env, step(`true ${TOKEN}`));
  expect(nodeOf(escaped, 'a').output.stdout).toBe('***');
  const diff = JSON.stringify(await box.open().runs.diff(escaped.id, written.id));
  expect([diff.includes('true ***'), ANY_PART.test(diff)]).toEqual([true, false]);
});

test('no file of the home gains a credential, nor a hash of one that the run did not store', async () => {
  const box = inProcess();
  const env = { DEPLOY_TOKEN: TOKEN };
  const quiet = await runWith(box, env, [{ id: 'a', bash: 'test -n "$DEPLOY_TOKEN"' }]);
  const files = readdirSync(box.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const { parentPath, name } of files) expect(readFileSync(join(parentPath, name), 'latin1')).not.toContain(TOKEN);
  expect(existsSync(join(box.home, 'runs', quiet.id, 'masks'))).toBe(false);

  const loud = await runWith(box, env, [{ id: 'a', bash: 'echo "$DEPLOY_TOKEN"' }]);
  const folder = join(box.home, 'runs', loud.id, 'masks');
  expect(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')])).toEqual([
    [expect.stringMatching(/^22_-?\d+_[0-9a-f]{64}$/), ''],
  ]);
});

test.each([
  ['postgres://app:hunter2x@db:5432/app', 'hunter2x', 'postgres://app:***@db:5432/app ***'],
  ['redis://:p%40ssword@cache', 'p@ssword', 'redis://:***@cache ***'],
  ['mysql://root:a/b@c+d9@db/x', 'a/b@c+d9', 'mysql://root:***@db/x ***'],
  ['postgres://postgres:postgres@db', 'postgres', 'postgres://postgres:***@db postgres'],
  ['amqp://me:pw@queue', 'pw', 'amqp://me:***@queue pw'],
  ['https://0123456789abcdefghijk@git.example/r', '', 'https://***@git.example/r '],
  ['Server=db;User=sa;Password=hunter2x;', 'hunter2x', 'Server=db;User=sa;Password=***; ***'],
  ['http://localhost:8080/@scope/name', '', 'http://localhost:8080/@scope/name '],
  ['ssh://git@example.invalid/r', 'git', 'ssh://git@example.invalid/r git'],
])('with DATABASE_URL=%s, it and "%s" are shown as "%s"', (url, alone, shown) => {
  expect(maskText(`${url} ${alone}`, secretsIn({ DATABASE_URL: url }))).toBe(shown);
});

test("a URL's password is masked for every reader", async () => {
  const box = inProcess();
  const env = { DATABASE_URL: 'postgres://app:hunter2x@db/app', BROKER: 'amqp://me:pw@queue' };
  const run = await runWith(box, env, [{ id: 'a', bash: 'echo "$DATABASE_URL $BROKER"' }]);
  expect(run.output).toBe('postgres://app:***@db/app amqp://me:***@queue');
});

test('windows that are joined are the whole, masked once', () => {
  const secrets = ['abcabc', 'cabbac'];
  const text = fc.array(fc.constantFrom('a', 'b', 'c', 'é', '…', ...secrets)).map((parts) => parts.join(''));
  const property = fc.property(text, fc.nat(), (written, place) => {
    const bytes = Buffer.from(written);
    const cut = place % (bytes.length + 1);
    const halves = [maskBytes(bytes, secrets, [0, cut]), maskBytes(bytes, secrets, [cut, bytes.length])];
    expect(Buffer.concat(halves).toString()).toBe(maskText(written, secrets));
    expect(maskText(written, secrets)).not.toMatch(/abcabc|cabbac/);
  });
  fc.assert(property, { seed: 1 });
});

test.each([0, 300_000])("a node's log is its bytes, with %i more after them", async (more) => {
  const box = inProcess();
  const bash = `printf '\\x80\\xff%s\\xe9\\n' "$KEY"; head -c ${more} /dev/zero | tr '\\0' '\\376'`;
  const { id } = await runWith(box, { KEY: TOKEN }, [{ id: 'a', bash }]);
  const { stdout } = spawnSync(process.execPath, [EXECUTABLE, 'logs', id, 'a'], { cwd: box.dir, env: box.env });
  expect(stdout.equals(Buffer.from(`\x80\xff***\xe9\n${'\xfe'.repeat(more)}`, 'latin1'))).toBe(true);
});
