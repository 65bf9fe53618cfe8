import { exitWithin, keepErrors } from '../process/finish.ts';
import { launch } from '../process/launch.ts';
import type { Environment } from '../workspace/types.ts';
import type { Failure } from './types.ts';

const TIMEOUT_MS = 30_000;

export async function runCommand(
  command: string,
  input: string,
  policy: { cwd: string; env: Environment },
): Promise<Failure | undefined> {
  const running = launch({ shell: '/bin/sh', source: command, args: ['notify'] }, policy, { stdin: 'pipe' });
  const errors = keepErrors(running, 500);
  running.stdin?.end(`${input}\n`);
  const { code, signal, error, timedOut } = await exitWithin(running, TIMEOUT_MS);
  if (code === 0) return undefined;
  return { why: `It ended with ${error?.message ?? signal ?? `code ${code}`}. ${errors().trim()}`.trim(), timedOut };
}
