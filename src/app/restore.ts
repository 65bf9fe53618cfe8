// Undoing a run's changes: all of them, or those of the nodes that a resume is about to run again.
import { History } from '../changes/history.ts';
import { restoreSince } from '../changes/restore.ts';
import { findRestorePoint, type RestorePoint } from '../changes/restore-point.ts';
import { checkSeen } from '../changes/seen.ts';
import { requireCheckpoints, Views } from '../changes/views.ts';
import { apply } from '../engine/apply.ts';
import { gatesOf } from '../engine/approval/check.ts';
import type { Event } from '../engine/events.ts';
import { ResumeRefused } from '../engine/failure.ts';
import { admitResume, resolveChoices } from '../engine/resume.ts';
import { addressOf } from '../engine/scope.ts';
import { emptyRun } from '../engine/state.ts';
import type { Restoring } from '../engine/workspace/types.ts';
import { Refusal } from '../errors/refusal.ts';
import type { SeenChanges, Undone } from '../record/changes.ts';
import type { StoredRun } from '../store/store.ts';
import type { Program } from '../workflow/model.ts';
import type { ResumeOptions } from './api.ts';
import { filesOf } from './changes.ts';
import { checkLock } from './checkout.ts';
import { type Core, isOpen, lookAt } from './core.ts';
import { Display } from './show-value.ts';

/** Where a resume with these options would go back to. It refuses whatever that resume would. */
export function pointOf(
  events: Event[],
  history: History,
  program: Program,
  options: ResumeOptions,
): RestorePoint | undefined {
  const { from, rerun = [], assumeDone = [] } = options;
  const run = emptyRun();
  for (const event of events) apply(run, event);
  const state = run.scopes.get('');
  if (!state) return undefined;
  try {
    const choices = resolveChoices(state, { rerun, assumeDone });
    const { plan } = admitResume(gatesOf(program, program.root, state), program.root, choices, from);
    return findRestorePoint(events, history, { state, plan, from: plan.from ?? from, assumeDone: choices.assumeDone });
  } catch (error) {
    throw error instanceof ResumeRefused ? new Refusal('conflict', error.message) : error;
  }
}

export function namesOf({ staying }: RestorePoint): string {
  return [...new Set(staying.map(({ scope, node }) => `"${addressOf(scope, node)}"`))].slice(0, 20).join(', ');
}

async function restoreFrom(core: Core, run: StoredRun, history: History, since: number): Promise<Undone> {
  const { store } = core;
  checkLock(store, run.setup, run);
  const restored = await restoreSince(filesOf(core, run), history, since);
  store.db.transaction(() => {
    if (isOpen(store.reread(run)))
      throw new Refusal('conflict', `Another process has just resumed the run ${run.id}. ${restored.notices[0]}`);
    const journal = store.journal(run);
    journal.append(journal.lastSeq(), [
      { type: 'files.restored', at: Date.now(), scope: '', since, saved: restored.saved },
    ]);
  });
  return new Display(core, run).mask(restored);
}

/** On a cluster it only finds what is to be restored, which the worker that has the files then does. */
export async function restoreForResume(
  core: Core,
  run: StoredRun,
  program: Program,
  options: ResumeOptions,
): Promise<{ notices: string[]; restoring?: Restoring }> {
  const files = filesOf(core, run);
  const events = [...files.run.events()];
  const history = new History(events);
  requireCheckpoints(files, history);
  const point = pointOf(events, history, program, options);
  if (!point) return { notices: ['There was nothing to restore.'] };
  if (point.staying.length > 0) {
    throw new Refusal(
      'conflict',
      `Nothing was restored, because that would also undo ${namesOf(point)}, which is not going to run again. Resume from a node above it too, or without --restore.`,
    );
  }
  return core.backend.isLocal
    ? restoreFrom(core, run, history, point.seq)
    : { notices: [], restoring: { since: point.seq } };
}

export async function undo(core: Core, prefix: string, { digest }: SeenChanges = {}): Promise<Undone> {
  if (!core.backend.isLocal)
    throw new Refusal('usage', 'A run on Temporal works in a clone, so it has changed none of your files.');
  const run = await lookAt(core, prefix);
  const files = filesOf(core, run);
  if (isOpen(run)) {
    throw new Refusal(
      'conflict',
      `The run ${run.id} is ${run.status}, and only one that has ended can be undone. End it with: tramline cancel ${run.id}`,
    );
  }
  const history = files.history();
  requireCheckpoints(files, history);
  if (digest !== undefined) {
    const { changes } = await files.read((repository) => new Views(files, history, repository).ofRun(true));
    checkSeen(changes, digest);
  }
  return restoreFrom(core, run, history, 0);
}
