import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Event } from '../engine/events.ts';
import { interruption } from '../engine/interruption.ts';
import { isOnLastNodes } from '../engine/last-nodes.ts';
import { emptyRun, type RunState } from '../engine/state.ts';
import { type Input, Tree } from '../engine/tree.ts';
import { settleDeath } from '../process/death.ts';
import { endRecordedGroups } from '../process/groups-file.ts';
import type { Store, StoredRun } from '../store/store.ts';
import type { Program } from '../workflow/model.ts';
import { readConfig, readHomeConfig } from '../workspace/config.ts';
import type { Config, Place } from '../workspace/types.ts';
import { groupsFileOf, RunContext } from './context.ts';
import { shortcutFor } from './perform.ts';
import { hasLiveOwner, type LoadedRun, RunLoop, type RunLoopHooks } from './run-loop.ts';

const POLL_MS = 25;
/** A sleeping run may be watched for months. */
const SLEEPING_POLL_MS = 200;
/** Runs at rest that are kept in memory, so that a host agent's next result does not replay the journal. */
const KEPT = 16;

export interface RuntimeHooks {
  /** Compiles the files that a run has stored. */
  compile(run: StoredRun): Promise<Program>;
  /** Puts the events' notifications into the outbox, inside their transaction, and gives their ids. */
  enqueue(run: string, events: Event[]): string[];
  /** Is given those ids after the commit. It never rejects. */
  send(ids: string[]): Promise<void>;
}

/** A run at rest, as of the event `seq`. Without a tree, one is built from the state. */
interface Kept {
  context: RunContext;
  state: RunState;
  tree?: Tree;
  seq: number;
}

/** Executes runs in this process, or passes inputs to the process that is executing them. */
export class Runtime {
  private readonly store: Store;
  /** Emits a run's id after each commit that this process makes to it. */
  private readonly commits = new EventEmitter().setMaxListeners(0);
  private readonly place: Place;
  private readonly hooks: RuntimeHooks;
  private readonly loops = new Map<number, RunLoop>();
  private closed = false;
  /** Each run's latest notifications, which follow its earlier ones. Only `settled` and `close` wait for them. */
  private readonly sending = new Map<number, Promise<void>>();
  private readonly resting = new Map<number, Kept>();

  constructor(store: Store, place: Place, hooks: RuntimeHooks) {
    this.store = store;
    this.place = place;
    this.hooks = hooks;
  }

  /** Builds an engine over a run's state. */
  async build(
    run: Pick<StoredRun, 'id' | 'project' | 'setup'>,
    program: Program,
    config: Config,
    state = emptyRun(),
    seq = 0,
  ): Promise<LoadedRun> {
    const place = this.placeOf(run);
    const context = new RunContext({ ...run, folder: this.store.folder(run.id) }, place, program, config);
    context.events = () => this.store.withPrefix(run.id).flatMap((stored) => [...this.store.journal(stored).events()]);
    for (const [name, used] of state.answersUsed) context.answerPlaces.set(name, used);
    return { context, tree: new Tree(program, state, context.settings), shortcut: await shortcutFor(context), seq };
  }

  /** A run's state, caught up from what is in memory. */
  replay(run: StoredRun): { state: RunState; seq: number } {
    const kept = this.resting.get(run.number);
    this.resting.delete(run.number);
    return this.store.journal(run).replay(kept?.state, kept?.seq);
  }

  /** Whatever is kept in memory, the configuration is read afresh. A run that is only to be stopped needs no project's. */
  private async load(run: StoredRun, { type }: Input): Promise<LoadedRun> {
    const config = await (type === 'stop' ? readHomeConfig : readConfig)(this.placeOf(run));
    const kept = this.resting.get(run.number);
    const isCurrent = kept?.seq === this.store.journal(run).lastSeq() && kept.context.place.project === run.project;
    const program = isCurrent ? kept.context.program : await this.hooks.compile(run);
    const { state, seq } = this.replay(run);
    const loaded = await this.build(run, program, config, state, seq);
    // A stored value never changes, and a task list would otherwise be parsed again at each step.
    if (kept) loaded.context.values = kept.context.values;
    return isCurrent && kept.tree && seq === kept.seq ? { ...loaded, tree: kept.tree } : loaded;
  }

  private placeOf({ project, setup }: Pick<StoredRun, 'project' | 'setup'>): Place {
    return { ...this.place, project, cwd: project, copy: setup.copy };
  }

  /**
   * Takes a run on. `admit` runs in the same transaction as the first events: it gives the run, after any
   * change of its own, or nothing to back out.
   */
  takeOn(loaded: LoadedRun, inputs: Input[], admit: () => StoredRun | undefined): StoredRun | undefined {
    const claimed = this.store.db.transaction(() => {
      const run = admit();
      if (!run) return undefined;
      loaded.context.setup = run.setup;
      const loop = new RunLoop(this.store, run, loaded, this.hooksFor(run));
      loop.claim(inputs);
      return { run, loop };
    });
    if (!claimed) return undefined;
    const { run, loop } = claimed;
    this.loops.set(run.number, loop);
    loop.begin();
    const leave = (): void => {
      if (this.loops.get(run.number) !== loop) return;
      this.loops.delete(run.number);
      if (loaded.seq < 0 || loaded.tree.ended) return;
      const { context, tree, seq } = loaded;
      // Another process may make a poll's checks meanwhile, which the journal would not show.
      this.resting.set(run.number, {
        context,
        state: tree.run,
        tree: tree.wakeAt === undefined ? tree : undefined,
        seq,
      });
      if (this.resting.size > KEPT) this.resting.delete(this.resting.keys().next().value ?? 0);
    };
    loop.done.then(leave, leave);
    return run;
  }

  private hooksFor(run: StoredRun): RunLoopHooks {
    let queued: string[] = [];
    return {
      appending: (events) => {
        queued = this.hooks.enqueue(run.id, events);
      },
      committed: () => {
        this.commits.emit(run.id);
        const ids = queued.splice(0);
        if (ids.length === 0) return;
        const sent = Promise.resolve(this.sending.get(run.number)).then(async () => {
          await this.hooks.send(ids);
          if (this.sending.get(run.number) === sent) this.sending.delete(run.number);
        });
        this.sending.set(run.number, sent);
      },
    };
  }

  /** Whether a run is still as it was when `loaded` was built from it. */
  private isCurrent(loaded: LoadedRun, run: StoredRun): boolean {
    return run.setup.revision === loaded.context.setup.revision && this.store.journal(run).lastSeq() === loaded.seq;
  }

  /**
   * Gets an input to an open run exactly once: through its inbox if a process is executing it, and otherwise by
   * taking it on here. `accept` runs in that transaction; false means that there is nothing to deliver.
   */
  async deliver(stored: StoredRun, input: Input, accept: (run: StoredRun) => boolean): Promise<boolean> {
    let accepted = false;
    for (let delivered = false; !delivered; ) {
      const run = await this.recover(this.store.reread(stored));
      if (run.owner) {
        delivered = this.store.db.transaction(() => {
          const current = this.store.reread(run);
          if (!hasLiveOwner(current)) return false;
          accepted = accept(current);
          if (accepted) this.store.post(current, input);
          return true;
        });
        this.loops.get(run.number)?.checkInbox();
        continue;
      }
      const loaded = await this.load(run, input);
      this.takeOn(loaded, [input], () => {
        const current = this.store.reread(run);
        if (current.owner || !this.isCurrent(loaded, current)) return undefined;
        delivered = true;
        accepted = accept(current);
        return accepted ? this.store.reread(run) : undefined;
      });
    }
    return accepted;
  }

  /** Takes a run on if its time has come. False if it has not, or if another process has got there first. */
  async wake(run: StoredRun): Promise<boolean> {
    const isDue = (current: StoredRun): boolean =>
      !this.closed &&
      !hasLiveOwner(current) &&
      (this.store.alarms.of(run.number) ?? Number.POSITIVE_INFINITY) <= Date.now();
    return isDue(this.store.reread(run)) && this.deliver(run, { type: 'wake' }, isDue);
  }

  /** If the run's owner has died, ends what it left running. Unless the run was paused, it is recorded as interrupted. */
  async recover(stored: StoredRun): Promise<StoredRun> {
    let run = stored;
    while (run.owner && !hasLiveOwner(run)) {
      const { epoch } = run;
      const stop = interruption('process-lost');
      const loaded = await this.load(run, stop);
      const folder = this.store.folder(run.id);
      settleDeath(folder);
      // Reading the groups and then seeing the same dead lease proves that none of them is a new owner's.
      await endRecordedGroups(groupsFileOf(folder), () => this.store.reread(stored).epoch === epoch);
      const taken = this.takeOn(loaded, [stop], () => {
        const current = this.store.reread(stored);
        if (!current.owner || current.epoch !== epoch || !this.isCurrent(loaded, current)) return undefined;
        if (!loaded.tree.run.paused || this.store.leaseState(current)?.mail) return current;
        this.store.setLease(current, undefined, epoch + 1);
        return undefined;
      });
      if (taken) await this.loops.get(run.number)?.done;
      run = this.store.reread(stored);
    }
    return run;
  }

  /** Resolves once no process is at work on the run. With `wait`, it stays while a time is pending, and wakes the run. */
  async settled(stored: StoredRun, wait: boolean): Promise<void> {
    const { store } = this;
    for (;;) {
      await this.loops.get(stored.number)?.done;
      if (this.closed) return;
      await this.recover(store.reread(stored));
      const { owner, timed, at } = store.db.transaction(
        () => ({
          ...store.reread(stored),
          timed: store.journal(stored).scope('')?.timed,
          at: store.alarms.of(stored.number),
        }),
        'DEFERRED',
      );
      if (!owner && !(wait && timed && at !== undefined)) return this.sending.get(stored.number);
      const left = owner || at === undefined ? POLL_MS : at - Date.now();
      if (left > 0) await sleep(Math.min(left, SLEEPING_POLL_MS));
      else await this.wake(stored).catch((error: unknown) => this.closed || Promise.reject(error));
    }
  }

  /** Resolves when the run may have changed: at a commit made here, or soon, if another process is executing it. */
  changed(run: StoredRun, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.commits.off(run.id, done);
        signal?.removeEventListener('abort', done);
        resolve();
      };
      const isAsleep = run.status === 'paused' && this.store.alarms.of(run.number) !== undefined;
      const timer = setTimeout(done, this.loops.has(run.number) ? 500 : isAsleep ? SLEEPING_POLL_MS : POLL_MS);
      this.commits.on(run.id, done);
      signal?.addEventListener('abort', done);
    });
  }

  /** Starts no more nodes, and gives those that are running this long to end. */
  async windDown(graceMs: number): Promise<void> {
    const loops = [...this.loops.values()].filter(({ loaded }) => !loaded.tree.run.paused);
    for (const loop of loops)
      if (!isOnLastNodes(loop.loaded.context.program, loop.loaded.tree.run))
        loop.send(interruption('shutdown', 'drain'));
    await Promise.race([Promise.allSettled(loops.map((loop) => loop.done)), sleep(graceMs, undefined, { ref: false })]);
  }

  /** Stops the runs that this process is executing, as interrupted. */
  async close(): Promise<void> {
    this.closed = true;
    const loops = [...this.loops.values()];
    for (const loop of loops) loop.shutDown();
    await Promise.allSettled(loops.map((loop) => loop.done));
    await Promise.all(this.sending.values());
  }
}
