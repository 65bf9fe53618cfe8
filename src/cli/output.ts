// Everything that the command line writes goes through here, so that a reader that went away harms nothing.

import { codeOf, messageOf } from '../errors/refusal.ts';
import { writeJson } from '../expression/json.ts';

const closing = new AbortController();
let fault: unknown;
let hasDocument = false;

/** Aborts when stdout can take no more. */
export const stdoutClosed: AbortSignal = closing.signal;

export function guardOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error) => {
    // A reader that has seen enough is no fault. A full disk is.
    if (!['EPIPE', 'ECONNRESET', 'EIO'].includes(codeOf(error) ?? '')) fault ??= error;
    closing.abort();
  });
}

export function write(text: string | Uint8Array): void {
  if (text.length > 0 && !stdoutClosed.aborted) process.stdout.write(text);
}

/** Gives the exit code 0, for a command that ends by printing. */
export function print(lines: string[]): 0 {
  if (lines.length > 0) write(`${lines.join('\n')}\n`);
  return 0;
}

export function printError(lines: string[]): void {
  if (lines.length > 0) process.stderr.write(`${lines.join('\n')}\n`);
}

/** Prints the command's one document. A later one, such as an error while closing, is left to stderr. */
export function printJson(document: unknown): 0 {
  if (!hasDocument) write(`${writeJson(document, process.stdout.isTTY ? 2 : undefined)}\n`);
  hasDocument = true;
  return 0;
}

function flush(stream: NodeJS.WriteStream): Promise<unknown> | undefined {
  return stream.writableLength > 0 ? new Promise((done) => stream.write('', done)) : undefined;
}

/** Waits for a slow reader, so that what is still to print stays on disk and not in memory. */
export async function drained(): Promise<void> {
  if (!stdoutClosed.aborted) await flush(process.stdout);
}

export async function exit(code: number): Promise<void> {
  await drained();
  // A failed write reports itself on the next turn of the loop.
  await new Promise(setImmediate);
  if (fault) printError([`error: The output could not be written: ${messageOf(fault)}`]);
  await flush(process.stderr);
  process.exit(fault && code === 0 ? 1 : code);
}
