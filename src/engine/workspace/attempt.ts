// What happens to the files around one attempt of a node or step.
import type { GraphNode, OwnWorktree, Step } from '../../workflow/model.ts';
import type { NodeEnding } from '../events.ts';
import { Failure } from '../failure.ts';
import { addressOf } from '../scope.ts';
import type { Task, Work } from '../task.ts';
import { afterWork } from './checkpoints.ts';
import { checkUntouched } from './read-only.ts';
import type { Aside } from './types.ts';
import {
  closeWorktree,
  merge,
  openWorktree,
  planWorktree,
  runSetup,
  undoUnfinishedMerge,
  worktreeOf,
} from './worktrees.ts';

/** A loop keeps its finished iterations, and a resumed group its finished members, so their work must be there. */
function goesOn({ state, machine }: Task, unit: GraphNode | Step): boolean {
  const members = 'members' in unit && state.attempt === 1 ? unit.members : [];
  return state.iteration !== undefined || members.some((id) => machine.state.nodes.get(id)?.status === 'succeeded');
}

function* enter(task: Task, unit: GraphNode | Step, own: OwnWorktree): Work<void> {
  const plan = yield* planWorktree(task, own);
  const setUp = (source: string): Work<unknown> => {
    task.notice(`Setting up its worktree: ${source}`);
    return runSetup(task, source);
  };
  task.record(yield* openWorktree(task, plan, goesOn(task, unit), setUp));
}

function* leave(task: Task): Work<Aside | undefined> {
  yield* afterWork(task);
  const worktree = task.state.workspace?.worktree;
  if (!worktree) return undefined;
  const aside = yield* closeWorktree(task, worktree);
  task.record({ type: 'worktree.closed', workspace: worktree.name, aside });
  return aside;
}

/** Records what a node's worktrees came to, by item. They are merged last of all, once nothing else can fail the node. */
export function gather(task: Task, own: OwnWorktree | undefined, asides: (Aside | null)[], isList: boolean): void {
  if (own)
    task.record({ type: 'changes.gathered', asides, list: isList || undefined, keptAside: !own.merge || undefined });
}

function* mergeGathered(task: Task, isList: boolean): Work<void> {
  const run = task.machine.engine.settings.builtins.RUN_ID;
  const asides = task.state.workspace?.asides ?? [];
  const labelled = asides.flatMap((aside, item) =>
    aside ? { ...aside, label: isList ? `item ${item}` : 'this node' } : [],
  );
  yield* merge(task, labelled, `They are kept: tramline changes ${run} ${addressOf(task.key.scope, task.node)}`);
}

/** Runs one attempt, in a worktree of its own if it asks for one, and takes a checkpoint however it ends. */
export function* inWorkspace<Ending extends NodeEnding>(
  task: Task,
  unit: GraphNode | Step,
  work: () => Work<Ending>,
): Work<Ending> {
  if (!task.machine.engine.settings.workspace) return yield* work();
  const own = worktreeOf(task, unit);
  // Children make their own worktrees.
  const entersOne = own && !('call' in unit);
  try {
    yield* undoUnfinishedMerge(task);
    if (entersOne && !task.state.workspace?.worktree) yield* enter(task, unit, own);
    const ending = yield* work();
    if ('readOnly' in unit && ending.status === 'succeeded') yield* checkUntouched(task);
    const aside = yield* leave(task);
    if (ending.status !== 'succeeded') return ending;
    if (entersOne) {
      if (!aside) throw new Failure('It ran, but what it did in its worktree could not be saved.', 'fatal');
      gather(task, own, [aside], false);
    }
    if (own?.merge) yield* mergeGathered(task, 'fanOut' in unit || 'maxParallel' in unit);
    return ending;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    yield* leave(task);
    yield* undoUnfinishedMerge(task);
    throw error;
  }
}
