import { resolve } from 'node:path';
import { enqueueEvents, sendNow } from '../notify/queue.ts';
import type { ProjectMemory } from '../record/memory.ts';
import { prepareHome } from '../workspace/home.ts';
import { findPlace } from '../workspace/place.ts';
import type { Place } from '../workspace/types.ts';
import type { OpenOptions, Tramline } from './api.ts';
import { type Core, coreOver, placeOf } from './core.ts';
import { Evaluating, openEvals } from './evals.ts';
import { LocalBackend } from './local-backend.ts';
import { openRuns } from './runs.ts';
import { openTriggers } from './triggers.ts';
import { openWorkflows } from './workflows.ts';

/** Opens the home, with the local back end. */
export function openCore(place: Place): Core {
  const backend = new LocalBackend(place, {
    compile: async (run) =>
      (await import('./stored-program.ts')).compileStored(placeOf(core, run), core.store.definition(run)),
    enqueue: (run, events) => enqueueEvents(core, run, events),
    send: (ids) => sendNow(core, ids),
  });
  const core = coreOver(backend, place);
  return core;
}

/** Opens the project that holds `cwd`, and the home. */
export function openTramline({ cwd = process.cwd(), env = process.env }: OpenOptions = {}): Tramline {
  // Reading `process.env` is a system call each time, and every process that a run starts would pay for it.
  const place = findPlace(cwd, { ...env });
  prepareHome(place);
  let opened: Core | undefined;
  const core = (): Core => {
    opened ??= openCore(place);
    return opened;
  };
  return tramlineOver(place, core, async () => {
    await opened?.backend.close();
    opened = undefined;
  });
}

function openMemory(core: () => Core): ProjectMemory {
  const loaded = async (): Promise<ProjectMemory> => (await import('./memory.ts')).memoryOf(core());
  return {
    list: async (filter) => (await loaded()).list(filter),
    search: async (text, options) => (await loaded()).search(text, options),
    add: async (content, options) => (await loaded()).add(content, options),
    approve: async (id, edits) => (await loaded()).approve(id, edits),
    reject: async (id) => (await loaded()).reject(id),
    forget: async (id) => (await loaded()).forget(id),
  };
}

/** The API over a back end. `core` is called at each use of the runs. */
export function tramlineOver(
  place: Place,
  core: () => Core,
  close: () => Promise<void>,
  evaluating: Evaluating = new Evaluating(),
): Tramline {
  const workflows = openWorkflows(place);
  const runs = openRuns(place, () => ({ ...core(), place }), workflows);
  return {
    home: place.home,
    project: place.project,
    workflows,
    runs,
    evals: openEvals(() => ({ ...core(), place }), runs, evaluating),
    memory: openMemory(() => ({ ...core(), place })),
    triggers: openTriggers(() => ({ ...core(), place })),
    inProject: (project) =>
      tramlineOver({ ...place, project: resolve(project), cwd: resolve(project) }, core, close, evaluating),
    async close(): Promise<void> {
      await evaluating.stop();
      await close();
    },
  };
}
