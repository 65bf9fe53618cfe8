// Effects as activities, each on the worker that holds the checkout.
import {
  ActivityFailure,
  CancellationScope,
  condition,
  isCancellation,
  proxyActivities,
  sleep,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import { ABORTED, type Effect, type Outcome } from '../../engine/effects.ts';
import {
  type Activities,
  type Brief,
  type Holder,
  isRepeatable,
  lostWorker,
  type Memory,
  poolQueue,
  type Receipt,
  workerQueue,
} from '../protocol.ts';
import { type Outbox, steady } from './outbox.ts';

/** With the limit on a payload, it keeps one decision within the size of a message to the server. */
const MOST_AT_ONCE = 200;

export class Dispatcher {
  private readonly brief: Brief;
  private readonly memory: Memory;
  private readonly outbox: Outbox;
  private readonly scopes = new Map<number, CancellationScope>();
  private lost = 0;
  private active = 0;

  constructor(brief: Brief, memory: Memory, outbox: Outbox) {
    this.brief = brief;
    this.memory = memory;
    this.outbox = outbox;
  }

  async perform(effect: Effect): Promise<Outcome> {
    const scope = new CancellationScope();
    this.scopes.set(effect.id, scope);
    try {
      return await scope.run(() =>
        effect.type === 'yield' ? sleep(1).then((): Outcome => ({ type: 'yield' })) : this.limited(effect),
      );
    } catch (error) {
      if (isCancellation(error)) return ABORTED;
      throw error;
    } finally {
      this.scopes.delete(effect.id);
    }
  }

  cancel(id: number): void {
    this.scopes.get(id)?.cancel();
  }

  private async limited(effect: Effect): Promise<Outcome> {
    while (this.active >= MOST_AT_ONCE) await condition(() => this.active < MOST_AT_ONCE);
    this.active++;
    try {
      const needsCheckout = !['read', 'check', 'queue-time'].includes(effect.type);
      return await (needsCheckout ? this.place(effect) : steady(120).inspect(this.brief.launch, effect));
    } finally {
      this.active--;
    }
  }

  /** Assigns the effect, again and again, until a worker starts it. From then on, only the engine may try it again. */
  private async place(effect: Effect): Promise<Outcome> {
    for (;;) {
      const receipt = await this.assign(effect);
      if (receipt.type === 'unrecorded') {
        await this.outbox.flush();
        await sleep('1s');
        continue;
      }
      const { holder } = receipt;
      if (holder && receipt.type === 'declined') this.lost = Math.max(this.lost, holder.epoch);
      if (holder && holder.epoch >= (this.memory.holder?.epoch ?? 0))
        this.memory.holder = holder.epoch > this.lost ? holder : undefined;
      if (receipt.type === 'performed') return receipt.outcome;
    }
  }

  private async assign(effect: Effect): Promise<Receipt> {
    const { holder } = this.memory;
    const { taskQueue } = workflowInfo();
    const { perform } = proxyActivities<Activities>({
      taskQueue: holder ? workerQueue(taskQueue, holder.worker) : poolQueue(taskQueue),
      scheduleToStartTimeout: holder && this.brief.lostAfterMs,
      startToCloseTimeout: '365 days',
      heartbeatTimeout: this.brief.lostAfterMs,
      retry: { maximumAttempts: 1 },
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
      summary: effect.key.node.slice(0, 100),
    });
    const { launch, lineage } = this.brief;
    const batch = this.outbox.unwritten();
    try {
      const receipt = await perform({ launch, lineage, effect, batch, lost: this.lost });
      if (batch && receipt.type !== 'unrecorded') this.outbox.written(batch);
      return receipt;
    } catch (error) {
      if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
      const { cause } = error;
      if (!(cause instanceof TimeoutFailure)) {
        const problem = { message: `Its worker could not run it: ${cause?.message}`, class: 'fatal' } as const;
        return { type: 'performed', outcome: { type: 'failed', problem } };
      }
      if (cause.timeoutType === 'SCHEDULE_TO_START' || isRepeatable(effect)) return { type: 'declined', holder };
      const last = holder ?? (cause.lastHeartbeatDetails as Holder | undefined);
      if (last) this.lost = Math.max(this.lost, last.epoch);
      return { type: 'performed', holder: last, outcome: lostWorker(last?.worker) };
    }
  }
}
