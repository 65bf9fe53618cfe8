import { endOf } from '../errors/shorten.ts';
import { launch } from '../process/launch.ts';
import type { StoredRun } from '../store/store.ts';
import type { Core } from './core.ts';
import { recordOf } from './show-record.ts';

const TIMEOUT_MS = 30_000;

/** Runs the home's `notify` command with the record on its stdin. Its failure is reported, and changes no run. */
export async function notify(core: Core, run: StoredRun, command: string): Promise<void> {
  const record = JSON.stringify(recordOf(core, core.runtime.reread(run)));
  const running = launch(
    { shell: '/bin/sh', source: command, args: ['notify'] },
    { cwd: run.project, env: core.place.env },
    { stdin: 'pipe' },
  );
  let said = '';
  running.stdout.resume();
  running.stderr.on('data', (chunk: Buffer) => {
    said = endOf(said + chunk.toString(), 500);
  });
  running.stdin?.end(`${record}\n`);
  const timer = setTimeout(() => void running.end(), TIMEOUT_MS);
  const { code, signal, error } = await running.exited;
  clearTimeout(timer);
  if (code !== 0)
    process.stderr.write(
      `warning: The notify command ended with ${error?.message ?? signal ?? `code ${code}`}. ${said.trim()}\n`,
    );
}
