import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Chain } from '../../src/process/preload.ts';
import { which } from '../../src/process/which.ts';
import { TRICKY } from '../support/sandbox.ts';

const shell = which('bash', process.env);
/** Only a shell that was loaded ahead has `eval` in the source that it was started with. */
const IF_LOADED_AHEAD = '[[ $BASH_EXECUTION_STRING == *ev[a]l* ]] || exit 9;';

/** A chain that has had one quick command, and has just run `first` with `guess` as the next. */
async function afterGuessing(guess, first = 'sleep 0.05') {
  const cwd = join(realpathSync(mkdtempSync(join(tmpdir(), 'tramline-test-'))), 'work');
  mkdirSync(cwd);
  const clock = vi.spyOn(process, 'uptime').mockReturnValue(0);
  onTestFinished(() => rmSync(join(cwd, '..'), { recursive: true }));
  const chain = new Chain();
  async function run(source, env = {}, next = undefined, after = Promise.resolve()) {
    const policy = { cwd, env: { PATH: process.env.PATH, ...env } };
    const running = chain.launch({ shell, source, args: ['bash'] }, policy, after, next);
    let output = '';
    for (const stream of [running.stdout, running.stderr]) stream.on('data', (text) => (output += text));
    return { ...(await running.exited), output };
  }
  await run('true');
  clock.mockRestore();
  await run(first, { TRAMLINE_OLD: 'old' }, guess);
  return { cwd, run };
}

test('a shell that was loaded ahead hands on exactly the variables of its own command', async () => {
  const source = `${IF_LOADED_AHEAD}sh -c 'printf %s "$TRAMLINE_NEW|\${TRAMLINE_OLD-unset}|\${TRAMLINE_GO-unset}"'; exit 3`;
  const { run } = await afterGuessing(source);
  const value = `${TRICKY}\n\x01😀\n`;
  expect(await run(source, { TRAMLINE_NEW: value })).toMatchObject({
    code: 3,
    output: `${value}|unset|unset`,
  });
});

test('it runs nothing until its event is committed', async () => {
  const { cwd, run } = await afterGuessing(`${IF_LOADED_AHEAD}touch ran`);
  const committed = sleep(50).then(() => expect(existsSync(join(cwd, 'ran'))).toBe(false));
  expect(await run(`${IF_LOADED_AHEAD}touch ran`, {}, undefined, committed)).toMatchObject({ code: 0 });
  expect(existsSync(join(cwd, 'ran'))).toBe(true);
});

test('a wrong guess never runs, whether or not another command comes', async () => {
  const [followed, last] = [await afterGuessing('touch ran'), await afterGuessing('touch ran')];
  expect(await last.run('echo other')).toMatchObject({ output: 'other\n' });
  await sleep(100);
  expect([followed, last].map(({ cwd }) => existsSync(join(cwd, 'ran')))).toEqual([false, false]);
});

test.each([
  ['its folder was made again', 'touch made', 'sleep 0.05; cd ..; rmdir work; mkdir work', {}, { code: 0 }],
  ['a variable differs that bash may read as it starts', 'echo $HOME', undefined, { HOME: '/x' }, { output: '/x\n' }],
  ['it did not parse', 'if then', undefined, {}, { code: 2, output: expect.stringContaining('syntax error') }],
])('it is not used if %s', async (_, source, first, env, result) => {
  const { run } = await afterGuessing(source, first);
  expect(await run(source, env)).toMatchObject(result);
});
