import type { Retry } from '../workflow/model.ts';
import type { NodeEnding, NodeFact } from './events.ts';
import { Failure, type Problem, Stopped } from './failure.ts';
import type { Task, Work } from './task.ts';
import { delayUntil, finishDelay } from './waits/wait.ts';

const LONGEST_DELAY_MS = 60 * 60 * 1000;

export function mayRetry(task: Task, failure: Problem): boolean {
  const { retry } = task;
  if (!retry) return false;
  const covered = failure.class === 'transient' || (failure.class === 'other' && retry.onError === 'all');
  return covered && task.state.retries < retry.maxAttempts && !task.machine.stopping;
}

export function endingAfter(task: Task, error: unknown): NodeEnding {
  if (!(error instanceof Failure)) throw error;
  const { stopping } = task.machine;
  const failedByItself = !stopping || (stopping.mode === 'drain' && !(error instanceof Stopped));
  if (failedByItself) return { ...error.left, status: 'failed', error: error.message };
  const reason = stopping.ending.error;
  // A node that was waiting lost no work, unless it had failed and was waiting to try again.
  const lostWork = !task.state.open || task.state.retryDue;
  if (stopping.mode === 'interrupt' && lostWork) return { status: 'failed', error: reason };
  return { ...error.left, status: 'cancelled', reason };
}

/** Does a node's work, again after a failure that its `retry` covers. The first attempt has been recorded. */
export function* withAttempts<Ending extends NodeEnding>(
  task: Task,
  started: NodeFact,
  { retry, takesSlot }: { retry?: Retry; takesSlot: boolean },
  work: () => Work<Ending>,
): Work<Ending | NodeEnding> {
  task.retry = retry;
  for (let delayMs: number | undefined; ; ) {
    try {
      if (delayMs !== undefined) yield* delayUntil(task, task.machine.engine.now + delayMs, 'retry');
      else yield* finishDelay(task);
      if (task.state.retryDue) {
        if (takesSlot) yield* task.slot();
        task.checkStop();
        task.record(started, { attempt: task.state.attempt + 1 });
      }
      return yield* work();
    } catch (error) {
      if (!(error instanceof Failure) || !retry || !mayRetry(task, error)) return endingAfter(task, error);
      delayMs = Math.min(retry.delayMs * 2 ** task.state.retries, Math.max(retry.delayMs, LONGEST_DELAY_MS));
      task.record({ type: 'node.retrying', error: error.message, delayMs });
    }
  }
}
