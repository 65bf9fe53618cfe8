// The back end whose runs execute on Temporal's workers. It follows them in the shared directory, and steers them
// through the server.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Backend, GivenAnswer, Schedules } from '../../app/backend.ts';
import { coreOver } from '../../app/core.ts';
import type { Stop } from '../../engine/effects.ts';
import type { SentSignal } from '../../engine/waits/types.ts';
import { messageOf, Refusal } from '../../errors/refusal.ts';
import { enqueueEvents, sendNow } from '../../notify/queue.ts';
import type { Ask } from '../../store/journal.ts';
import { isOpen, type Store, type StoredRun } from '../../store/store.ts';
import { mergeFloors } from '../../workspace/floor.ts';
import type { Place } from '../../workspace/types.ts';
import { type Cluster, connect } from '../ports.ts';
import { childIdOf, workflowIdOf } from '../protocol.ts';
import { type ClusterSettings, noWorker, successorOf } from '../settings.ts';
import { SharedFolder } from '../shared/folder.ts';
import { sharedMemory } from '../shared/memory.ts';
import { Mirror } from '../shared/mirror.ts';

const POLL_MS = 50;
const PAUSED_POLL_MS = 200;
/** When a run's journal has stood still for this long, the server is asked about it, and again at this interval. */
const QUIET_MS = 4000;
const PATIENCE_MS = 30_000;

const idOf = ({ id, setup }: StoredRun): string => workflowIdOf(id, setup.revision);

export class TemporalBackend implements Backend {
  readonly store: Store;
  readonly isLocal = false;
  readonly mirror: Mirror;
  readonly settings: ClusterSettings;
  readonly schedules: Schedules = {
    save: async (...asked) => (await import('./schedules.ts')).saveSchedule(this, ...asked),
    remove: async (...asked) => (await import('./schedules.ts')).removeSchedule(this, ...asked),
  };
  private readonly place: Place;
  private readonly checkedAt = new Map<string, number>();
  /** For each run that is being watched, the latest trouble that the user was told of. */
  private readonly told = new Map<string, { at: number; trouble?: string }>();
  private connection?: Promise<Cluster>;
  private closed = false;

  constructor(place: Place, settings: ClusterSettings) {
    this.place = place;
    this.settings = settings;
    this.mirror = new Mirror(place.home, new SharedFolder(settings.shared));
    this.store = this.mirror.store;
  }

  async beginStart(place: Place): ReturnType<Backend['beginStart']> {
    return (await import('./launch.ts')).beginStart(this, place);
  }

  async memoryOf(place: Place): ReturnType<Backend['memoryOf']> {
    const { describeRepository, stateKeyOf } = await import('./repository.ts');
    const { repository } = describeRepository(place, '');
    return sharedMemory(place.home, this.mirror.shared, stateKeyOf(place, repository));
  }

  async beginResume(place: Place, run: StoredRun): ReturnType<Backend['beginResume']> {
    return (await import('./launch.ts')).beginResume(this, place, run);
  }

  /** Any open run may have moved on. */
  unsettled(): StoredRun[] {
    return this.store.list({ status: ['running', 'paused'] });
  }

  private noWorkerFor(run: StoredRun): string {
    return noWorker(this.settings, this.mirror.manifest(run.id).taskQueue);
  }

  cluster(): Promise<Cluster> {
    this.connection ??= connect(this.settings).catch((error: unknown) => {
      this.connection = undefined;
      throw error;
    });
    return this.connection;
  }

  private caughtUp(run: StoredRun): StoredRun {
    this.mirror.catchUp(run.id);
    return this.store.reread(run);
  }

  private isQuiet(run: StoredRun): boolean {
    const journal = this.store.journal(run);
    return Date.now() - (journal.event(journal.lastSeq())?.at ?? 0) > QUIET_MS;
  }

  /** Catches up, and records as interrupted a run whose workflow was terminated or failed. */
  async refresh(stored: StoredRun): Promise<StoredRun> {
    const run = this.caughtUp(stored);
    const isDue = Date.now() - (this.checkedAt.get(run.id) ?? 0) > QUIET_MS;
    if (!isOpen(run) || !isDue || !this.isQuiet(run)) return run;
    this.checkedAt.set(run.id, Date.now());
    // The journal can be read without the server, and whoever is waiting hears that it is down from `watch`.
    const described = await (await this.cluster()).describe(idOf(run)).catch(() => undefined);
    // A takeover ends the old workflow first, and needs none to go on.
    return described?.open === false && !this.takeoverQueue(run) ? this.interrupt(run) : this.caughtUp(run);
  }

  private async terminate(run: StoredRun): Promise<void> {
    const cluster = await this.cluster();
    await cluster.terminate(idOf(run));
    for (const { scope, status } of this.store.journal(run).scopesBelow(''))
      if (status === 'running') await cluster.terminate(childIdOf(idOf(run), scope));
  }

  /** The task queue to move the run to, if it was paused under an earlier protocol. */
  private takeoverQueue(run: StoredRun): string | undefined {
    return run.status === 'paused' ? successorOf(this.mirror.manifest(run.id).taskQueue) : undefined;
  }

  /** The run, with a workflow that today's workers can serve if it is paused. */
  private async steerable(run: StoredRun): Promise<StoredRun> {
    const queue = this.takeoverQueue(run);
    if (!queue) return run;
    return (await import('./take-over.ts')).takeOver(this, this.place, run, queue, () => this.terminate(run));
  }

  private async interrupt(stored: StoredRun): Promise<StoredRun> {
    await this.terminate(stored);
    const { interruptionOf } = await import('./interrupt.ts');
    const events = await interruptionOf(this.store, this.place, stored);
    const run = this.caughtUp(stored);
    if (!isOpen(run) || run.setup.revision !== stored.setup.revision) return run;
    const entries = events();
    this.mirror.shared.write(run.id, { writer: `${idOf(run)} interrupted`, from: 0, entries });
    const ended = this.caughtUp(run);
    // No worker records these events, so this process tells of them.
    const core = coreOver(this, this.place);
    await sendNow(core, enqueueEvents(core, run.id, entries));
    return ended;
  }

  async stop(stored: StoredRun, stop: Stop): Promise<void> {
    const run = await this.steerable(stored);
    const cluster = await this.cluster();
    await cluster.send(idOf(run), { type: 'stop', stop });
    const deadline = Date.now() + PATIENCE_MS;
    for (let asked = Date.now(); isOpen(await this.refresh(run)); await sleep(POLL_MS)) {
      if (Date.now() - asked < QUIET_MS) continue;
      const why = (await cluster.ping(idOf(run))) ? undefined : this.noWorkerFor(run);
      if (why || Date.now() > deadline)
        throw new Refusal('failed', `The cancel is queued, but the run ${run.id} has not ended yet. ${why ?? ''}`);
      asked = Date.now();
    }
  }

  async answer(stored: StoredRun, { ask, outcome, digest, floor }: GivenAnswer): Promise<boolean> {
    const run = await this.steerable(stored);
    const { shared } = this.mirror;
    // The next node may start before the server replies, so the floor goes first.
    if (JSON.stringify(mergeFloors(run.setup.floor, floor)) !== JSON.stringify(run.setup.floor))
      shared.writing(() => shared.floors(run.id).append(floor));
    const message = { type: 'answer', ticket: ask.ticket, outcome } as const;
    const verdict = await (await this.cluster()).answer(idOf(run), {
      message,
      digest,
      until: 'until' in ask ? ask.until : undefined,
    });
    if (verdict === 'unanswered') {
      const state = `The answer was not confirmed; see whether the gate is still open with: tramline status ${run.id}`;
      throw new Refusal('failed', `${this.noWorkerFor(run)}\n${state}`);
    }
    if (verdict === 'needs-person') {
      const how = `They can type "tramline approve ${run.id}" in a terminal, or use the browser (tramline serve).`;
      throw new Refusal('forbidden', `The workers' floor takes an answer only from a person. ${how}`);
    }
    if (verdict === 'closed') this.checkedAt.delete(run.id);
    await this.refresh(run);
    if (verdict === 'accepted' && (await this.cameTooLate(run, ask)))
      throw new Refusal('conflict', `"${ask.node}" timed out while the answer was on its way, so it came too late.`);
    return verdict === 'accepted';
  }

  /** The root accepts an answer, but a child has its own timer, which may fire before the answer reaches it. */
  private async cameTooLate(run: StoredRun, ask: Ask): Promise<boolean> {
    if (ask.scope === '' || !('until' in ask) || (ask.until ?? 0) > Date.now() + PATIENCE_MS) return false;
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      const isOver = !isOpen(await this.refresh(run));
      const [next] = this.store.journal(run).page(ask.seq, 1, ask);
      if (next || isOver) return next?.type === 'wait.ended';
    }
    return false;
  }

  async signal(stored: StoredRun, signal: SentSignal): Promise<boolean> {
    const run = await this.steerable(stored);
    const verdict = await (await this.cluster()).signal(idOf(run), signal);
    if (verdict === 'unanswered') {
      const state = 'The signal was not confirmed, and may still arrive. With an --id, it is safe to send again.';
      throw new Refusal('failed', `${this.noWorkerFor(run)}\n${state}`);
    }
    if (verdict === 'closed') this.checkedAt.delete(run.id);
    await this.refresh(run);
    return verdict === 'accepted';
  }

  async wake(): Promise<boolean> {
    return false;
  }

  async settled(run: StoredRun, wait = false): Promise<void> {
    const goesOn = ({ status }: StoredRun): boolean =>
      status === 'running' || (wait && this.store.journal(run).scope('')?.timed === true);
    while (!this.closed && goesOn(await this.refresh(run))) await this.changed(run);
  }

  async changed(run: StoredRun, signal?: AbortSignal): Promise<void> {
    this.watch(run);
    await sleep(this.store.reread(run).status === 'paused' ? PAUSED_POLL_MS : POLL_MS, undefined, { signal }).catch(
      () => {},
    );
  }

  /** Says why a run stands still, once for each cause, so that nobody waits in silence. */
  private watch(stored: StoredRun): void {
    const told = this.told.get(stored.id) ?? { at: Date.now() };
    this.told.set(stored.id, told);
    if (this.closed || Date.now() - told.at < QUIET_MS) return;
    const run = this.store.reread(stored);
    if (run.status !== 'running' || !this.isQuiet(run)) return;
    told.at = Number.POSITIVE_INFINITY;
    void this.troubleOf(run)
      .catch(messageOf)
      .then((trouble) => {
        if (trouble && trouble !== told.trouble && !this.closed)
          process.stderr.write(`warning: The run ${run.id} is waiting. ${trouble}\n`);
        Object.assign(told, { at: Date.now(), trouble });
      });
  }

  private async troubleOf(run: StoredRun): Promise<string | undefined> {
    this.mirror.shared.requireRun(run.id);
    const cluster = await this.cluster();
    const { open, trouble } = await cluster.describe(idOf(run));
    if (!open || trouble) return trouble;
    return (await cluster.ping(idOf(run))) ? undefined : this.noWorkerFor(run);
  }

  /** No node runs in this process. */
  async windDown(): Promise<void> {}

  /** The runs go on without this process. */
  async close(): Promise<void> {
    this.closed = true;
    await (await this.connection?.catch(() => undefined))?.close();
    this.store.db.close();
  }
}
