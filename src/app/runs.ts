import type { StoredRun } from '../store/store.ts';
import type { Place } from '../workspace/types.ts';
import type { Runs, Workflows } from './api.ts';
import { type Core, lookAt } from './core.ts';
import { eventsOf, follow } from './feed.ts';
import { openInsight } from './insight.ts';
import { outputOf } from './show-output.ts';
import { progressOf, recordOf, visitsOf } from './show-record.ts';
import { Display } from './show-value.ts';

/** The runs of a home. `core` opens the database when it is first needed. */
export function openRuns(place: Place, core: () => Core, workflows: Workflows): Runs {
  const look = (run: string): Promise<StoredRun> => lookAt(core(), run);
  async function secretsInDefinition(prefix: string): Promise<string[]> {
    const run = await look(prefix);
    return new Display(core(), run).secrets.toMaskIn(core().store.definition(run));
  }
  const runs: Runs = {
    start: async (target, options) => (await import('./start.ts')).start(core(), target, options),
    answer: async (run, options) => (await import('./answer.ts')).answer(core(), run, options),
    submit: async (run, ticket, result, options) =>
      (await import('./answer.ts')).submit(core(), run, ticket, result, options?.by),
    signal: async (run, event, options) => (await import('./signal.ts')).signal(core(), run, event, options),
    wake: async (run) => (await import('./wake.ts')).wake(core(), run),
    cancel: async (run, reason) => (await import('./answer.ts')).cancel(core(), run, reason),
    resume: async (run, options) => (await import('./resume.ts')).resume(core(), run, options),
    fork: async (run, options) => (await import('./fork.ts')).fork(core(), run, options),
    changes: async (run, query) => (await import('./changes.ts')).changesOf(core(), runs, await look(run), query),
    undo: async (run, seen) => (await import('./restore.ts')).undo(core(), run, seen),
    apply: async (run, seen) => (await import('./changes.ts')).applyRun(core(), await look(run), seen),

    record: async (run, scope) => recordOf(core(), await look(run), scope),
    progress: async (run) => progressOf(core(), await look(run)),
    visits: async (run, node, scope) => visitsOf(core(), await look(run), node, scope),
    definition: async (run) => core().store.definition(await look(run)),
    output: async (run, query) => outputOf(core(), await look(run), query),
    async *events(run, options) {
      yield* eventsOf(core(), await look(run), options);
    },
    async *follow(run, options = {}) {
      yield* follow(core(), await look(run), options);
    },

    list: async (filter = {}) => (await import('./overview.ts')).listRuns(core(), filter),
    inbox: async () => (await import('./inbox.ts')).inbox(core()),
    gate: async (run, ticket) => (await import('./inbox.ts')).gateState(core(), await look(run), ticket),
    projects: async () => core().store.projects(),
    board: async () => (await import('./board.ts')).board(core(), await workflows.list()),
    removeSnapshot: async (key) => (await import('./board.ts')).removeSnapshot(core(), key),
    sendNotifications: async () => (await import('../notify/send.ts')).sendDue(core()),
    windDown: (graceMs) => core().backend.windDown(graceMs),
    reconcile: async () => (await import('./overview.ts')).reconcile(core()),
    artifacts: async (run) => (await import('./artifacts.ts')).listArtifacts(core(), await look(run)),
    artifactFile: async (run, path) => (await import('./artifacts.ts')).artifactFile(core(), await look(run), path),
    textFile: async (run, text) => new Display(core(), await look(run)).values.path({ text }),
    prune: async (options) => (await import('./prune.ts')).prune(place, core, options),

    ...openInsight(
      place,
      () => runs,
      workflows,
      secretsInDefinition,
      async (first, second) =>
        (await import('./changes.ts')).compareFiles(core(), await look(first), await look(second)),
    ),
  };
  return runs;
}
