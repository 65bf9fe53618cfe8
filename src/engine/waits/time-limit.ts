// The `timeout` of a node that has children. Time that their turns spend in a provider's queue does not count.
import { childPrefix } from '../scope.ts';
import type { Task } from '../task.ts';

/** While a turn stays in the queue, the time that is left does not shrink. It is looked at no more often than this. */
const RECHECK_MS = 1000;

/** Calls `onPassed` once the children have had their time. The function that it gives lifts the limit. */
export function limitTime(task: Task, ms: number, onPassed: () => void): () => void {
  const { engine, state } = task.machine;
  const { waits } = engine;
  let isLifted = false;
  const limit = {
    since: task.state.startedAt ?? engine.now,
    ms,
    onPassed: engine.settings.hasQueues ? check : onPassed,
  };

  function check(): void {
    const since = waits.startOf(limit);
    const until = engine.now;
    task.begin({ type: 'queue-time', within: childPrefix(state.scope, task.node), since, until }, (outcome) => {
      if (isLifted) return;
      const queued = outcome.type === 'queue-time' ? outcome.ms : 0;
      if (until >= since + ms + queued) return onPassed();
      limit.ms = Math.max(ms + queued, until - since + Math.max(RECHECK_MS, queued / 100));
      waits.limits.add(limit);
    });
  }

  waits.limits.add(limit);
  return () => {
    isLifted = true;
    waits.limits.delete(limit);
  };
}
