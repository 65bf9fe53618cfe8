// Some agents keep in their own records what their protocol leaves out, such as the status of a failed request.

import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { JsonObject } from '../../expression/types.ts';
import { exitWithin, keepErrors } from '../../process/finish.ts';
import { launch } from '../../process/launch.ts';
import { readPlainFile } from '../../sandbox/folder.ts';
import { parseObject } from '../json.ts';
import { programOf } from '../providers/find.ts';
import { policyOf } from './policy.ts';
import type { Turn } from './types.ts';

const QUERY_TIMEOUT_MS = 60_000;

/** The agent's own folder: where `variable` says, or else `name` in the home. */
export function agentHome(turn: Turn, variable: string, name: string): string {
  return turn.env[variable] || join(turn.env.HOME ?? homedir(), name);
}

/** The entries of a JSON Lines file, and none if it cannot be read. */
export function readLog(file: string | undefined): JsonObject[] {
  const lines = (file && readPlainFile(file)?.toString().split('\n')) || [];
  return lines.map(parseObject).filter((entry) => entry !== undefined);
}

/** Runs a command of the agent's that prints JSON, and gives that, or else what it said was wrong. */
export async function queryAgent(turn: Turn, args: string[]): Promise<{ answer: unknown } | { problem: string }> {
  turn.signal.throwIfAborted();
  // Into a file, because a program that exits at once may cut short what it writes to a pipe.
  const file = turn.writeFile('answer.json', '');
  const program = programOf(turn.provider, turn.context) ?? '';
  const command = { shell: '/bin/sh', source: 'exec "$@" >"$0"', args: [file, program, ...args] };
  const running = launch(command, policyOf(turn, {}, { write: [file] }));
  const errors = keepErrors(running, 1000);
  const stop = (): Promise<void> => running.end();
  turn.signal.addEventListener('abort', stop);
  await exitWithin(running, QUERY_TIMEOUT_MS);
  turn.signal.removeEventListener('abort', stop);
  await running.end();
  turn.activity.progress();
  try {
    return { answer: JSON.parse(readFileSync(file, 'utf8')) };
  } catch {
    return { problem: errors().trim() || 'it printed no JSON' };
  }
}
