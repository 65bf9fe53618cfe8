import type { Outcome, Request } from '../engine/effects.ts';
import type { Event } from '../engine/events.ts';

/** For how long, between `since` and `until`, some turn in a scope that starts with `within` was in a provider's queue. */
export function readQueueTime(
  events: Iterable<Event>,
  { within, since, until }: Extract<Request, { type: 'queue-time' }>,
): Outcome {
  const open = new Map<string, number>();
  const spans: [from: number, to: number][] = [];
  for (const event of events) {
    if (!('node' in event) || !event.scope.startsWith(within)) continue;
    const key = event.scope + event.node;
    const from = open.get(key);
    if (event.type === 'node.notice' && event.queued) open.set(key, event.at);
    else if (from !== undefined && ['turn.prompted', 'turn.ended', 'node.ended'].includes(event.type)) {
      spans.push([from, Math.min(event.at, until)]);
      open.delete(key);
    }
  }
  for (const from of open.values()) spans.push([from, until]);
  let [total, counted] = [0, since];
  for (const [from, to] of spans.sort(([a], [b]) => a - b)) {
    total += Math.max(0, to - Math.max(from, counted));
    counted = Math.max(counted, to);
  }
  return { type: 'queue-time', ms: total };
}
