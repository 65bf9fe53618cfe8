// What the service does for triggers. Any number of processes may do it at once.
import type { Pass, PassOptions, RunHandle } from '../app/api.ts';
import { type Core, isOpen } from '../app/core.ts';
import { reconcile } from '../app/overview.ts';
import { messageOf } from '../errors/refusal.ts';
import { ringBell } from '../workspace/bell.ts';
import { followFiles } from './follow.ts';
import { isPollDue, passPoll } from './poll.ts';
import { workThrough } from './queue.ts';
import { recoverRuns } from './recovery.ts';
import { keepRetention } from './retention.ts';
import { type StoredTrigger, TriggerTables } from './tables.ts';
import { passTime } from './times.ts';

/** A process that is killed rings no bell, and neither does a run that ends elsewhere, nor a file that is edited. */
const LOOK_AGAIN_MS = 2000;
const RETRY_MS = 10_000;

export class TriggerPasses {
  private readonly since = Date.now();
  /** The polls and queues that are under way in this process. */
  private readonly working = new Map<string, Promise<void>>();
  /** For each queue that has stalled, whether it is worth trying again. */
  private readonly stalled = new Map<number, (trigger: StoredTrigger) => boolean>();
  private readonly problems: string[] = [];
  private pruneAt = 0;

  /** A slow poll or a new worktree holds up nothing else. */
  private begin(name: string, work: () => Promise<void>): void {
    if (this.working.has(name)) return;
    const done = work()
      .catch((error: unknown) => void this.problems.push(messageOf(error)))
      .finally(() => this.working.delete(name));
    this.working.set(name, done);
  }

  private async workOn(core: Core, trigger: StoredTrigger, took: Took, signal?: AbortSignal): Promise<void> {
    if (this.stalled.get(trigger.number)?.(trigger) === false) return;
    this.stalled.delete(trigger.number);
    const stall = await workThrough(core, trigger, took, () => !signal?.aborted);
    if (!stall) return;
    const at = performance.now();
    this.stalled.set(trigger.number, ({ errors }) => {
      if (performance.now() - at > RETRY_MS) return true;
      // Enabling the workflow again clears its error.
      if (stall.holder === undefined) return !errors.start;
      const holder = core.store.get(stall.holder);
      return !holder || !isOpen(holder);
    });
  }

  private beginQueues(core: Core, took: Took, signal?: AbortSignal): void {
    for (const trigger of new TriggerTables(core.store.db).withQueue())
      this.begin(`queue ${trigger.number}`, () => this.workOn(core, trigger, took, signal));
  }

  private async beginAll(core: Core, took: Took, signal?: AbortSignal): Promise<void> {
    // A run that is resumed keeps its place ahead of the queue.
    if (core.backend.isLocal) {
      await reconcile(core);
      const { resumed, problems } = await recoverRuns(core);
      for (const handle of resumed) took(handle);
      this.problems.push(...problems);
    }
    await followFiles(core);
    if (signal?.aborted) return;
    const now = Date.now();
    for (const trigger of new TriggerTables(core.store.db).maybeDue(now)) {
      if (trigger.spec.on.kind !== 'poll') passTime(core, trigger.number, this.since);
      else if (isPollDue(trigger, now))
        this.begin(`poll ${trigger.number}`, async () => {
          await passPoll(core, trigger.number, signal);
          ringBell(core.place.home);
        });
    }
    this.beginQueues(core, took, signal);
    if (core.backend.isLocal && performance.now() >= this.pruneAt)
      this.begin('retention', async () => {
        this.pruneAt = performance.now() + RETRY_MS;
        this.pruneAt = (await keepRetention(core)) + performance.now();
      });
  }

  private async finish(): Promise<void> {
    await Promise.all(this.working.values());
  }

  private takeProblems({ store }: Core): string[] {
    const failing = new TriggerTables(store.db)
      .failing()
      .map(
        ({ workflow, name, errors }) =>
          `The trigger "${name}" of "${workflow}" fails. ${errors.start ?? errors.source}`,
      );
    return [...this.problems.splice(0), ...failing];
  }

  /** For `wake`. Nothing comes after it, so it stays to start what queues behind its own runs. */
  private async passOnce(core: Core): Promise<Pass> {
    const woken: RunHandle[] = [];
    const running = new Set<Promise<unknown>>();
    const took = (handle: RunHandle): void => {
      const rested: Promise<unknown> = restOf(handle).then(() => running.delete(rested));
      running.add(rested);
      woken.push(handle);
    };
    await this.beginAll(core, took);
    await this.finish();
    for (;;) {
      const hadRested = woken.length - running.size;
      this.beginQueues(core, took);
      await this.finish();
      if (hadRested === woken.length) return { woken, problems: this.takeProblems(core) };
      if (hadRested === woken.length - running.size) await Promise.race(running);
    }
  }

  async pass(core: Core, { once, signal }: PassOptions): Promise<Pass> {
    if (once) return this.passOnce(core);
    const now = Date.now();
    await this.beginAll(core, (handle) => void restOf(handle).then(() => ringBell(core.place.home)), signal);
    const next = new TriggerTables(core.store.db).firstTimeAfter(now) ?? Number.POSITIVE_INFINITY;
    return { nextAt: Math.min(next, now + LOOK_AGAIN_MS), problems: this.takeProblems(core), working: this.finish() };
  }
}

type Took = (handle: RunHandle) => void;

/** A run whose commit fails is left for recovery, which the next pass sees to. */
function restOf(handle: RunHandle): Promise<void> {
  return handle.settled({ wait: false }).catch(() => {});
}
