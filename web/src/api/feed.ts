import { useEffect, useEffectEvent, useRef, useState, useSyncExternalStore } from 'react';
import { readJson } from '../../../src/expression/json.ts';
import type { StatusEvent } from './ahead.ts';
import { apiAddress } from './client.ts';
import { queryClient } from './queries.ts';
import type { FeedEvent, RunRecord } from './types.ts';

/** After each refresh, rest this many times as long as it took, which bounds a watcher's share of the server. */
const REST = 4;
const MIN_REST_MS = 25;
/** More status events than a run makes between two refreshes. */
const RECENT = 1000;

/** Runs `work` at once, and once more after a rest if it was asked for again meanwhile. */
function paced(work: () => Promise<unknown>): () => Promise<void> {
  let busy = false;
  let wanted = false;
  return async (): Promise<void> => {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted) {
      wanted = false;
      const began = performance.now();
      await work();
      await new Promise((done) => setTimeout(done, Math.max(MIN_REST_MS, (performance.now() - began) * REST)));
    }
    busy = false;
  };
}

async function refresh(...queryKey: string[]): Promise<void> {
  // Invalidation does not restart a query's first fetch, whose reply may predate the event.
  await queryClient.refetchQueries({ queryKey, fetchStatus: 'fetching' }, { cancelRefetch: false });
  await queryClient.invalidateQueries({ queryKey });
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener('visibilitychange', notify);
  return () => document.removeEventListener('visibilitychange', notify);
}

/** Keeps a live run's queries fresh from its feed. `recent` has the events that a record may not reflect yet. */
export function useFeed({ id, seq, endedAt }: RunRecord): { lost: boolean; recent: StatusEvent[] } {
  const [recent, setRecent] = useState<StatusEvent[]>([]);
  const [lost, setLost] = useState(false);
  // A browser opens six connections to a host at most, so hidden tabs give theirs up.
  const visible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const live = endedAt === null && visible;
  const shownSeq = useEffectEvent(() => seq);

  useEffect(() => {
    if (!live) return;
    const refreshRun = paced(() => refresh('runs', id));
    const refreshOutput = paced(() => refresh('runs', id, 'output'));
    const refreshInbox = paced(() => refresh('inbox'));
    const source = new EventSource(apiAddress(['runs', id, 'events'], { after: shownSeq() }));
    let ended = false;
    source.onopen = (): void => {
      setLost(false);
      // The feed starts after the record, and what else is on the page may be older than that.
      void refreshRun();
      void refreshInbox();
    };
    source.onerror = (): void => setLost(!ended);
    source.onmessage = ({ data }: MessageEvent<string>): void => {
      const event = readJson<FeedEvent>(data);
      const { type, scope } = event;
      if (event.type === 'node.started' || event.type === 'node.ended') {
        setRecent((earlier) => [...earlier.slice(-RECENT), event]);
      }
      ended = type === 'run.ended' && scope === '';
      void (type === 'node.output' ? refreshOutput() : refreshRun());
      if (ended || type.startsWith('gate.')) void refreshInbox();
    };
    return (): void => {
      source.close();
      setLost(false);
      // The record can show the end before the feed has delivered it, and the other queries must catch up.
      void refreshRun();
    };
  }, [id, live]);

  // With no feed, only the record tells that the run has moved: it may have been resumed and have ended again.
  const caughtUpTo = useRef(seq);
  useEffect(() => {
    if (!live && caughtUpTo.current !== seq) void refresh('runs', id);
    caughtUpTo.current = seq;
  }, [id, live, seq]);

  return { lost, recent };
}
