// Lets a process that lacks a credential mask it. Values are stored as they are, because later nodes need them, so the
// process that stores one with a credential in it leaves a fingerprint: an empty file in the run's folder, named by
// the length and hashes of what is to be masked. A credential that the run never stored gets none, so a fingerprint
// is of no help to somebody who guesses passwords.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../expression/evaluate.ts';
import { readRange, syncPath } from '../store/values.ts';
import { digestOf } from '../workspace/files.ts';
import { mayHold, SHORTEST, spansOf, unfinishedTail } from './secrets.ts';

const BASE = 16_777_619;
const CHUNK = 1024 * 1024;

function rollingHash(bytes: Buffer): number {
  return bytes.reduce((hash, byte) => (Math.imul(hash, BASE) + byte) | 0, 0);
}

function fingerprintOf(bytes: Buffer): string {
  return [bytes.length, rollingHash(bytes), digestOf(bytes)].join('_');
}

/** The stretches of `length` bytes whose rolling hash is `wanted`, found in one pass (Rabin-Karp). */
function candidates(bytes: Buffer, length: number, wanted: number): Buffer[] {
  const found: Buffer[] = [];
  if (bytes.length < length) return found;
  let weight = 1;
  for (let power = 0; power < length; power++) weight = Math.imul(weight, BASE);
  let hash = rollingHash(bytes.subarray(0, length));
  for (let start = 0; start + length <= bytes.length; start++) {
    if (hash === wanted) found.push(bytes.subarray(start, start + length));
    hash = (Math.imul(hash, BASE) + (bytes[start + length] ?? 0) - Math.imul(bytes[start] ?? 0, weight)) | 0;
  }
  return found;
}

/** Calls `visit` with plain data and with everything in it, keys too. */
function walk(data: unknown, visit: (part: unknown) => void): void {
  visit(data);
  if (data === null || typeof data !== 'object') return;
  for (const part of Array.isArray(data) ? data : Object.entries(data).flat()) walk(part, visit);
}

/** The credentials of one run: this process's own, and those that other processes found in what they stored. */
export class RunSecrets {
  private readonly runFolder: string;
  private readonly folder: string;
  private readonly known: string[];
  private readonly fingerprints = new Set<string>();
  /** The fingerprints whose text this process has not met yet. */
  private readonly unknown = new Map<string, { length: number; hash: number }>();
  private readonly searchedTo = new Map<string, number>();
  private isRead = false;

  constructor(runFolder: string, own: string[], folder = 'masks') {
    this.runFolder = runFolder;
    this.folder = join(runFolder, folder);
    this.known = [...own];
  }

  /** Call it when newer events have been read, or another process may have had the run. */
  refresh(): void {
    this.isRead = false;
  }

  get isEmpty(): boolean {
    this.read();
    return this.known.length + this.unknown.size === 0;
  }

  /** How many bytes beside a window show the whole of any secret that its edge cuts. */
  get margin(): number {
    return Math.max(this.longestUnknown, ...this.known.map((secret) => Buffer.byteLength(`${secret}…`)));
  }

  /** The length of the longest secret that this process has only a fingerprint of. */
  get longestUnknown(): number {
    this.read();
    return Math.max(0, ...[...this.unknown.values()].map(({ length }) => length));
  }

  /** Makes a secret one of this process's own. With `isAbroad` it gets a fingerprint at once, wherever it may turn up. */
  add(secret: string, isAbroad: boolean): void {
    this.read();
    if (!this.known.includes(secret)) this.known.push(secret);
    this.unknown.delete(fingerprintOf(Buffer.from(secret)));
    if (isAbroad) this.noteBytes(Buffer.from(secret));
  }

  /** What must be masked in some bytes, or in plain data. */
  toMaskIn(data: unknown): string[] {
    this.read();
    if (this.unknown.size === 0) return this.known;
    if (Buffer.isBuffer(data)) this.recognize(data);
    else walk(data, (part) => ['string', 'number'].includes(typeof part) && this.recognize(Buffer.from(String(part))));
    return this.known;
  }

  /** Call it before events or an outcome are stored. It searches them, and the values and logs that they name. */
  note(data: unknown): void {
    if (this.isEmpty) return;
    walk(data, (part) => {
      if (typeof part === 'string') this.noteText(part);
      else if (part !== null && typeof part === 'object') this.noteNamed(part as Record<string, unknown>);
    });
  }

  private noteText(text: string): void {
    if (mayHold(text, this.toMaskIn(text))) this.noteBytes(Buffer.from(text));
  }

  private noteNamed({ text, file, json, bytes, offset, length }: Record<string, unknown>): void {
    let whole = text;
    if (typeof file === 'string' && typeof (bytes ?? length) === 'number') {
      const [path, start] = [join(this.runFolder, file), Number(offset ?? 0)];
      const end = start + Number(bytes ?? length);
      if (!existsSync(path)) return;
      this.noteFile(path, start, end);
      if (json && end <= CHUNK) whole = readRange(path, 0, end).toString();
    }
    if (json && typeof whole === 'string') this.noteJson(whole);
  }

  /** JSON is shown as data, and may spell a secret with escapes. A shell step's may have been cut inside one. */
  private noteJson(json: string): void {
    const isCut = json.includes('"truncated":true');
    if (!isCut && !json.includes('\\')) return;
    walk(parseJson(json), (part) => {
      if (typeof part !== 'string') return;
      const bytes = Buffer.from(part);
      const kept = isCut ? unfinishedTail(bytes, this.known) : 0;
      if (kept >= SHORTEST) this.known.push(bytes.subarray(-kept).toString());
      this.noteText(part);
    });
  }

  private noteFile(path: string, start: number, end: number): void {
    const searched = this.searchedTo.get(path) ?? 0;
    for (let at = Math.max(start, searched); at < end; at += CHUNK) {
      const from = Math.max(0, at - this.margin);
      this.noteBytes(readRange(path, from, Math.min(end, at + CHUNK) - from));
    }
    if (start <= searched) this.searchedTo.set(path, Math.max(end, searched));
  }

  noteBytes(bytes: Buffer): void {
    const found = new Set(spansOf(bytes, this.toMaskIn(bytes)).map((span) => bytes.toString('latin1', ...span)));
    for (const piece of found) {
      const fingerprint = fingerprintOf(Buffer.from(piece, 'latin1'));
      if (this.fingerprints.has(fingerprint)) continue;
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.folder, fingerprint), '');
      for (const folder of [this.folder, this.runFolder]) syncPath(folder);
      this.fingerprints.add(fingerprint);
    }
  }

  private recognize(bytes: Buffer): void {
    for (const [fingerprint, { length, hash }] of this.unknown) {
      const match = candidates(bytes, length, hash).find((piece) => fingerprintOf(piece) === fingerprint);
      if (!match) continue;
      this.unknown.delete(fingerprint);
      this.known.push(match.toString());
    }
  }

  private read(): void {
    if (this.isRead) return;
    this.isRead = true;
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    const fresh = names.filter((name) => !this.fingerprints.has(name) && /^\d+_-?\d+_\w+$/.test(name));
    const own = fresh.length > 0 ? this.known.map((secret) => fingerprintOf(Buffer.from(secret))) : [];
    for (const name of fresh) {
      const [length = 0, hash = 0] = name.split('_').map(Number);
      this.fingerprints.add(name);
      if (!own.includes(name)) this.unknown.set(name, { length, hash });
    }
  }
}
