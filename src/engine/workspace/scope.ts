// What happens to the files before a workflow's first node, and after its last.
import { endingAfter } from '../attempts.ts';
import type { RunEnding } from '../events.ts';
import { Failure } from '../failure.ts';
import type { Task, TaskOwner, Work } from '../task.ts';
import { act, checkpoint } from './checkpoints.ts';
import { closeWorktree, furnishingsOf, openWorktree, runSetup } from './worktrees.ts';

const ABOUT = { kind: 'setup', name: 'worktree setup' };

export function needsPreparing({ engine, state }: TaskOwner): boolean {
  const { workspace } = engine.settings;
  if (workspace && state.workspace.restoring) return true;
  if (!workspace || state.workspace.isPrepared) return false;
  return state.scope === '' ? workspace.checkpoints || workspace.isWorktree : state.workspace.plan !== undefined;
}

function* showSetup(task: Task, source: string): Work<void> {
  const { state } = task;
  if (state.status !== 'running') {
    task.checkStop();
    task.record(
      { type: 'node.started', ...ABOUT },
      { visit: state.status === 'pending' ? 1 : state.visit + 1, attempt: 1 },
    );
  }
  try {
    const { output, stderr } = yield* runSetup(task, source);
    task.record({ type: 'node.ended', ...ABOUT, status: 'succeeded', output, stderr });
  } catch (error) {
    task.record({ type: 'node.ended', ...ABOUT, ...endingAfter(task, error) });
    throw error;
  }
}

/** Gives the run's ending if it cannot begin. */
export function* prepare(task: Task): Work<RunEnding | undefined> {
  const { machine } = task;
  const { plan, goesOn = false, restoring, isPrepared } = machine.state.workspace;
  const settings = machine.engine.settings.workspace;
  try {
    if (machine.stopping) {
      if (task.state.status === 'running') yield* showSetup(task, '');
    } else if (plan) {
      machine.record(yield* openWorktree(task, plan, goesOn, (source) => showSetup(task, source)));
    } else {
      if (restoring) {
        const { before: saved = '' } = yield* act(task, { kind: 'restore', ...restoring });
        machine.record({ type: 'files.restored', since: restoring.since, saved });
      }
      if (isPrepared) return undefined;
      const { setup } = furnishingsOf(task);
      if (setup && settings?.isWorktree && task.state.status !== 'succeeded') yield* showSetup(task, setup);
      const taken = settings?.checkpoints && (yield* checkpoint(task, { kind: 'checkpoint', afterRest: true }));
      if (taken) machine.record({ type: 'checkpoint.taken', when: 'start', ...taken });
    }
    return undefined;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { status: 'failed', error: error.message };
  }
}

/** Closes a child's worktree. A child whose work could not be saved has not succeeded. */
export function* finish(task: Task, ending: RunEnding): Work<RunEnding> {
  const { machine } = task;
  const { worktree } = machine.state.workspace;
  if (!worktree) return ending;
  const aside = yield* closeWorktree(task, worktree);
  machine.record({ type: 'worktree.closed', workspace: worktree.name, aside });
  const error = 'It ran, but what it did in its worktree could not be saved.';
  return aside || ending.status !== 'succeeded' ? ending : { status: 'failed', error };
}
