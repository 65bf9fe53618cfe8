import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { attempts, boxed, withSandbox } from './support.ts';

const PATIENTLY = { timeout: 30_000, interval: 20 };

/** Source that leaves a daemon behind, and a test of whether it lives. */
function daemon() {
  const seconds = `300.${randomInt(1e9)}`;
  const commandOf = (pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return {
    start: `(setsid sh -c 'trap "" TERM; touch started; exec sleep ${seconds}' >/dev/null 2>&1 &); until [ -e started ]; do sleep 0.01; done`,
    lives: () => fs.readdirSync('/proc').some((pid) => commandOf(pid) === `sleep\0${seconds}\0`),
  };
}

withSandbox('processes', () => {
  test("a daemon ends with its node, which cannot see or signal another's process", async () => {
    const box = boxed();
    const other = spawn('sleep', ['300'], { stdio: 'ignore' });
    onTestFinished(() => other.kill());
    const { start, lives } = daemon();
    const tried = attempts({
      own: 'ps -e | grep sleep',
      sees: `test -e /proc/${other.pid}`,
      signals: `kill -0 ${other.pid}`,
    });
    const { output, error } = await box.bash(`${start}; sleep 0.05\n${tried}\nexit 7`);
    expect([output, error, lives()]).toEqual(['own', expect.stringContaining('exited with code 7'), false]);
  });

  test('a cancel lets it clean up, and then ends all that it started', async () => {
    const box = boxed();
    const { start, lives } = daemon();
    const { runs } = box.open();
    const handle = await runs.start(
      box.save([{ id: 'a', sandbox: true, bash: `trap 'sleep 0.1; touch tidied; exit' TERM; ${start}; sleep 300` }]),
    );
    await vi.waitUntil(lives, PATIENTLY);
    await runs.cancel(handle.id);
    await handle.settled();
    expect([box.exists('tidied'), lives()]).toEqual([true, false]);
  });

  test('a kill of Tramline ends it too, and the resumed run clears what was left', async () => {
    const box = boxed();
    const { start, lives } = daemon();
    const child = box.spawn(
      'run',
      box.save([{ id: 'a', sandbox: true, bash: `[ -e started ] && exit; ${start}; sleep 300` }]),
    );
    await vi.waitUntil(lives, PATIENTLY);
    child.kill('SIGKILL');
    await child.done;
    await vi.waitUntil(() => !lives(), PATIENTLY);
    await box.json(0, 'resume', 'last');
    expect([fs.readdirSync(box.dir), fs.readdirSync(join(box.home, 'sandbox'))]).toEqual([
      ['.tramline', 'started'],
      [],
    ]);
  });
});
