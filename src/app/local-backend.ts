// The back end that executes runs in this process, and keeps them in the home.

import { randomBytes } from 'node:crypto';
import { apply } from '../engine/apply.ts';
import type { Stop } from '../engine/effects.ts';
import { emptyRun } from '../engine/state.ts';
import type { SentSignal } from '../engine/waits/types.ts';
import { Runtime, type RuntimeHooks } from '../runtime/runtime.ts';
import { hasRunOut } from '../store/journal.ts';
import { keepReserve } from '../store/reserve.ts';
import { isOpen, Store, type StoredRun } from '../store/store.ts';
import { folderIdOf } from '../workspace/files.ts';
import { mergeFloors } from '../workspace/floor.ts';
import { loadContext } from '../workspace/load-context.ts';
import type { Place } from '../workspace/types.ts';
import type { Admitted, AdmittedStart, Backend, Committed, GivenAnswer } from './backend.ts';
import { checkLock, withCheckout } from './checkout.ts';

export class LocalBackend implements Backend {
  readonly store: Store;
  readonly isLocal = true;
  private readonly runtime: Runtime;

  constructor(place: Place, hooks: RuntimeHooks) {
    this.store = new Store(place.home);
    this.runtime = new Runtime(this.store, place, hooks);
  }

  async beginStart(place: Place): ReturnType<Backend['beginStart']> {
    return { files: loadContext(place), commit: (admitted) => this.start(place, admitted) };
  }

  async memoryOf(place: Place): ReturnType<Backend['memoryOf']> {
    return (await import('../memory/location.ts')).localMemory(place);
  }

  async beginResume(place: Place, run: StoredRun): ReturnType<Backend['beginResume']> {
    return { files: loadContext(place), commit: (admitted) => this.resume(run, admitted) };
  }

  private start(place: Place, admitted: AdmittedStart): Promise<Committed | undefined> {
    const { store, runtime } = this;
    const { program, definition, config, opening } = admitted;
    const id = randomBytes(8).toString('hex');
    keepReserve(place.home);
    return withCheckout(place, id, admitted, async (chosen) => {
      const setup = { ...chosen, projectId: folderIdOf(place.project) };
      const fresh = { id, workflow: program.root.name, project: place.project, setup };
      const inherited = (await admitted.inheritance?.journal(id, store.folder(id))) ?? [];
      const state = emptyRun();
      for (const event of inherited) apply(state, event);
      const loaded = await runtime.build(fresh, program, config, state, inherited.length);
      const run = runtime.takeOn(loaded, [opening(loaded.context.values)], () => {
        if (setup.key && store.withKey(setup.key.value)) return undefined;
        checkLock(store, setup);
        const created = store.create(fresh, definition);
        if (inherited.length > 0) store.journal(created).append(0, inherited);
        return created;
      });
      return run && { run, after: inherited.length, notices: [] };
    });
  }

  private async resume(run: StoredRun, admitted: Admitted): Promise<Committed | undefined> {
    const { store, runtime } = this;
    const { program, definition, config, setup, opening } = admitted;
    const { state, seq } = runtime.replay(run);
    const loaded = await runtime.build({ ...run, setup }, program, config, state, seq);
    const resumed = runtime.takeOn(loaded, [opening(loaded.context.values)], () => {
      const current = store.reread(run);
      if (current.setup.revision !== run.setup.revision || store.journal(run).lastSeq() !== seq) return undefined;
      // Somebody may just have cancelled a run that the service is resuming.
      if (setup.recovery && !store.forgoRecovery(run)) return undefined;
      checkLock(store, setup, run);
      store.saveSetup(run, setup);
      store.saveDefinition(run, definition);
      return { ...current, setup };
    });
    return resumed && { run: resumed, after: seq, notices: [] };
  }

  answer(run: StoredRun, { ask, outcome, digest, floor }: GivenAnswer): Promise<boolean> {
    const { store } = this;
    return this.runtime.deliver(run, { type: 'answer', ticket: ask.ticket, outcome }, ({ setup }) => {
      if (hasRunOut(ask) || !store.journal(run).accept(ask, digest)) return false;
      const merged = mergeFloors(setup.floor, floor);
      if (JSON.stringify(merged) !== JSON.stringify(setup.floor)) store.saveSetup(run, { ...setup, floor: merged });
      return true;
    });
  }

  signal(run: StoredRun, signal: SentSignal): Promise<boolean> {
    return this.runtime.deliver(run, { type: 'signal', signal }, isOpen);
  }

  wake(run: StoredRun): Promise<boolean> {
    return this.runtime.wake(run);
  }

  async stop(run: StoredRun, stop: Stop): Promise<void> {
    await this.runtime.deliver(run, { type: 'stop', stop }, isOpen);
  }

  refresh(run: StoredRun): Promise<StoredRun> {
    return this.runtime.recover(this.store.reread(run));
  }

  unsettled(): StoredRun[] {
    return this.store.owned();
  }

  settled(run: StoredRun, wait = false): Promise<void> {
    return this.runtime.settled(run, wait);
  }

  changed(run: StoredRun, signal?: AbortSignal): Promise<void> {
    return this.runtime.changed(run, signal);
  }

  windDown(graceMs: number): Promise<void> {
    return this.runtime.windDown(graceMs);
  }

  async close(): Promise<void> {
    await this.runtime.close();
    this.store.db.close();
  }
}
