// Node tells only of the children that it started itself. This learns of the end of the others.
import { constants } from 'node:os';
import type { Libc } from './libc.ts';
import type { Exit } from './types.ts';

const WNOHANG = 1;
/** The timer keeps this process alive, which a signal's listener does not. It also serves a program that has removed the listener. */
const POLL_MS = 100;

const children = new Map<number, (exit: Exit) => void>();
const status = new Int32Array(1);
let timer: NodeJS.Timeout | undefined;
let isListening = false;

function describe(word: number): Exit {
  const number = word & 0x7f;
  if (number === 0) return { code: (word >> 8) & 0xff, signal: null };
  const name = Object.entries(constants.signals).find(([, known]) => known === number)?.[0];
  return { code: null, signal: (name ?? `SIG${number}`) as NodeJS.Signals };
}

/** How a child ended, or nothing if it still runs. */
export function reap(libc: Libc, pid: number): Exit | undefined {
  const found = libc.waitpid(pid, status, WNOHANG);
  if (found === 0) return undefined;
  return found === pid ? describe(status[0] ?? 0) : { code: null, signal: null, error: new Error('its exit was lost') };
}

function collect(libc: Libc): void {
  for (const [pid, resolve] of children) {
    const exit = reap(libc, pid);
    if (!exit) continue;
    children.delete(pid);
    resolve(exit);
  }
  if (children.size > 0) return;
  clearInterval(timer);
  timer = undefined;
}

/** Starts a child with `start`, which gives its id. The promise never rejects. */
export function withExit(libc: Libc, start: () => number): { pid: number; exit: Promise<Exit> } {
  if (!isListening) process.on('SIGCHLD', () => collect(libc));
  isListening = true;
  const pid = start();
  timer ??= setInterval(collect, POLL_MS, libc);
  return { pid, exit: new Promise((resolve) => children.set(pid, resolve)) };
}
