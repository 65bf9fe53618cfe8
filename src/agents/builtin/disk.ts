// Reads and writes a file for the built-in loop's tools, which run in Tramline's own process.
import { constants, mkdir, open, readlink, realpath, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { launch } from '../../process/launch.ts';
import { policyOf } from '../driver/policy.ts';
import type { Turn } from '../driver/types.ts';

const MAX_FILE_BYTES = 20 * 1024 * 1024;

export async function readText({ sandbox }: Turn, file: string): Promise<string> {
  // Opening or reading a pipe or a device might never end.
  const handle = await open(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    // A sandboxed process may have put a link on the way since the path was checked. Linux says what was opened.
    const opened = sandbox && (await readlink(`/proc/self/fd/${handle.fd}`).catch(() => realpath(file)));
    if (opened && !sandbox.mayRead(opened)) throw new Error(`${file} is outside the sandbox.`);
    const info = await handle.stat();
    if (!info.isFile()) throw new Error(`${file} is not a regular file.`);
    if (info.size > MAX_FILE_BYTES) throw new Error(`${file} is too large (${info.size} bytes).`);
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await handle.readFile());
  } finally {
    await handle.close();
  }
}

/** In a sandbox a process does it, so that the system decides what may be written. */
export async function writeText(turn: Turn, file: string, content: string): Promise<void> {
  if (!turn.sandbox) {
    await mkdir(dirname(file), { recursive: true });
    return writeFile(file, content);
  }
  const command = { shell: '/bin/sh', source: 'mkdir -p "$1" && cat >"$2"', args: ['write', dirname(file), file] };
  const { stdin, stdout, stderr, exited, end } = launch(command, policyOf(turn), { stdin: 'pipe' });
  const stop = (): Promise<void> => end();
  turn.signal.addEventListener('abort', stop);
  stdin?.end(content);
  stdout.resume();
  const [said, { code }] = await Promise.all([stderr.toArray(), exited]);
  turn.signal.removeEventListener('abort', stop);
  if (code !== 0) throw new Error(Buffer.concat(said).toString().trim() || `${file} could not be written.`);
}
