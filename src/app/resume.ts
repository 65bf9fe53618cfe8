import { ResumeRefused } from '../engine/failure.ts';
import type { Opening } from '../engine/tree.ts';
import { Refusal } from '../errors/refusal.ts';
import { keepEnvironment } from '../runtime/kept-environment.ts';
import { hasRunOut } from '../store/journal.ts';
import type { Setup, StoredRun } from '../store/store.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { Definition, LoadContext, Loaded } from '../workflow/source.ts';
import { rereadSource } from '../workspace/catalog.ts';
import { readConfig } from '../workspace/config.ts';
import { statOf } from '../workspace/files.ts';
import { mergeFloors } from '../workspace/floor.ts';
import type { Place } from '../workspace/types.ts';
import { preflight, programOf, resumesItself } from './admit.ts';
import type { ResumeOptions, RunHandle } from './api.ts';
import { type Core, handleOf, isOpen, lookAtToGoOn, placeOf } from './core.ts';
import { loadStored, storedSource } from './stored-program.ts';

const WAS_UNDONE = 'The run was undone, so the files lack the changes of the nodes that keep their results.';

/** Each file as it is now, or its stored copy if it is gone. */
export async function reload(place: Place, stored: Definition, current: LoadContext): Promise<Loaded> {
  const context: LoadContext = {
    ...current,
    findWorkflow: async (name, from) => (await current.findWorkflow(name, from)) ?? storedSource(stored, name),
  };
  return loadWorkflow((await rereadSource(place, stored.root)) ?? stored.root, context);
}

function checkResumable(run: StoredRun, { from }: ResumeOptions): void {
  if (isOpen(run)) {
    const next =
      run.status === 'paused'
        ? `See what it waits for with: tramline status ${run.id}. Answer a gate with: tramline approve ${run.id}`
        : `Follow it with: tramline logs ${run.id} --follow`;
    throw new Refusal(
      'conflict',
      `The run ${run.id} is ${run.status}, and only one that has ended can be resumed. ${next}`,
    );
  }
  const { trial, worktree } = run.setup;
  if (trial && worktree && !statOf(worktree.path)) {
    const next = `To go on from one of its nodes: tramline fork ${run.id} --from NODE`;
    throw new Refusal(
      'conflict',
      `The run ${run.id} is a trial that has been graded, and its worktree is gone. ${next}`,
    );
  }
  if (run.status === 'succeeded' && from === undefined) {
    throw new Refusal('conflict', `The run ${run.id} succeeded. To run part of it again, resume it with --from NODE.`);
  }
}

/** The one way in which a run is resumed, on every back end. With `recovery` the service asks, and no file is read again. */
export async function resume(
  core: Core,
  prefix: string,
  options: ResumeOptions = {},
  recovery?: Setup['recovery'],
): Promise<RunHandle> {
  const { store, backend } = core;
  const found = await lookAtToGoOn(core, prefix);
  // A gate may have timed out while nothing was awake. The run is then over as soon as it is looked at.
  const isOverdue =
    found.status === 'paused' &&
    store
      .journal(found)
      .openWaits()
      .some((wait) => wait.type === 'gate.opened' && hasRunOut(wait));
  const after = store.journal(found).lastSeq();
  if (isOverdue && (await backend.wake(found))) await backend.settled(found);
  const run = store.reread(found);
  if (isOverdue && (isOpen(run) || run.status === 'succeeded')) return handleOf(core, run, after);
  checkResumable(run, options);
  const isPinned = recovery !== undefined || run.setup.trial !== undefined;
  const copy = isPinned ? run.setup.copy : undefined;
  const place = { ...placeOf(core, run), copy };
  const config = await readConfig(place);
  const pending = await backend.beginResume(place, run);
  const loaded = await (isPinned
    ? loadStored(store.definition(run), pending.files)
    : reload(place, store.definition(run), pending.files));
  const program = programOf(loaded);
  if (options.publishedOnly && program.root.status === 'draft') {
    throw new Refusal(
      'forbidden',
      `"${program.root.name}" is a draft, which runs only from the command line: tramline resume ${run.id}`,
    );
  }
  const floor = mergeFloors(run.setup.floor, config.floor);
  const kept = keepEnvironment({ program, config, find: pending.files.findResource }, place.env, run.setup.kept);
  const setup: Setup = {
    ...run.setup,
    floor,
    kept,
    copy,
    recovery,
    autoResume: resumesItself(core, loaded, run.setup),
    snapshot: program.root.snapshot,
    revision: run.setup.revision + 1,
  };
  const warnings = await preflight(place, loaded, config, setup, !backend.isLocal);

  const last = store.journal(run).event(store.journal(run).lastSeq());
  const undone = last?.type === 'files.restored' && last.since === 0 ? [WAS_UNDONE] : [];
  const restored = options.restore
    ? await (await import('./restore.ts')).restoreForResume(core, run, program, options)
    : { notices: [] };

  const { from, rerun = [], assumeDone = [] } = options;
  const opening = (): Opening => ({
    type: 'resume',
    from,
    consent: { rerun, assumeDone },
    restoring: restored.restoring,
  });
  const committed = await pending
    .commit({ program, definition: loaded.definition, config, setup, opening })
    .catch((error: unknown) => {
      throw error instanceof ResumeRefused ? new Refusal('conflict', error.message) : error;
    });
  if (!committed) throw new Refusal('conflict', `Another process has just resumed the run ${run.id}.`);
  const said = store.journal(run).page(committed.after, 100);
  const notices = said.flatMap((event) => (event.type === 'run.notice' ? event.message : []));
  return handleOf(core, run, committed.after, {
    warnings,
    notices: [...config.warnings, ...restored.notices, ...undone, ...notices, ...committed.notices],
  });
}
