// Waiting for a short command, such as a notification's, which is no node and has no log.
import { endOf } from '../errors/shorten.ts';
import type { Running } from './launch.ts';
import type { Exit } from './types.ts';

/** `setTimeout` fires at once past this. */
export const LONGEST_WAIT_MS = 2 ** 31 - 1;

/** Ends the process if it takes longer than `timeoutMs`. */
export async function exitWithin(running: Running, timeoutMs: number): Promise<Exit & { timedOut: boolean }> {
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    void running.end();
  }, timeoutMs);
  const exit = await running.exited;
  clearTimeout(timer);
  return { ...exit, timedOut };
}

/** Drops the process's output, and gives a way to read the last `length` characters of its errors. */
export function keepErrors(running: Running, length: number): () => string {
  let said = '';
  running.stdout.resume();
  running.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    said = endOf(said + chunk, length);
  });
  return () => said;
}
