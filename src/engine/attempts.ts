import type { Retry } from '../workflow/model.ts';
import type { NodeEnding, NodeFact } from './events.ts';
import { Failure, Stopped } from './failure.ts';
import type { Task, Work } from './task.ts';

const LONGEST_DELAY_MS = 60 * 60 * 1000;

function mayRetry(task: Task, retry: Retry, failure: Failure): boolean {
  const covered = failure.class === 'transient' || (failure.class === 'other' && retry.onError === 'all');
  return covered && task.state.retries < retry.maxAttempts && !task.machine.stopping;
}

export function endingAfter(task: Task, error: unknown): NodeEnding {
  if (!(error instanceof Failure)) throw error;
  const { stopping } = task.machine;
  const failedByItself = !stopping || (stopping.mode === 'drain' && !(error instanceof Stopped));
  if (failedByItself) return { ...error.left, status: 'failed', error: error.message };
  const reason = stopping.ending.error;
  // A question that was waiting lost no work.
  if (stopping.mode === 'interrupt' && !task.state.open) return { status: 'failed', error: reason };
  return { ...error.left, status: 'cancelled', reason };
}

/** Does a node's work, again after a failure that its `retry` covers. The first attempt has been recorded. */
export function* withAttempts<Ending extends NodeEnding>(
  task: Task,
  started: NodeFact,
  retry: Retry | undefined,
  work: () => Work<Ending>,
): Work<Ending | NodeEnding> {
  for (let delayMs: number | undefined; ; ) {
    try {
      if (delayMs !== undefined) {
        yield* task.perform({ type: 'wait', ms: delayMs });
        task.checkStop();
        task.record(started, { attempt: task.state.attempt + 1 });
      }
      return yield* work();
    } catch (error) {
      if (!(error instanceof Failure) || !retry || !mayRetry(task, retry, error)) return endingAfter(task, error);
      delayMs = Math.min(retry.delayMs * 2 ** task.state.retries, Math.max(retry.delayMs, LONGEST_DELAY_MS));
      task.record({ type: 'node.retrying', error: error.message, delayMs });
    }
  }
}
