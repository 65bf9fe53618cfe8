// A large output's log is also its value's file. A value has no trailing newlines, so those move to a file beside it.
import { existsSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { readRange } from '../store/values.ts';

const restOf = (log: string): string => `${log}.rest`;

/** Cuts the log to `bytes`, and keeps the newlines that came after them. */
export function setNewlinesAside(log: string, bytes: number, newlines: number): void {
  writeFileSync(restOf(log), Buffer.alloc(newlines, '\n'));
  truncateSync(log, bytes);
}

/** Reads a log as it was written. */
export function readLogRange(log: string, offset: number, length: number): Buffer {
  const part = readRange(log, offset, length);
  if (part.length === length || !existsSync(restOf(log))) return part;
  const past = Math.max(0, offset - statSync(log).size);
  return Buffer.concat([part, readRange(restOf(log), past, length - part.length)]);
}
