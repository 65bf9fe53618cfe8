// Checkpoints around each node's work, and at each gate.
import { namesSecrets } from '../approval/units.ts';
import { Failure } from '../failure.ts';
import type { Engine, Task, Work } from '../task.ts';
import type { GateEdits, WorkspaceAction, WorkspaceFact, WorkspaceOutcome } from './types.ts';

type Taken = Pick<Extract<WorkspaceFact, { type: 'checkpoint.taken' }>, 'id' | 'missing' | 'workspace'>;

/** The next node starts as the last one ends, and so can use its checkpoint. After a wait, the user may have been at work. */
const FRESH_MS = 25;

interface Memory {
  fresh: Map<string | undefined, Taken & { at: number }>;
  warned: Set<string>;
}

const memories = new WeakMap<Engine, Memory>();

function memoryOf({ machine: { engine } }: Task): Memory {
  const memory = memories.get(engine) ?? { fresh: new Map(), warned: new Set() };
  memories.set(engine, memory);
  return memory;
}

export function* act(task: Task, action: WorkspaceAction): Work<WorkspaceOutcome> {
  const outcome = yield* task.perform<'workspace'>({ type: 'workspace', action });
  for (const message of outcome.notices ?? []) task.notice(message);
  return outcome;
}

/** False where a run was interrupted and its files went with whatever was running it. */
export function canReachFiles({ machine }: Task): boolean {
  return machine.stopping?.mode !== 'interrupt' || machine.engine.settings.workspace?.outlivesProcess === true;
}

export function takesCheckpoints(task: Task): boolean {
  return task.workspace !== undefined || task.machine.engine.settings.workspace?.checkpoints === true;
}

export function forgetCheckpoint(task: Task): void {
  memoryOf(task).fresh.delete(task.workspace);
}

/** It never fails the node: a checkpoint that cannot be taken is `missing`. */
export function* checkpoint(task: Task, action: WorkspaceAction & { kind: 'checkpoint' }): Work<Taken> {
  const { engine } = task.machine;
  const { fresh, warned } = memoryOf(task);
  const { workspace } = task;
  const last = fresh.get(workspace);
  if (action.afterRest && last && engine.now - last.at <= FRESH_MS) return { id: last.id, workspace: last.workspace };
  try {
    const outcome = yield* act(task, action);
    const taken = { id: outcome.checkpoint, workspace: outcome.workspace ?? workspace };
    fresh.set(workspace, { ...taken, at: engine.now });
    return taken;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    fresh.delete(workspace);
    if (!warned.has(error.message)) task.notice(`No checkpoint of the files could be taken: ${error.message}`);
    warned.add(error.message);
    return { missing: error.message, workspace };
  }
}

/** Call it before a turn or a process. */
export function* beforeWork(task: Task): Work<void> {
  if (task.state.workspace?.span || !takesCheckpoints(task)) return;
  task.checkStop();
  const taken = yield* checkpoint(task, { kind: 'checkpoint', afterRest: true });
  task.record({ type: 'checkpoint.taken', when: 'before', ...taken });
  task.hasWorked = true;
}

/** Call it before a node ends or waits for long, so that what the user does meanwhile is not taken for its work. */
export function* afterWork(task: Task): Work<void> {
  const span = task.state.workspace?.span;
  if (!span) return;
  // A host agent works while no process runs the run, so a new process is no sign that one has died.
  const lostSince = task.hasWorked || task.machine.stopping?.mode !== 'interrupt' ? undefined : span.before;
  const taken = canReachFiles(task)
    ? yield* checkpoint(task, { kind: 'checkpoint', lostSince })
    : { id: span.before, workspace: task.workspace };
  task.record({ type: 'checkpoint.taken', when: 'after', ...taken });
}

/** Records the files that a gate is about to ask about. It gives a warning if their changes hold a secret. */
export function* beforeGate(task: Task): Work<string | undefined> {
  yield* afterWork(task);
  if (!takesCheckpoints(task)) return undefined;
  task.checkStop();
  const taken = yield* checkpoint(task, { kind: 'checkpoint', afterRest: true });
  task.record({ type: 'checkpoint.taken', when: 'gate', ...taken });
  forgetCheckpoint(task);
  const { program } = task.machine.engine;
  if (taken.id === undefined || !namesSecrets(program, program.root)) return undefined;
  return (yield* act(task, { kind: 'secrets', checkpoint: taken.id })).warning;
}

export function* editsSinceGates(task: Task): Work<GateEdits[] | undefined> {
  return takesCheckpoints(task) ? (yield* act(task, { kind: 'edits' })).edits : undefined;
}
