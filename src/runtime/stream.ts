import { isUtf8 } from 'node:buffer';
import { randomBytes } from 'node:crypto';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { EMPTY, INLINE_LIMIT, type Value } from '../engine/value.ts';
import { digestOfFile, syncPath } from '../store/values.ts';
import type { Job } from './context.ts';
import { readLogRange, setNewlinesAside } from './log-file.ts';
import { unfinishedTail } from './secrets.ts';

/** Watchers hear of new text this often. */
const ANNOUNCE_MS = 40;
const END_HELD = 4096;
const NEWLINE = 0x0a;
const LONGEST_SECRET = 8192;

/** One stream of a process or a turn. It makes a file only if there is much text, or if the text comes slowly. */
export class Stream {
  bytes = 0;
  private readonly job: Job;
  private readonly name: 'stdout' | 'stderr' | 'reply';
  private held: Buffer[] = [];
  private file?: { name: string; path: string; fd: number };
  private announced = 0;
  private trailingNewlines = 0;
  private timer?: NodeJS.Timeout;
  private readonly filter?: (chunk?: Buffer) => Buffer;

  constructor(job: Job, name: Stream['name']) {
    this.job = job;
    this.name = name;
    this.filter = job.hider?.filter();
  }

  write(chunk: Buffer): void {
    this.keep(this.filter ? this.filter(chunk) : chunk);
  }

  private keep(chunk: Buffer): void {
    if (chunk.length === 0) return;
    if (this.job.keepsNothing) {
      const end = Buffer.from(
        Buffer.concat([...this.held, chunk])
          .subarray(-END_HELD)
          .toString(),
      );
      Object.assign(this, { held: [end], bytes: end.length });
      return;
    }
    const lastText = chunk.findLastIndex((byte) => byte !== NEWLINE);
    this.trailingNewlines = chunk.length - 1 - lastText + (lastText < 0 ? this.trailingNewlines : 0);
    this.bytes += chunk.length;
    this.held.push(chunk);
    if (this.file || this.bytes > INLINE_LIMIT) this.spill();
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      try {
        this.spill();
        const tail = this.slice(Math.max(this.announced, this.bytes - LONGEST_SECRET), this.bytes);
        this.announce(this.bytes - unfinishedTail(tail, this.job.run.secrets));
      } catch {
        // The text is still held, and `close` meets the same fault and reports it.
      }
    }, ANNOUNCE_MS);
  }

  private spill(): void {
    if (!this.file) {
      const name = `logs/${randomBytes(6).toString('hex')}.${this.name}`;
      const path = join(this.job.run.values.folder, name);
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      this.file = { name, path, fd: openSync(path, 'ax') };
    }
    for (; this.held[0]; this.held.shift()) writeFileSync(this.file.fd, this.held[0]);
  }

  private announce(end: number): void {
    const { file, announced: offset, name: stream } = this;
    if (end <= offset) return;
    const where = file ? { file: file.name, offset, length: end - offset } : { text: this.slice(0, end).toString() };
    this.job.report({ type: 'node.output', stream, ...where });
    this.announced = end;
  }

  slice(start: number, end: number): Buffer {
    return this.file ? readLogRange(this.file.path, start, end - start) : Buffer.concat(this.held).subarray(start, end);
  }

  tail(bytes: number): string {
    // A secret that was cut in two would not be masked, so the tail starts at a line where it can.
    const text = this.slice(Math.max(0, this.bytes - bytes), this.bytes)
      .toString()
      .trim();
    return this.bytes > bytes ? `…${text.slice(text.indexOf('\n') + 1)}` : text;
  }

  close(): void {
    if (this.filter) this.keep(this.filter());
    if (this.bytes === 0) return;
    clearTimeout(this.timer);
    try {
      // An event holds only text, so bytes that are not UTF-8 are kept in a file however few they are.
      if (this.file || !isUtf8(this.slice(0, this.bytes))) this.spill();
    } finally {
      if (this.file) closeSync(this.file.fd);
    }
    this.announce(this.bytes);
  }

  /** After `close`: the exact bytes, less trailing newlines unless `bytes` takes them in. */
  value(bytes = this.bytes - this.trailingNewlines): Value {
    if (bytes === 0) return EMPTY;
    if (!this.file || bytes <= INLINE_LIMIT) {
      const all = this.slice(0, bytes);
      return isUtf8(all) ? { text: all.toString() } : this.job.run.values.store(all);
    }
    const { name, path } = this.file;
    if (bytes < this.bytes) setNewlinesAside(path, bytes, this.trailingNewlines);
    syncPath(path);
    syncPath(dirname(path));
    return { file: name, bytes, digest: digestOfFile(path) };
  }
}
