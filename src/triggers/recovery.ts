// `auto_resume`: the service resumes a run whose process died.
import type { RunHandle } from '../app/api.ts';
import { LockHeld } from '../app/checkout.ts';
import type { Core } from '../app/core.ts';
import { resume } from '../app/resume.ts';
import { Refusal } from '../errors/refusal.ts';
import { enqueue, sendNow } from '../notify/queue.ts';
import type { StoredRun } from '../store/store.ts';
import { describeError } from './failure.ts';

const MOST_TRIES = 3;

/** How often the service has resumed the run since a node last finished. */
function fruitlessTries({ store }: Core, run: StoredRun): number {
  const { recovery } = run.setup;
  if (!recovery) return 0;
  for (const event of store.journal(run).events(recovery.after))
    if (event.type === 'node.ended' && event.status === 'succeeded') return 0;
  return recovery.tries;
}

/** With a `reason`, it notifies of the failure. False if the run has moved since `after`: another process resumed it. */
async function giveUp(core: Core, run: StoredRun, after: number, reason?: string): Promise<boolean> {
  const { store } = core;
  const queued = store.db.transaction(() => {
    if (store.journal(run).lastSeq() !== after || !store.forgoRecovery(run)) return undefined;
    const error = `It was interrupted, and is not resumed. ${reason}`;
    return reason === undefined ? [] : enqueue(core, [{ subject: { event: 'failed', run: run.id, error } }]);
  });
  await sendNow(core, queued ?? []);
  return queued !== undefined;
}

/** Resumes each run that is due for it. A run that cannot be resumed is left, failed, for a person. */
export async function recoverRuns(core: Core): Promise<{ resumed: RunHandle[]; problems: string[] }> {
  const { store } = core;
  const resumed: RunHandle[] = [];
  const problems: string[] = [];
  for (const { number } of store.toRecover()) {
    const run = store.get(number);
    if (run?.status !== 'failed') continue;
    const after = store.journal(run).lastSeq();
    const tries = fruitlessTries(core, run);
    const wasUndone = store.journal(run).event(after)?.type === 'files.restored';
    try {
      if (wasUndone) throw new Refusal('failed', 'It was undone.');
      if (tries >= MOST_TRIES) throw new Refusal('failed', 'It was resumed three times, and no node finished.');
      resumed.push(await resume(core, run.id, {}, { tries: tries + 1, after }));
    } catch (error) {
      if (error instanceof LockHeld) continue;
      const why = describeError(error);
      const isLeft = !(error instanceof Refusal) || (await giveUp(core, run, after, wasUndone ? undefined : why));
      if (isLeft) problems.push(`The run ${run.id} is not resumed. ${why}`);
    }
  }
  return { resumed, problems };
}
