import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { isStranger, markOf, startTime } from '../../src/process/identity.ts';
import { launch } from '../../src/process/launch.ts';
import * as libc from '../../src/process/libc.ts';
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

describe.each(['as usual', 'as on a system without those C functions'])('a command that is started %s', (how) => {
  const run = (source, policy) => start(source, policy).done;
  beforeEach(() => {
    if (how === 'as usual') return;
    const spy = vi.spyOn(libc, 'loadLibc').mockReturnValue(undefined);
    return () => spy.mockRestore();
  });

  test.runIf(LINUX)('writes to real pipes, or else to sockets', async () => {
    const { stdout } = await run('readlink /proc/$$/fd/{1,2}; :');
    expect(stdout.match(/^[a-z]+/gm)).toEqual(Array(2).fill(how === 'as usual' ? 'pipe' : 'socket'));
  });

  test('is not started with a NUL byte in its words or variables', async () => {
    for (const exit of [await run('touch cut\0off'), await run('touch cut', { env: { PATH, NAME: 'a\0b' } })])
      expect(exit.error.message).toMatch(/nul/i);
    expect(existsSync(join(cwd, 'cut'))).toBe(false);
  });

  test.runIf(LINUX)('says that a variable is too long', async () => {
    expect((await run('true', { env: { LONG: 'x'.repeat(3_000_000) } })).error.code).toBe('E2BIG');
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

  test.runIf(LINUX)('has its own session, no input, no other descriptor and no ignored signal', async () => {
    const { stdout } = await run(
      'echo $0 $# $- $(($$ - $(cut -d" " -f6 /proc/$$/stat))); cat; for n in 3 4 5 6 7 8 9; do ! [ -e /proc/$$/fd/$n ] || echo $n; done; grep -E "Sig(Ign|Blk)" /proc/self/status',
    );
    expect(stdout).toMatch(/^bash 0 hBc 0\nSigBlk:\t0+\nSigIgn:\t0+\n$/);
  });

  test('runs nothing before it may, and nothing if it is ended first', async () => {
    const { running, done } = start('touch early', {}, { after: new Promise(() => {}) });
    await sleep(50);
    await running.end();
    expect(await done).toMatchObject({ code: null });
    const atOnce = start('touch early');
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
    const earlier = start(orphan);
    await earlier.done;
    const { running, firstNumber, done } = start(`echo $${orphan.replace('(', '( ')}; sleep 60`);
    const [kept, ended] = [await earlier.firstNumber, await firstNumber];
    await running.end();
    await done;
    expect([kept, ended].map((pid) => startTime(pid) !== undefined)).toEqual([true, false]);
    process.kill(kept);
  });
});

test.runIf(LINUX)('a command can open its own output by name', async () => {
  const source = 'set -eo pipefail; echo a; echo b >/dev/stdout; echo c >/dev/stderr; echo d | tee /dev/stderr';
  expect(await start(source).done).toEqual({ code: 0, signal: null, stdout: 'a\nb\nd\n', stderr: 'c\nd\n' });
});

test('commands that wait for each other all get to run, however many they are', async () => {
  const source = 'echo >>arrived; until [ $(wc -l <arrived) -ge 40 ]; do sleep 0.05; done; echo $N';
  const numbers = Array.from({ length: 40 }, (_, index) => `${index}`);
  const results = await Promise.all(numbers.map((N) => start(source, { env: { PATH, N } }).done));
  expect(results.map(({ stdout }) => stdout.trim())).toEqual(numbers);
});

test('each of many commands is in the groups file before it runs, and is struck off before its exit is told', async () => {
  const groupsFile = join(cwd, 'new', 'groups');
  const source = `grep -q "^$$ " '${groupsFile}' && echo $$`;
  const isStruckOff = ({ stdout }) => stdout !== '' && readFileSync(groupsFile, 'utf8').includes(`\n${stdout}`);
  const all = Array.from({ length: 40 }, () => start(source, { groupsFile }).done.then(isStruckOff));
  expect(await Promise.all(all)).toEqual(Array(40).fill(true));
});

test("a process's mark tells it from one that started later", async () => {
  const markedEarlier = markOf(process.pid);
  // macOS gives start times to the second.
  await sleep(LINUX ? 30 : 1100);
  const { running, firstNumber } = start('echo $$; sleep 60');
  const pid = await firstNumber;
  const marked = markOf(pid);
  await sleep(30);
  const verdicts = [markedEarlier, marked, markOf(pid), startTime(pid)].map((mark) => isStranger(pid, mark));
  await running.end();
  expect([...verdicts, isStranger(pid, markedEarlier)]).toEqual([true, false, false, false, false]);
});

test('ending a command that has exited does not end the next', async () => {
  const first = start('true');
  await first.done;
  const second = start('echo 1; sleep 0.2');
  await second.firstNumber;
  await first.running.end();
  expect(await second.done).toMatchObject({ code: 0 });
});

test.runIf(LINUX)('a program is given its input, and can open its output by name', async () => {
  const running = launch(
    { program: which('tee', { PATH }), args: ['/dev/stderr'] },
    { cwd, env: {} },
    { stdin: 'pipe' },
  );
  running.stdin.end('text');
  const [stdout, stderr] = await Promise.all([running.stdout.toArray(), running.stderr.toArray()]);
  expect([`${stdout}`, `${stderr}`, await running.exited]).toEqual(['text', 'text', { code: 0, signal: null }]);
});

describe.runIf(LINUX)('posix_spawn', () => {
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

  test('leaves no descriptor open, however a command ends', async () => {
    const open = () => readdirSync('/proc/self/fd').length;
    const everyEnd = () => {
      const unread = start('exit 1', {}, { stdin: 'pipe' });
      unread.running.stdin.write('x'.repeat(200_000));
      const ended = start('true', {}, { after: new Promise(() => {}) });
      void ended.running.end();
      const sources = ['true', 'echo quick', 'sleep 0.1; echo slow', 'head -c 300000 /dev/zero', 'sleep 0.1 &', '\0'];
      const others = [...sources.map((source) => start(source)), start('true', { cwd: join(cwd, 'gone') })];
      return Promise.all([unread, ended, ...others].map(({ done }) => done));
    };
    await start('true').done;
    const before = open();
    for (let round = 0; round < 3; round++) await everyEnd();
    await vi.waitFor(() => expect(open()).toBeLessThanOrEqual(before), 10_000);
  });

  test('learns of an end in a program that has removed its signal listeners', async () => {
    await start('true').done;
    const listeners = process.listeners('SIGCHLD');
    process.removeAllListeners('SIGCHLD');
    const exit = await start('exit 3').done;
    for (const listener of listeners) process.on('SIGCHLD', listener);
    expect([listeners.length, exit.code]).toEqual([1, 3]);
  });
});
