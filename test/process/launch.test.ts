import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, test } from 'vitest';
import { startTime } from '../../src/process/identity.ts';
import { launch } from '../../src/process/launch.ts';
import { which } from '../../src/process/which.ts';
import { TRICKY } from '../support/sandbox.ts';

const LINUX = process.platform === 'linux';
const shell = which('bash', process.env);
const { PATH } = process.env;
const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'tramline-test-')));
afterAll(() => rmSync(cwd, { recursive: true }));

function start(source, policy = {}, options = {}) {
  const running = launch({ shell, source, args: ['bash'] }, { cwd, env: { PATH }, ...policy }, options);
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) running[name].setEncoding('utf8').on('data', (text) => (seen[name] += text));
  const firstNumber = new Promise((resolve) =>
    running.stdout.once('data', (text) => resolve(Number.parseInt(text, 10))),
  );
  return { running, firstNumber, done: running.exited.then((exit) => ({ ...exit, ...seen })) };
}

// A name that is no identifier cannot go through a forker, so it has the process started from Node.
describe.each([
  ['through a forker', { PATH }],
  ['from Node', { PATH, 'odd-name': '1' }],
])('a command that is started %s', (_, env) => {
  const run = (source, policy) => start(source, { env, ...policy }).done;

  test('can open its own output by name', async () => {
    const source = 'set -eo pipefail; echo a; echo b >/dev/stdout; echo c >/dev/stderr; echo d | tee /dev/stderr';
    expect(await run(source)).toEqual({ code: 0, signal: null, stdout: 'a\nb\nd\n', stderr: 'c\nd\n' });
  });

  test.each(['INT', 'TERM', 'PIPE', 'KILL', 'HUP', 'USR1'])('is not said to exit when SIG%s kills it', async (name) => {
    expect(await run(`kill -${name} $$`)).toMatchObject({ code: null, signal: `SIG${name}`, stderr: '' });
  });

  test.each([1, 127, 128, 130, 137, 141, 143, 255])('is not said to be killed when it exits with %i', async (code) => {
    expect(await run(`exit ${code}`)).toMatchObject({ code, signal: null });
  });

  test('has not ended when it is stopped', async () => {
    const source = '(sleep 0.15; kill -CONT $$) & kill -STOP $$; echo on; exit 147';
    expect(await run(source)).toMatchObject({ code: 147, stdout: 'on\n' });
  });

  test.runIf(LINUX)('has its own group, no input, no other descriptor and no ignored signal', async () => {
    const { stdout } = await run(
      'echo $0 $# $- $(($$ - $(cut -d" " -f5 /proc/$$/stat))); cat; for n in 3 4 5 6 7 8 9; do ! [ -e /proc/$$/fd/$n ] || echo $n; done; grep -E "Sig(Ign|Blk)" /proc/self/status',
    );
    expect(stdout).toMatch(/^bash 0 hBc 0\nSigBlk:\t0+\nSigIgn:\t0+\n$/);
  });

  test('runs nothing before it may, and nothing if it is ended first', async () => {
    const { running, done } = start('touch early', { env }, { after: new Promise(() => {}) });
    await sleep(50);
    await running.end();
    expect(await done).toMatchObject({ code: null });
    const atOnce = start('touch early', { env });
    await atOnce.running.end();
    await atOnce.done;
    expect(existsSync(join(cwd, 'early'))).toBe(false);
  });

  test('leaves nothing to the next when it does not parse, or its folder is gone', async () => {
    expect(await run('if then')).toMatchObject({ code: 2 });
    expect((await run('true', { cwd: join(cwd, 'gone') })).error.code).toBe('ENOENT');
    expect(await run('echo next')).toMatchObject({ code: 0, stdout: 'next\n', stderr: '' });
  });

  test("does not mix what it left in the background into the next one's output", async () => {
    expect(await run('(sleep 1.2; echo late) & echo first')).toMatchObject({ stdout: 'first\n', lingering: true });
    expect(await run('sleep 0.4; echo second')).toEqual({ code: 0, signal: null, stdout: 'second\n', stderr: '' });
  });

  test.runIf(LINUX)('is ended with its orphans that have groups of their own, and with no other', async () => {
    const orphan = '(timeout 60 sleep 60 >/dev/null 2>&1 & echo $!; sleep 0.05)';
    const earlier = start(orphan, { env });
    await earlier.done;
    const { running, firstNumber, done } = start(`echo $${orphan.replace('(', '( ')}; sleep 60`, { env });
    const [kept, ended] = [await earlier.firstNumber, await firstNumber];
    await running.end();
    await done;
    expect([kept, ended].map((pid) => startTime(pid) !== undefined)).toEqual([true, false]);
    process.kill(kept);
  });
});

test('commands that wait for each other all get to run, however many they are', async () => {
  const source = 'echo >>arrived; until [ $(wc -l <arrived) -ge 15 ]; do sleep 0.05; done; echo $N';
  const numbers = Array.from({ length: 15 }, (_, index) => `${index}`);
  const results = await Promise.all(numbers.map((N) => start(source, { env: { PATH, N } }).done));
  expect(results.map(({ stdout }) => stdout.trim())).toEqual(numbers);
});

test('ending a command that has exited does not end the next', async () => {
  const first = start('true');
  await first.done;
  const second = start('echo 1; sleep 0.2');
  await second.firstNumber;
  await first.running.end();
  expect(await second.done).toMatchObject({ code: 0 });
});

test('a program is given its input, and can open its output by name', async () => {
  const running = launch(
    { program: which('tee', { PATH }), args: ['/dev/stderr'] },
    { cwd, env: {} },
    { stdin: 'pipe' },
  );
  running.stdin.end('text');
  const [stdout, stderr] = await Promise.all([running.stdout.toArray(), running.stderr.toArray()]);
  expect([`${stdout}`, `${stderr}`, await running.exited]).toEqual(['text', 'text', { code: 0, signal: null }]);
});

describe.runIf(LINUX)('a forker', () => {
  const SHOW = 'cat /proc/$$/environ; pwd; echo $SHLVL';
  const variables = (text) =>
    text
      .split('\0')
      .filter((entry) => !/^(_|SHLVL)=/.test(entry))
      .sort();
  async function expectSameAsNode(env, folder = cwd) {
    const { stdout } = spawnSync(shell, ['-c', SHOW], { cwd: folder, env, encoding: 'utf8', stdio: ['ignore'] });
    expect(variables((await start(SHOW, { env, cwd: folder }).done).stdout)).toEqual(variables(stdout));
  }

  test('gives exactly the environment that Node would', async () => {
    const everyByte = String.fromCharCode(...Array.from({ length: 255 }, (_, index) => index + 1));
    symlinkSync(cwd, join(cwd, "it's a link"));
    await expectSameAsNode({ PATH, TRICKY, everyByte, EMPTY: '', LONG: `é${'\n'.repeat(90_000)}`, GONE: undefined });
    await expectSameAsNode({ PATH, LC_ALL: 'no_SUCH.locale', PWD: join(cwd, "it's a link") }, join(cwd, "it's a link"));
    await expectSameAsNode({ PATH, 'BASH_FUNC_greet%%': '() { echo hello; }' });
    await expectSameAsNode({ PATH, LANG: 'C.UTF-8', LC_ALL: 'C.UTF-8', WIDE: 'é😀', SHLVL: '3' });
    await expectSameAsNode({ PATH, LANG: 'C.UTF-8', WIDE: '😀é' });
    await expectSameAsNode({ PATH });
  });

  test("gives each of bash's own variables as it is", async () => {
    const own = execFileSync(shell, ['--norc', '-c', 'f() { compgen -v; }; true | true; f'], {
      env: {},
      encoding: 'utf8',
    });
    const others = [
      'CDPATH',
      'GLOBIGNORE',
      'HISTSIZE',
      'IGNOREEOF',
      'MAILCHECK',
      'OLDPWD',
      'POSIXLY_CORRECT',
      'REPLY',
      'TMOUT',
      'FUNCNEST',
      'LANG',
      'LC_CTYPE',
      'TZ',
    ];
    for (const name of [...own.trim().split('\n'), ...others].filter((one) => one !== 'PATH'))
      await expectSameAsNode({ PATH, [name]: '1+2' });
  });

  test('is used again, and replaced if it is killed while it waits', async () => {
    const parent = async () => Number((await start('echo $PPID').done).stdout);
    const first = await parent();
    expect([await parent(), first === process.pid]).toEqual([first, false]);
    process.kill(first, 'SIGKILL');
    expect(await start('echo once >>ledger; echo on >/dev/stderr').done).toMatchObject({ code: 0, stderr: 'on\n' });
    expect(readFileSync(join(cwd, 'ledger'), 'utf8')).toBe('once\n');
  });

  test('that is killed at work takes only its own command with it', async () => {
    const beside = start('sleep 0.3');
    const { firstNumber, done } = start('echo $$; kill -KILL $PPID; sleep 60');
    expect((await done).error.message).toContain('was killed');
    expect(startTime(await firstNumber)).toBeUndefined();
    expect(await beside.done).toMatchObject({ code: 0 });
  });
});
