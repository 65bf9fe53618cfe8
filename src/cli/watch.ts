import type { RunHandle, Runs } from '../app/api.ts';
import type { FeedEvent } from '../record/record.ts';

/** Resting between reads gathers a fast run's events into few batches. */
const REST_MS = 40;
const BATCH = 500;

export function endsRun(event: FeedEvent | undefined): boolean {
  return event?.type === 'run.ended' && event.scope === '';
}

export async function* inBatches(events: AsyncIterable<FeedEvent>): AsyncGenerator<FeedEvent[]> {
  let batch: FeedEvent[] = [];
  for await (const event of events) {
    // Output is sent on at once, since one such event can be large.
    if (batch.push(event) < BATCH && event.type !== 'node.output') continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

/** Shows the feed live until `until` resolves, and then whatever had been committed by then. */
export async function watch(
  runs: Runs,
  from: Pick<RunHandle, 'id' | 'after'>,
  until: Promise<unknown>,
  show: (events: FeedEvent[]) => Promise<void> | void,
): Promise<void> {
  const stop = new AbortController();
  let { after } = from;
  let wake = (): void => {};
  const take = (events: FeedEvent[]): Promise<void> | void => {
    after = events.at(-1)?.seq ?? after;
    return show(events);
  };
  const follow = async (): Promise<void> => {
    for await (const events of runs.follow(from.id, { after, signal: stop.signal })) {
      await take(events);
      if (stop.signal.aborted) return;
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, REST_MS);
      });
    }
  };
  const ended = until.finally(() => {
    // With no reason, Node would make an exception for one.
    stop.abort('ended');
    wake();
  });
  // A fault in the display must not end the process while it carries the run, so both are waited for.
  for (const result of await Promise.allSettled([ended, follow()]))
    if (result.status === 'rejected') throw result.reason;
  for await (const events of inBatches(runs.events(from.id, { after }))) await take(events);
}
