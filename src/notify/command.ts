import { endOf } from '../errors/shorten.ts';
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
  let said = '';
  let timedOut = false;
  running.stdout.resume();
  running.stderr.on('data', (chunk: Buffer) => {
    said = endOf(said + chunk.toString(), 500);
  });
  running.stdin?.end(`${input}\n`);
  const timer = setTimeout(() => {
    timedOut = true;
    void running.end();
  }, TIMEOUT_MS);
  const { code, signal, error } = await running.exited;
  clearTimeout(timer);
  if (code === 0) return undefined;
  return { why: `It ended with ${error?.message ?? signal ?? `code ${code}`}. ${said.trim()}`.trim(), timedOut };
}
