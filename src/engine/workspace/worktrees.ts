// A worktree of a node's or a child's own: making it, setting it up, closing it, and merging its work back.
import type { GraphNode, OwnWorktree, Step } from '../../workflow/model.ts';
import { digestOf } from '../digest.ts';
import type { ProcessOutcome } from '../effects.ts';
import { Failure } from '../failure.ts';
import { addressOf } from '../scope.ts';
import type { Task, Work } from '../task.ts';
import { act, canReachFiles, checkpoint, forgetCheckpoint } from './checkpoints.ts';
import type { Aside, WorkspaceFact, WorkspaceState, WorktreePlan } from './types.ts';

const SETUP_TIMEOUT_MS = 60 * 60 * 1000;

/** Outside a repository only Archon's `isolation` gets this far, and it then works in place. */
export function worktreeOf(task: Task, unit: GraphNode | Step): OwnWorktree | undefined {
  return task.machine.engine.settings.workspace?.isInRepository ? unit.worktree : undefined;
}

/** The child's own keys come first, then those of the node's workflow, the root's, and the configuration's. */
export function furnishingsOf({ machine }: Task, child?: string): Pick<WorktreePlan, 'copy' | 'setup'> {
  const { program, settings } = machine.engine;
  const workflows = [child === undefined ? undefined : program.children[child], machine.workflow, program.root];
  const given = [...workflows.map((workflow) => workflow?.worktree), settings.workspace?.defaults];
  return {
    copy: given.find((one) => one?.copy)?.copy ?? [],
    setup: given.find((one) => one?.setup !== undefined)?.setup,
  };
}

/** A copy of the files as they are now. `item` is a child's index. */
export function* planWorktree(
  task: Task,
  own: OwnWorktree,
  item?: { index: number; workflow: string },
): Work<WorktreePlan> {
  const { id: from, missing } = yield* checkpoint(task, { kind: 'checkpoint', afterRest: true });
  if (from === undefined) throw new Failure(`Its worktree cannot be made without a checkpoint: ${missing}`, 'fatal');
  const { scope, node } = task.key;
  const address = addressOf(scope, node) + (item ? `[${item.index}]` : '');
  const words = (address.match(/[A-Za-z0-9_]+/g) ?? []).join('-').slice(-40);
  const name = `${words}-${digestOf(address).slice(0, 6)}`.replace(/^-/, '');
  const run = task.machine.engine.settings.builtins.RUN_ID?.slice(0, 8);
  const branch = own.keepsBranch && `tramline/${run}-${name}`;
  return { name, source: task.workspace, from, branch, ...furnishingsOf(task, item?.workflow) };
}

export function* runSetup(task: Task, source: string): Work<ProcessOutcome> {
  const { provenance, state } = task.machine;
  const { file, dialect } = provenance;
  const nothing = { outputs: [], nearby: [], inputs: [], variables: [] };
  const request = {
    type: 'process',
    from: { file, dialect },
    runtime: 'bash',
    source,
    timeoutMs: SETUP_TIMEOUT_MS,
  } as const;
  const outcome = yield* task.perform<'process'>({ ...request, ...nothing, arguments: state.arguments });
  const { problem, output, stderr } = outcome;
  if (problem) throw new Failure(`The worktree's setup failed. ${problem.message}`, problem.class, { output, stderr });
  return outcome;
}

/** Gives the fact to record. `setUp` runs in the new worktree, and what it does to the files is nobody's change. */
export function* openWorktree(
  task: Task,
  plan: WorktreePlan,
  goesOn: boolean,
  setUp: (source: string) => Work<unknown>,
): Work<WorkspaceFact> {
  const { name, setup, branch } = plan;
  task.checkStop();
  task.entering = name;
  try {
    const { before } = yield* act(task, { kind: 'open', plan, goesOn });
    forgetCheckpoint(task);
    if (setup) yield* setUp(setup);
    const { id, missing } = yield* checkpoint(task, { kind: 'checkpoint', afterRest: true });
    if (id === undefined) throw new Failure(`No checkpoint of its worktree could be taken: ${missing}`, 'fatal');
    return { type: 'worktree.opened', workspace: name, base: before ?? id, branch, goesOn: before ? true : undefined };
  } catch (error) {
    if (error instanceof Failure) yield* closeWorktree(task, { name });
    throw error;
  } finally {
    task.entering = undefined;
  }
}

/** Takes its last checkpoint and deletes it. If that fails the folder stays, so that nothing is lost. */
export function* closeWorktree(
  task: Task,
  { name, base, branch }: Partial<WorkspaceState['worktree']> & { name: string },
): Work<Aside | undefined> {
  if (!canReachFiles(task)) return undefined;
  try {
    const { checkpoint: result } = yield* act(task, { kind: 'close', name, base, branch });
    return base && result ? { base, result } : undefined;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    task.notice(`Its worktree could not be closed: ${error.message}`);
    return undefined;
  }
}

/** Merges all of the asides into the node's workspace, or none of them. It counts only after `confirmMerge`. */
export function* merge(task: Task, asides: (Aside & { label: string })[], advice: string): Work<void> {
  if (asides.every(({ base, result }) => base === result)) return;
  task.checkStop();
  task.record({ type: 'merge.started' });
  const { before, checkpoint: id, workspace = task.workspace } = yield* act(task, { kind: 'merge', asides, advice });
  forgetCheckpoint(task);
  task.record({ type: 'checkpoint.taken', when: 'before', id: before, workspace });
  task.merged = { type: 'checkpoint.taken', when: 'after', id, workspace };
}

/** Call it in the decision that ends the node. A resume after a kill between the two would merge its work again. */
export function confirmMerge(task: Task): void {
  if (task.merged) task.record(task.merged);
  task.merged = undefined;
}

/** A merge whose end is not in the journal may have been made, and the next attempt would make it again. */
export function* undoUnfinishedMerge(task: Task): Work<void> {
  if (!task.state.workspace?.merging || !canReachFiles(task)) return;
  yield* act(task, { kind: 'unmerge' });
  forgetCheckpoint(task);
  task.record({ type: 'merge.undone' });
}
