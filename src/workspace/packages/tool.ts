import { spawn } from 'node:child_process';
import { codeOf, Refusal } from '../../errors/refusal.ts';
import type { Environment } from '../types.ts';

const TAIL = 4000;

/** Runs a program to its end, or refuses with the last of what it said. */
export function runTool(
  program: string,
  args: string[],
  options: { cwd: string; env: Environment; timeout?: number },
): Promise<void> {
  return new Promise((resolve, reject) => {
    const refuse = (why: string): void => reject(new Refusal('failed', why));
    const child = spawn(program, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'], killSignal: 'SIGKILL' });
    let said = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      said = (said + text).slice(-TAIL);
    });
    child.on('error', (error) =>
      refuse(codeOf(error) === 'ENOENT' ? `${program} is not on the PATH. Install it first.` : error.message),
    );
    child.on('close', (code) => {
      if (code === 0) resolve();
      else if (child.killed) refuse(`It did not finish within ${(options.timeout ?? 0) / 1000} seconds.`);
      else refuse(said.trim() || `${program} ended with exit code ${code}.`);
    });
  });
}
