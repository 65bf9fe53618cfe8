// Every notification is chosen and sent from here, on both back ends.

import type { Event } from '../engine/events.ts';
import { messageOf } from '../errors/refusal.ts';
import { endOf } from '../errors/shorten.ts';
import { writeJson } from '../expression/json.ts';
import { launch } from '../process/launch.ts';
import type { StoredRun } from '../store/store.ts';
import { readHomeConfig } from '../workspace/config.ts';
import { statOf } from '../workspace/files.ts';
import type { Environment } from '../workspace/types.ts';
import type { Core } from './core.ts';
import { recordOf } from './show-record.ts';

const TIMEOUT_MS = 30_000;

/** Each gate that opens is one notification, whether or not the run pauses, and so is the run's end. */
export function isNotified(event: Event): boolean {
  return event.type === 'gate.opened' || (event.type === 'run.ended' && event.scope === '');
}

/** Runs the home's `notify` command, as it is now, for each of these events. A failure is reported, and changes no run. */
export async function notify(core: Core, run: StoredRun, events: Event[]): Promise<void> {
  try {
    const { notify: command } = await readHomeConfig(core.place);
    if (typeof command !== 'string') return;
    const record = writeJson(recordOf(core, core.store.reread(run)));
    const cwd = core.backend.isLocal && statOf(run.project) ? run.project : core.place.home;
    for (const event of events) {
      const gate = event.type === 'gate.opened' ? event.scope + event.node : undefined;
      await runCommand(command, record, cwd, { ...core.place.env, TRAMLINE_GATE: gate });
    }
  } catch (error) {
    process.stderr.write(`warning: The notify command failed: ${messageOf(error)}\n`);
  }
}

async function runCommand(command: string, record: string, cwd: string, env: Environment): Promise<void> {
  const running = launch({ shell: '/bin/sh', source: command, args: ['notify'] }, { cwd, env }, { stdin: 'pipe' });
  let said = '';
  running.stdout.resume();
  running.stderr.on('data', (chunk: Buffer) => {
    said = endOf(said + chunk.toString(), 500);
  });
  running.stdin?.end(`${record}\n`);
  const timer = setTimeout(() => void running.end(), TIMEOUT_MS);
  const { code, signal, error } = await running.exited;
  clearTimeout(timer);
  if (code !== 0) throw new Error(`It ended with ${error?.message ?? signal ?? `code ${code}`}. ${said.trim()}`);
}
