import type { Cancel, Effect } from '../engine/effects.ts';
import type { Event, NodeFact } from '../engine/events.ts';
import { interruption } from '../engine/interruption.ts';
import type { Input, Tree } from '../engine/tree.ts';
import { Refusal } from '../errors/refusal.ts';
import { type Identity, isAlive, ownIdentity } from '../process/identity.ts';
import type { Store, StoredRun } from '../store/store.ts';
import { ringBell } from '../workspace/bell.ts';
import type { RunContext } from './context.ts';
import type { Shortcut } from './perform.ts';
import { type RunningEffect, startEffect } from './start-effect.ts';

const INBOX_POLL_MS = 50;
/** A time that is this near gets a timer of its own. A later one is noticed when the inbox is read. */
const SOON_MS = 60_000;

/** A run in memory, as of the event `seq`. */
export interface LoadedRun {
  context: RunContext;
  tree: Tree;
  shortcut: Shortcut;
  seq: number;
}

/** The leases that this process is working under. A program may open the home twice, so they are not kept in a `Runtime`. */
const held = new Set<string>();

/** Whether a live process is at work on the run. */
export function hasLiveOwner({ owner, id, epoch }: StoredRun): boolean {
  if (!owner) return false;
  const self = ownIdentity();
  return owner.pid === self.pid && owner.started === self.started ? held.has(`${id} ${epoch}`) : isAlive(owner);
}

export interface RunLoopHooks {
  /** Is called inside the transaction that appends the events. */
  appending(events: Event[]): void;
  committed(): void;
}

/**
 * The run loop. Each turn of it decides on all that has arrived, commits the events in one transaction and
 * only then starts the effects. It holds the lease from its first commit until nothing is in flight.
 */
export class RunLoop {
  /** Rejects if a commit failed, and then the run is left for recovery. */
  readonly done: Promise<void>;
  readonly loaded: LoadedRun;
  private readonly store: Store;
  private readonly run: StoredRun;
  private readonly hooks: RunLoopHooks;
  private readonly epoch: number;
  private readonly running = new Map<number, RunningEffect>();
  private inputs: Input[] = [];
  private reports: Event[] = [];
  private effects: (Effect | Cancel)[] = [];
  private owns: boolean;
  private scheduled = false;
  private over = false;
  private releaseShell?: () => void;
  private poll?: NodeJS.Timeout;
  private timer?: NodeJS.Timeout;
  /** What the index has for the run. */
  private alarm?: number;
  private finish: (outcome: Promise<void>) => void = () => {};

  constructor(store: Store, run: StoredRun, loaded: LoadedRun, hooks: RunLoopHooks) {
    this.store = store;
    this.run = run;
    this.loaded = loaded;
    this.hooks = hooks;
    this.epoch = run.epoch + 1;
    this.owns = run.owner !== undefined;
    this.done = new Promise((resolve) => {
      this.finish = resolve;
    });
    // Whoever waits for the run hears of a failure. With nobody waiting, it is not a crash.
    this.done.catch(() => {});
  }

  /** The first turn, inside the caller's transaction, which has seen that no live process owns the run. */
  claim(inputs: Input[]): void {
    this.inputs = [...inputs, ...this.store.takeInbox(this.run)];
    this.alarm = this.store.alarms.of(this.run.number);
    this.loaded.tree.waits.checkedBefore = this.alarm ?? 0;
    const { secrets, runSecrets } = this.loaded.context;
    runSecrets.refresh();
    const opens = inputs.some(({ type }) => type === 'start' || type === 'resume');
    if (opens && secrets.length > 0) runSecrets.note(this.store.definition(this.run));
    this.append(this.decide());
    const { atRest } = this.loaded.tree;
    if (!atRest || this.owns) this.store.setLease(this.run, atRest ? undefined : ownIdentity(), this.epoch);
  }

  /** Call it once the claim is committed. */
  begin(): void {
    held.add(`${this.run.id} ${this.epoch}`);
    this.act();
    if (!this.over) this.poll = setInterval(() => this.checkInbox(), INBOX_POLL_MS);
  }

  send(input: Input): void {
    this.inputs.push(input);
    this.schedule();
  }

  checkInbox(): void {
    try {
      const lease = this.store.leaseState(this.run);
      if (lease?.mail || lease?.epoch !== this.epoch) this.schedule();
      // A timer stands still while the machine sleeps.
      this.wakeIfDue();
    } catch (error) {
      this.fail(error);
    }
  }

  private wakeIfDue(): void {
    if ((this.loaded.tree.wakeAt ?? Number.POSITIVE_INFINITY) <= Date.now()) this.send({ type: 'wake' });
  }

  /** A paused run is only making a poll's check, which can be made again, so it is left paused. */
  shutDown(): void {
    if (this.over) return;
    if (this.loaded.tree.run.paused && this.inputs.length === 0) this.abandon(() => {});
    else this.send(interruption('shutdown'));
  }

  /** All that arrives in one turn of the event loop shares a commit. */
  private schedule(): void {
    if (this.scheduled || this.over) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      if (this.over) return;
      try {
        this.store.db.transaction(() => this.turn());
        this.act();
      } catch (error) {
        this.fail(error);
      }
    });
  }

  private turn(): void {
    const { store, run } = this;
    const lease = store.leaseState(run);
    if (lease?.epoch !== this.epoch) throw new Refusal('failed', `Another process has taken over the run ${run.id}.`);
    if (lease.mail) {
      this.inputs.push(...store.takeInbox(run));
      // Whoever answered may have added to the floor.
      this.loaded.context.setup = store.get(run.number)?.setup ?? run.setup;
    }
    const events = this.decide();
    this.loadShell();
    this.append(events);
    if (this.loaded.tree.atRest) store.setLease(run, undefined, this.epoch);
  }

  private decide(): Event[] {
    const { loaded } = this;
    let events = this.reports;
    let { inputs } = this;
    this.reports = [];
    this.inputs = [];
    while (inputs.length > 0) {
      const decision = loaded.tree.decide(inputs, Date.now());
      events = events.concat(decision.events);
      inputs = [];
      for (const effect of decision.effects) {
        const outcome = effect.type === 'cancel' ? undefined : loaded.shortcut(effect);
        if (outcome) inputs.push({ type: 'outcome', id: effect.id, outcome });
        else this.effects.push(effect);
      }
    }
    return events;
  }

  /** Starting bash takes as long as a commit, so a lone command's shell starts during the commit and waits for it. */
  private loadShell(): void {
    const [effect, other] = this.effects;
    if (other || effect?.type !== 'process' || effect.runtime !== 'bash') return;
    this.effects = [];
    this.start(
      effect,
      new Promise((resolve) => {
        this.releaseShell = resolve;
      }),
    );
  }

  private append(events: Event[]): void {
    const { loaded, store, run } = this;
    loaded.context.runSecrets.note(events);
    const { seq, root } = store.journal(run).append(loaded.seq, events);
    loaded.seq = seq;
    if (root) store.setStatus({ ...run, setup: loaded.context.setup }, root, seq);
    this.hooks.appending(events);
    const { atRest, wakeAt, run: state } = loaded.tree;
    // A run that is paused and not at rest is making a check. If this process dies, the check is due at once.
    const alarm = atRest ? wakeAt : state.paused ? 0 : undefined;
    if (alarm !== this.alarm) store.alarms.set(run.number, alarm);
    this.alarm = alarm;
  }

  private act(): void {
    const { effects, loaded } = this;
    this.effects = [];
    this.releaseShell?.();
    if (!loaded.tree.atRest) for (const effect of effects) this.start(effect);
    this.hooks.committed();
    const { atRest, wakeAt } = loaded.tree;
    clearTimeout(this.timer);
    const left = wakeAt === undefined ? undefined : Math.max(0, wakeAt - Date.now());
    if (atRest) this.end(Promise.resolve());
    else if (left !== undefined && left < SOON_MS) this.timer = setTimeout(() => this.wakeIfDue(), left + 1);
    if (atRest && wakeAt !== undefined) ringBell(this.store.home);
  }

  private start(effect: Effect | Cancel, committed?: Promise<void>): void {
    const { id } = effect;
    if (effect.type === 'cancel') {
      this.running.get(id)?.cancel();
      return;
    }
    const report = (fact: NodeFact): void => {
      this.reports.push({ at: Date.now(), ...fact, ...effect.key });
      this.schedule();
    };
    const started = startEffect(this.loaded.context, effect, report, committed);
    this.running.set(id, started);
    void started.outcome.then((outcome) => {
      this.running.delete(id);
      this.send({ type: 'outcome', id, outcome });
    });
  }

  private end(outcome: Promise<void>): void {
    this.over = true;
    clearInterval(this.poll);
    clearTimeout(this.timer);
    held.delete(`${this.run.id} ${this.epoch}`);
    for (const started of this.running.values()) started.cancel();
    this.finish(outcome);
  }

  /** A commit failed. */
  private fail(error: unknown): void {
    this.abandon(() => {
      throw error;
    });
  }

  /** Ends every effect without recording its outcome. */
  private abandon(then: () => void): void {
    const ended = Promise.all([...this.running.values()].map((started) => started.outcome));
    this.loaded.seq = -1;
    this.end(ended.then(() => this.disown()).then(then));
  }

  /** A server stays alive after a failed commit, so others would take its lease for live. Marks it dead once the disk allows. */
  private disown(): void {
    const nobody: Identity = { ...ownIdentity(), started: 'abandoned' };
    try {
      this.store.db.transaction(() => {
        if (this.store.leaseState(this.run)?.epoch === this.epoch) this.store.setLease(this.run, nobody, this.epoch);
      });
    } catch {
      setTimeout(() => this.disown(), 2000).unref();
    }
  }
}
