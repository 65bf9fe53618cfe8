// A request that fails in passing is sent again, so that the tools which the turn has run are not run again.
import { setTimeout as sleep } from 'node:timers/promises';
import { LONGEST_RETRY_WAIT_MS, type Turn, TurnError } from '../driver/types.ts';

/** The waits before each new try, where the endpoint names none. */
const BACKOFF_MS = [500, 1000, 2000];

/** Undefined if the request is not to be sent again. */
function waitAfter(error: TurnError, retries: number): number | undefined {
  const backoff = BACKOFF_MS[retries];
  if (error.class !== 'transient' || backoff === undefined) return undefined;
  const resetsAt = error.outage?.resetsAt;
  // The random part keeps the nodes that one overload hit from all coming back at once.
  if (resetsAt === undefined) return Math.round(backoff * (1 + Math.random() / 4));
  const asked = Math.max(0, resetsAt - Date.now());
  return asked <= LONGEST_RETRY_WAIT_MS ? asked : undefined;
}

export async function withRetries<Result>(turn: Turn, request: () => Promise<Result>): Promise<Result> {
  for (let retries = 0; ; retries++) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof TurnError) || turn.signal.aborted) throw error;
      const waitMs = waitAfter(error, retries);
      if (waitMs === undefined) throw error;
      turn.onNotice(`The request is sent again in ${(waitMs / 1000).toFixed(1)} s, after: ${error.message}`);
      // Like a running tool, the wait does not count toward `idle_timeout`.
      turn.activity.toolStarted('retry');
      await sleep(waitMs, undefined, { signal: turn.signal }).finally(() => turn.activity.toolEnded('retry'));
    }
  }
}
