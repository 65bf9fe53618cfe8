import { createHash } from 'node:crypto';
import {
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { Failure } from '../engine/failure.ts';
import { INLINE_LIMIT, type StoredValue, type Value, type Values } from '../engine/value.ts';
import { parseJson } from '../expression/evaluate.ts';
import type { Json } from '../expression/types.ts';
import { digestOf } from '../workspace/files.ts';

/** A task list is read once for each of its tasks, so the last few values parsed are kept. */
const PARSED_KEPT = 4;

export function syncPath(path: string): void {
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

export function readRange(file: string, offset: number, length: number): Buffer {
  const fd = openSync(file, 'r');
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(fd, buffer, 0, length, offset));
  } finally {
    closeSync(fd);
  }
}

/** Goes through a file in constant memory. Each chunk is only valid until the next. */
export function* chunksOf(file: string): Generator<Buffer> {
  const fd = openSync(file, 'r');
  try {
    const buffer = Buffer.allocUnsafe(1 << 20);
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer)) yield buffer.subarray(0, size);
  } finally {
    closeSync(fd);
  }
}

export function digestOfFile(file: string): string {
  const hash = createHash('sha256');
  for (const chunk of chunksOf(file)) hash.update(chunk);
  return hash.digest('hex');
}

function sizeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.size;
}

/** One run's values. A stored one is on disk before any event names it. */
export class FileValues implements Values {
  readonly folder: string;
  private readonly parsed = new Map<string, Json | undefined>();

  constructor(folder: string) {
    this.folder = folder;
  }

  /** A file with the value's exact bytes. */
  path(value: Value): string {
    const { file, bytes } = 'file' in value ? value : this.store(Buffer.from(value.text));
    const path = join(this.folder, file);
    const size = sizeOf(path);
    if (size === bytes) return path;
    const what = size === undefined ? 'is missing' : `is damaged: it has ${size} bytes, not ${bytes}`;
    throw new Failure(
      `The stored value ${path} ${what}. Resume with --from the node that made it, to make it again.`,
      'fatal',
    );
  }

  read(value: Value): string {
    return 'text' in value ? value.text : readFileSync(this.path(value), 'utf8');
  }

  parse(value: Value): Json | undefined {
    if ('text' in value) return parseJson(value.text);
    const data = this.parsed.has(value.file) ? this.parsed.get(value.file) : parseJson(this.read(value));
    this.parsed.delete(value.file);
    this.parsed.set(value.file, data);
    if (this.parsed.size > PARSED_KEPT) this.parsed.delete(this.parsed.keys().next().value ?? '');
    return data;
  }

  write(text: string, json?: true): Value {
    const value = text.length > INLINE_LIMIT ? this.store(Buffer.from(text)) : { text };
    return json ? { ...value, json } : value;
  }

  store(bytes: Buffer): StoredValue {
    const digest = digestOf(bytes);
    const file = `values/${digest}`;
    const path = join(this.folder, file);
    if (sizeOf(path) !== bytes.length) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      const partial = `${path}.${process.pid}`;
      writeFileSync(partial, bytes, { flush: true, mode: 0o400 });
      renameSync(partial, path);
      syncPath(dirname(path));
    }
    return { file, bytes: bytes.length, digest };
  }
}
