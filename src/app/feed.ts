// The event feed and streamed output, as every surface shows them.
import { join } from 'node:path';
import type { JournalEvent } from '../engine/events.ts';
import type { Value } from '../engine/value.ts';
import type { FeedEvent } from '../record/record.ts';
import { MASK, unfinishedTail } from '../runtime/secrets.ts';
import type { StoredRun } from '../store/store.ts';
import { readRange } from '../store/values.ts';
import type { FollowOptions, OutputQuery, Runs } from './api.ts';
import { type Core, isOpen } from './core.ts';
import { iso } from './show-record.ts';
import { Display } from './show-value.ts';

type OutputEvent = Extract<JournalEvent, { type: 'node.output' }>;

/** Of one event's text, the feed carries at most this much: its end. */
const TEXT_LIMIT = 64 * 1024;
const WINDOW = 256 * 1024;
const PAGE = 200;

const VALUE_FIELDS = [
  'output',
  'stderr',
  'summary',
  'reviewValue',
  'result',
  'arguments',
  'prompt',
  'reply',
  'text',
  'input',
  'rejection',
];
/** What only the engine needs, and may hold values that are not masked. */
const PRIVATE_FIELDS = ['conversation', 'change'];
const TEXT_FIELDS = ['error', 'reason', 'mismatch', 'cause', 'compared', 'tool'];

const lengthOf = (event: OutputEvent): number => ('text' in event ? Buffer.byteLength(event.text) : event.length);

function bytesOf(show: Display, event: OutputEvent, start: number, end: number): Buffer {
  if ('text' in event) return Buffer.from(event.text).subarray(start, end);
  try {
    return readRange(join(show.values.folder, event.file), event.offset + start, end - start);
  } catch {
    return Buffer.from(`[The log file ${event.file} is missing.]\n`);
  }
}

/** A cut start may fall inside a character or a secret, so the text begins at the next line if one is near. */
function cleanStart(bytes: Buffer): number {
  const line = bytes.subarray(0, 4096).indexOf(0x0a) + 1;
  return line > 0 && line < bytes.length
    ? line
    : Math.max(
        0,
        bytes.findIndex((byte) => (byte & 0xc0) !== 0x80),
      );
}

function showOutput(show: Display, event: OutputEvent): { text: string; omittedBytes?: number } {
  const length = lengthOf(event);
  const start = Math.max(0, length - TEXT_LIMIT);
  const bytes = bytesOf(show, event, start, length);
  const skip = start > 0 ? cleanStart(bytes) : 0;
  return { text: show.mask(bytes.subarray(skip).toString()), omittedBytes: start + skip || undefined };
}

function showEvent(show: Display, event: JournalEvent): FeedEvent {
  const { seq, at, type } = event;
  if (event.type === 'node.output' || event.type === 'step.offered') {
    const { scope, node, visit, attempt } = event;
    const own =
      event.type === 'node.output'
        ? { stream: event.stream, ...showOutput(show, event) }
        : { ticket: event.ticket, prompt: show.data(event.offer.prompt) };
    return { seq, at: iso(at), type, scope, node, visit, attempt, ...own } as FeedEvent;
  }
  const shown: Record<string, unknown> = { seq, at: iso(at), type };
  for (const [field, value] of Object.entries(event)) if (!PRIVATE_FIELDS.includes(field)) shown[field] ??= value;
  for (const field of VALUE_FIELDS) if (shown[field]) shown[field] = show.data(shown[field] as Value);
  for (const field of TEXT_FIELDS) if (shown[field]) shown[field] = show.mask(shown[field]);
  if ('message' in event)
    shown.message = typeof event.message === 'string' ? show.mask(event.message) : show.excerpt(event.message);
  if (event.type === 'run.started') shown.inputs = show.inputs(event.inputs);
  if (event.type === 'run.resumed' && event.defaults) shown.defaults = show.inputs(event.defaults);
  return shown as FeedEvent;
}

export function* eventsOf(
  core: Core,
  run: StoredRun,
  options: Parameters<Runs['events']>[1] = {},
): Generator<FeedEvent> {
  const { after, node, scope = '' } = options;
  const show = new Display(core, run);
  for (const event of core.store.journal(run).events(after, node === undefined ? undefined : { scope, node }))
    yield showEvent(show, event);
}

export async function* follow(
  core: Core,
  stored: StoredRun,
  { after = 0, signal }: FollowOptions,
): AsyncGenerator<FeedEvent[]> {
  const { runtime, store } = core;
  const show = new Display(core, stored);
  for (let seq = after; !signal?.aborted; ) {
    // The status is read first, so that a run seen to have ended has no event that the page misses.
    const run = await runtime.recover(runtime.reread(stored));
    const page = store.journal(run).page(seq, PAGE);
    seq = page.at(-1)?.seq ?? seq;
    if (page.length > 0) yield page.map((event) => showEvent(show, event));
    else if (isOpen(run)) await runtime.changed(run, signal);
    else return;
  }
}

export function outputOf(core: Core, run: StoredRun, query: OutputQuery): Awaited<ReturnType<Runs['output']>> {
  const { scope = '', node, length = WINDOW } = query;
  const journal = core.store.journal(run);
  const show = new Display(core, run);
  const visit = query.visit ?? journal.visits(scope, node).findLast((row) => row.startedAt !== undefined)?.visit;
  const pieces = [...journal.events(0, { scope, node })].filter(
    (event): event is OutputEvent => event.type === 'node.output' && event.visit === visit,
  );
  const bytes = pieces.reduce((sum, piece) => sum + lengthOf(piece), 0);
  const wanted = query.offset ?? 0;
  const start = Math.min(bytes, wanted < 0 ? Math.max(0, bytes + wanted) : wanted);
  const end = Math.min(bytes, start + length);

  // A margin on each side shows the whole of any secret that the window's edge cuts.
  const margin = Buffer.byteLength(core.secrets[0] ?? '');
  const from = Math.max(0, start - margin);
  const parts: Buffer[] = [];
  let at = 0;
  for (const piece of pieces) {
    const [first, last] = [Math.max(from - at, 0), Math.min(end + margin - at, lengthOf(piece))];
    if (first < last) parts.push(bytesOf(show, piece, first, last));
    at += lengthOf(piece);
  }
  const wide = Buffer.concat(parts);
  for (const secret of core.secrets) {
    for (let found = wide.indexOf(secret); found >= 0; found = wide.indexOf(secret, found + 1)) {
      const last = found + Buffer.byteLength(secret);
      const isCut = [start - from, end - from].some((edge) => found < edge && edge < last);
      if (isCut) wide.fill(MASK, found, last);
    }
  }
  const window = wide.subarray(start - from, end - from);
  const skip = Math.max(
    0,
    window.subarray(0, 4).findIndex((byte) => (byte & 0xc0) !== 0x80),
  );
  const tail = end < bytes && window.length > 8 ? unfinishedTail(window, []) : 0;
  return {
    text: show.mask(window.subarray(skip, window.length - tail).toString()),
    offset: start + skip,
    next: end - tail,
    bytes,
  };
}
