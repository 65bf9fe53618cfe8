// The event feed, as every surface shows it.
import type { JournalEvent } from '../engine/events.ts';
import type { Value } from '../engine/value.ts';
import type { FeedEvent } from '../record/record.ts';
import type { StoredRun } from '../store/store.ts';
import type { FollowOptions, Runs } from './api.ts';
import { type Core, isOpen } from './core.ts';
import { showOutput } from './show-output.ts';
import { Display, iso } from './show-value.ts';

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
  'query',
  'entries',
  'payload',
];
/** What only the engine needs, and may hold values that are not masked. */
const PRIVATE_FIELDS = ['conversation', 'change', 'fromParent', 'files', 'approval', 'items'];
const TEXT_FIELDS = ['ask', 'chosen', 'id', 'error', 'reason', 'mismatch', 'cause', 'compared', 'tool', 'covers'];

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
  const journal = core.store.journal(run);
  let latest = journal.lastSeq();
  for (const event of journal.events(after, node === undefined ? undefined : { scope, node })) {
    if (event.seq > latest) {
      latest = journal.lastSeq();
      show.secrets.refresh();
    }
    yield showEvent(show, event);
  }
}

export async function* follow(
  core: Core,
  stored: StoredRun,
  { after = 0, signal }: FollowOptions,
): AsyncGenerator<FeedEvent[]> {
  const { backend, store } = core;
  const show = new Display(core, stored);
  for (let seq = after; !signal?.aborted; ) {
    // The status is read first, so that a run seen to have ended has no event that the page misses.
    const run = await backend.refresh(stored);
    const page = store.journal(run).page(seq, PAGE);
    seq = page.at(-1)?.seq ?? seq;
    show.secrets.refresh();
    if (page.length > 0) yield page.map((event) => showEvent(show, event));
    else if (isOpen(run)) await backend.changed(run, signal);
    else return;
  }
}
