// What a sleeping node waits for, in the words that every surface uses.

interface Asleep {
  until?: string | number | null;
  event?: string | null;
  reason?: string | null;
  everyMs?: number;
}

/** For an entry of `sleeping` or a `wait.opened` event. It follows the node's name, as in "ci waits for the event done". */
export function sleepWords(
  { until, event, reason, everyMs }: Asleep,
  showTime = (at: Date): string => at.toISOString().replace(/\.\d+Z$/, 'Z'),
): string {
  const time = until === null || until === undefined ? undefined : showTime(new Date(until));
  const limit = time ? `, until ${time}` : '';
  if (event) return `waits for the event ${event}${limit}`;
  if (everyMs !== undefined) return `waits for its command to pass${limit}`;
  if (reason === 'poll') return `waits for its command to pass, and is next due at ${time}`;
  if (reason === 'timeout') return `had no answer by ${time}`;
  if (reason === 'retry') return `waits until ${time} to try again`;
  return reason ? `waits for its ${reason}${limit}` : `sleeps until ${time}`;
}
