import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { apply } from '../engine/apply.ts';
import type { Stop } from '../engine/effects.ts';
import { emptyRun, type RunState } from '../engine/state.ts';
import { type Input, Tree } from '../engine/tree.ts';
import { Refusal } from '../errors/refusal.ts';
import { endRecordedGroups } from '../process/groups.ts';
import type { Store, StoredRun } from '../store/store.ts';
import type { Program } from '../workflow/model.ts';
import type { Config, Place } from '../workspace/types.ts';
import { groupsFileOf, RunContext } from './context.ts';
import { shortcutFor } from './perform.ts';
import { hasLiveOwner, type LoadedRun, RunLoop } from './run-loop.ts';

const POLL_MS = 25;
/** Runs at rest that are kept in memory, so that a host agent's next result does not replay the journal. */
const KEPT = 16;

const INTERRUPTED = 'The run was interrupted: the process that was running it ended. Resume it to go on.';

export interface RuntimeHooks {
  /** Compiles the files that a run has stored, and reads the configuration of its project. */
  prepare(run: StoredRun): Promise<{ program: Program; config: Config }>;
  rested(run: StoredRun, config: Config): Promise<void>;
}

/** Carries runs on in this process, or passes word to the process that is carrying them. */
export class Runtime {
  readonly store: Store;
  /** Emits a run's id after each commit that this process makes to it. */
  readonly commits = new EventEmitter().setMaxListeners(0);
  private readonly place: Place;
  private readonly hooks: RuntimeHooks;
  private readonly loops = new Map<number, RunLoop>();
  private readonly resting = new Map<number, LoadedRun>();

  constructor(store: Store, place: Place, hooks: RuntimeHooks) {
    this.store = store;
    this.place = place;
    this.hooks = hooks;
  }

  reread(run: StoredRun): StoredRun {
    const current = this.store.get(run.number);
    if (!current) throw new Refusal('not-found', `The run ${run.id} has been pruned.`);
    return current;
  }

  /** Builds an engine over a run's state. */
  async build(
    run: Pick<StoredRun, 'id' | 'project' | 'setup'>,
    program: Program,
    config: Config,
    state = emptyRun(),
    seq = 0,
  ): Promise<LoadedRun> {
    const place = { ...this.place, project: run.project, cwd: run.project };
    const context = new RunContext({ ...run, folder: this.store.folder(run.id) }, place, program, config);
    for (const [name, used] of state.answersUsed) context.answerPlaces.set(name, used);
    return { context, tree: new Tree(program, state, context.settings), shortcut: await shortcutFor(context), seq };
  }

  /** A run's state, caught up from what is in memory. */
  replay(run: StoredRun): { state: RunState; seq: number } {
    const kept = this.resting.get(run.number);
    this.resting.delete(run.number);
    const state = kept?.tree.run ?? emptyRun();
    let seq = kept?.seq ?? 0;
    for (const event of this.store.journal(run).events(seq)) {
      apply(state, event);
      seq = event.seq;
    }
    return { state, seq };
  }

  private async load(run: StoredRun): Promise<LoadedRun> {
    const kept = this.resting.get(run.number);
    if (kept?.seq === this.store.journal(run).lastSeq()) {
      this.resting.delete(run.number);
      return kept;
    }
    const { program, config } = await this.hooks.prepare(run);
    const { state, seq } = this.replay(run);
    return this.build(run, program, config, state, seq);
  }

  /**
   * Takes a run on. `admit` runs in the same transaction as the first events: it gives the run, after any
   * change of its own, or nothing to back out.
   */
  takeOn(loaded: LoadedRun, inputs: Input[], admit: () => StoredRun | undefined): boolean {
    const claimed = this.store.db.transaction(() => {
      const run = admit();
      if (!run) return undefined;
      loaded.context.setup = run.setup;
      const hooks = {
        committed: () => this.commits.emit(run.id),
        rested: () => this.hooks.rested(run, loaded.context.config),
      };
      const loop = new RunLoop(this.store, run, loaded, hooks);
      loop.claim(inputs);
      return { run, loop };
    });
    if (!claimed) return false;
    const { run, loop } = claimed;
    this.loops.set(run.number, loop);
    loop.begin();
    const leave = (): void => {
      if (this.loops.get(run.number) !== loop) return;
      this.loops.delete(run.number);
      if (loaded.seq < 0 || loaded.tree.ended) return;
      this.resting.set(run.number, loaded);
      if (this.resting.size > KEPT) this.resting.delete(this.resting.keys().next().value ?? 0);
    };
    loop.done.then(leave, leave);
    return true;
  }

  /** Whether a run is still as it was when `loaded` was built from it. */
  isCurrent(loaded: LoadedRun, run: StoredRun): boolean {
    return run.setup.revision === loaded.context.setup.revision && this.store.journal(run).lastSeq() === loaded.seq;
  }

  /**
   * Gets an input to an open run exactly once: through its inbox if a process is carrying it, and otherwise by
   * carrying it here. `accept` runs in that transaction; false means that there is nothing to deliver.
   * A runtime whose runs are elsewhere has no such transaction, and tells answers apart by their digest.
   */
  async deliver(
    stored: StoredRun,
    input: Input,
    accept: (run: StoredRun) => boolean,
    _digest?: string,
  ): Promise<boolean> {
    let accepted = false;
    for (let delivered = false; !delivered; ) {
      const run = await this.recover(this.reread(stored));
      if (run.owner) {
        delivered = this.store.db.transaction(() => {
          const current = this.reread(run);
          if (!hasLiveOwner(current)) return false;
          accepted = accept(current);
          if (accepted) this.store.post(current, input);
          return true;
        });
        this.loops.get(run.number)?.checkInbox();
        continue;
      }
      const loaded = await this.load(run);
      this.takeOn(loaded, [input], () => {
        const current = this.reread(run);
        if (current.owner || !this.isCurrent(loaded, current)) return undefined;
        delivered = true;
        accepted = accept(current);
        return accepted ? this.reread(run) : undefined;
      });
    }
    return accepted;
  }

  /** If the run's owner has died, ends what it left running and records the run as interrupted. */
  async recover(stored: StoredRun): Promise<StoredRun> {
    let run = stored;
    while (run.owner && !hasLiveOwner(run)) {
      const { epoch } = run;
      const loaded = await this.load(run);
      // Reading the groups and then seeing the same dead lease proves that none of them is a new owner's.
      await endRecordedGroups(groupsFileOf(this.store.folder(run.id)), () => this.reread(stored).epoch === epoch);
      const stop: Stop = { ending: { status: 'failed', error: INTERRUPTED }, mode: 'interrupt' };
      const taken = this.takeOn(loaded, [{ type: 'stop', stop }], () => {
        const current = this.reread(stored);
        return current.owner && current.epoch === epoch && this.isCurrent(loaded, current) ? current : undefined;
      });
      if (taken) await this.loops.get(run.number)?.done;
      run = this.reread(stored);
    }
    return run;
  }

  /** Resolves once no process is at work on the run. */
  async settled(stored: StoredRun): Promise<void> {
    for (;;) {
      await this.loops.get(stored.number)?.done;
      if (!(await this.recover(this.reread(stored))).owner) return;
      await sleep(POLL_MS);
    }
  }

  /** Resolves when the run may have changed: at a commit made here, or soon, if another process is carrying it. */
  changed(run: StoredRun, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.commits.off(run.id, done);
        signal?.removeEventListener('abort', done);
        resolve();
      };
      const timer = setTimeout(done, this.loops.has(run.number) ? 500 : POLL_MS);
      this.commits.on(run.id, done);
      signal?.addEventListener('abort', done);
    });
  }

  /** Stops the runs that this process is carrying, as interrupted. */
  async close(): Promise<void> {
    const stop: Stop = { ending: { status: 'failed', error: INTERRUPTED }, mode: 'interrupt' };
    const loops = [...this.loops.values()];
    for (const loop of loops) loop.send({ type: 'stop', stop });
    await Promise.allSettled(loops.map((loop) => loop.done));
  }
}
