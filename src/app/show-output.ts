// What nodes streamed: a piece of it for the feed, or a window on all of it.
import { join } from 'node:path';
import type { JournalEvent } from '../engine/events.ts';
import { readLogRange } from '../runtime/log-file.ts';
import { maskBytes, type Span, unfinishedTail } from '../runtime/secrets.ts';
import type { StoredRun } from '../store/store.ts';
import type { OutputQuery, Runs } from './api.ts';
import type { Core } from './core.ts';
import { Display } from './show-value.ts';

type OutputEvent = Extract<JournalEvent, { type: 'node.output' }>;

/** Of one event's text, the feed carries at most this much: its end. */
const TEXT_LIMIT = 64 * 1024;
const WINDOW = 256 * 1024;

const lengthOf = (event: OutputEvent): number => ('text' in event ? Buffer.byteLength(event.text) : event.length);

/** Part of an event's bytes, masked. The log beside that part shows the whole of a secret that its edge cuts. */
function maskedPart(show: Display, event: OutputEvent, [start, end]: Span): Buffer {
  const { secrets } = show;
  const masked = (wide: Buffer, window: Span): Buffer => maskBytes(wide, secrets.toMaskIn(wide), window);
  if ('text' in event) return masked(Buffer.from(event.text), [start, end]);
  const { margin } = secrets;
  const before = Math.min(margin, event.offset + start);
  const wide = readLog(show, event, start - before, end + margin);
  if (wide) return masked(wide, [before, before + end - start]);
  return Buffer.from(`[The log file ${event.file} is missing.]\n`);
}

function readLog(show: Display, event: OutputEvent, start: number, end: number): Buffer | undefined {
  if ('text' in event) return Buffer.from(event.text).subarray(start, end);
  try {
    return readLogRange(join(show.values.folder, event.file), event.offset + start, end - start);
  } catch {
    return undefined;
  }
}

/** How many bytes at the start are the rest of a character. */
function restOfCharacter(bytes: Buffer): number {
  const first = bytes.subarray(0, 4).findIndex((byte) => (byte & 0xc0) !== 0x80);
  return Math.max(0, first);
}

export function showOutput(show: Display, event: OutputEvent): { text: string; omittedBytes?: number } {
  const length = lengthOf(event);
  let start = Math.max(0, length - TEXT_LIMIT);
  // Text that is cut begins at the next line, if one is near.
  const near = start > 0 && readLog(show, event, start, start + 4096);
  if (near) start += near.indexOf(0x0a) + 1 || restOfCharacter(near);
  return { text: maskedPart(show, event, [start, length]).toString(), omittedBytes: start || undefined };
}

/** All that one visit streamed, on every stream, as one run of bytes. */
class VisitOutput {
  readonly bytes: number;
  /** The bytes that the query asks for. */
  readonly window: Span;
  private readonly pieces: OutputEvent[];
  private readonly show: Display;

  constructor(core: Core, run: StoredRun, query: OutputQuery) {
    const { scope = '', node, offset = 0, length = WINDOW } = query;
    const journal = core.store.journal(run);
    const visit = query.visit ?? journal.visits(scope, node).findLast((row) => row.startedAt !== undefined)?.visit;
    this.pieces = [...journal.events(0, { scope, node })].filter(
      (event): event is OutputEvent => event.type === 'node.output' && event.visit === visit,
    );
    this.show = new Display(core, run);
    this.bytes = this.pieces.reduce((sum, piece) => sum + lengthOf(piece), 0);
    const start = Math.min(this.bytes, offset < 0 ? Math.max(0, this.bytes + offset) : offset);
    this.window = [start, Math.min(this.bytes, start + length)];
  }

  masked(span: Span): Buffer {
    return Buffer.concat(this.parts(span).map(([piece, part]) => maskedPart(this.show, piece, part)));
  }

  /** The window, less the parts of characters at its edges. */
  wholeCharacters(): Span {
    const [start, end] = this.window;
    const read = (span: Span): Buffer =>
      Buffer.concat(this.parts(span).flatMap(([piece, part]) => readLog(this.show, piece, ...part) ?? []));
    const tail = end < this.bytes && end - start > 8 ? unfinishedTail(read([end - 3, end]), []) : 0;
    return [start + restOfCharacter(read([start, Math.min(end, start + 4)])), end - tail];
  }

  private parts([start, end]: Span): [OutputEvent, Span][] {
    const parts: [OutputEvent, Span][] = [];
    let at = 0;
    for (const piece of this.pieces) {
      const [first, last] = [Math.max(start - at, 0), Math.min(end - at, lengthOf(piece))];
      if (first < last) parts.push([piece, [first, last]]);
      at += lengthOf(piece);
    }
    return parts;
  }
}

export function outputOf(core: Core, run: StoredRun, query: OutputQuery): Awaited<ReturnType<Runs['output']>> {
  const { encoding = 'utf8' } = query;
  const output = new VisitOutput(core, run, query);
  const [offset, next] = encoding === 'utf8' ? output.wholeCharacters() : output.window;
  return { text: output.masked([offset, next]).toString(encoding), offset, next, bytes: output.bytes };
}
