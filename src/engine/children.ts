// The one way to run children, for a graph's `workflow` and `fan_out` and a flow's two steps alike.

import { writeJson } from '../expression/json.ts';
import type { ChildCall } from '../workflow/model.ts';
import type { Bound, Held } from './binding.ts';
import type { ChildRequest, Outcome } from './effects.ts';
import type { ChildEnding } from './events.ts';
import { Failure } from './failure.ts';
import { askForChoice, choicesUnder, withoutChoice } from './irreversible.ts';
import type { CallConstants, QueryResult } from './query.ts';
import { addressOf, childScope } from './scope.ts';
import type { ChildState } from './state.ts';
import type { Task, Work } from './task.ts';

export interface ChildSet {
  call: ChildCall;
  /** The indexes to start a child for, in order. */
  indexes: number[];
  maxParallel: number;
  /** Start no more once one has failed. */
  failFast: boolean;
  timeoutMs?: number;
  /** For a fan-out or a task list: what differs for the child at this index. */
  each?(index: number): { task?: Held; inputs?: [string, Bound][]; arguments?: Bound };
  /** The task list that the children complete. */
  list?: string;
}

/** FNV-1a in two lanes. It only has to tell one child's inputs from the same child's earlier ones. */
function digestOf(text: string): string {
  let [low, high] = [0x811c9dc5, 0x9747b28c];
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at), 0x5bd1e995) ^ (high >>> 15);
  }
  return `${(low >>> 0).toString(36)}-${(high >>> 0).toString(36)}`;
}

function failedChild(error: string): ChildEnding {
  return { status: 'failed', error, irreversible: [], unfinished: [] };
}

function* inputsFor(task: Task, { call, each }: ChildSet, index: number): Work<QueryResult['call']> {
  const own = each?.(index) ?? {};
  return yield* task.read({
    kind: 'call',
    workflow: call.workflow,
    constants: writeJson({
      declared: task.machine.engine.program.children[call.workflow]?.inputs,
      literals: call.literals,
    } satisfies CallConstants),
    inputs: [...task.bindAll(call.inputs, own.task), ...(own.inputs ?? [])],
    arguments: own.arguments ?? (call.arguments && task.bind(call.arguments, own.task)),
  });
}

class Children {
  running = 0;
  failed = false;
  private readonly task: Task;
  private readonly set: ChildSet;

  constructor(task: Task, set: ChildSet) {
    this.task = task;
    this.set = set;
  }

  isCurrent(child: ChildState | undefined): boolean {
    return child?.visit === this.task.state.visit && child.attempt === this.task.state.attempt;
  }

  private ended(index: number, child: string, ending: ChildEnding): void {
    this.task.record({ type: 'child.ended', index, child, list: this.set.list, ...ending });
    this.failed ||= ending.status !== 'succeeded';
    if (ending.cancelsRoot) this.task.machine.stop({ status: 'cancelled', error: ending.error, cancelsRoot: true });
  }

  perform(index: number, child: string, action: ChildRequest['action']): void {
    const { call, each, maxParallel } = this.set;
    const spread = each !== undefined && maxParallel > 1;
    this.running++;
    this.task.begin({ type: 'child', child, workflow: call.workflow, action, spread }, (outcome: Outcome) => {
      this.running--;
      if (outcome.type === 'child') this.ended(index, child, outcome.ending);
      else if (outcome.type === 'failed') this.ended(index, child, failedChild(outcome.problem.message));
    });
  }

  /** Starts the child at an index, resumes it, or leaves it alone if it has done this same work. */
  *open(index: number): Work<void> {
    const { task, set } = this;
    const { scope, node, visit, attempt } = task.key;
    const fresh = childScope(scope, node, index, visit, attempt);
    const announce = (child: string, digest: string): void =>
      task.record({ type: 'child.started', index, child, workflow: set.call.workflow, digest });
    let given: QueryResult['call'];
    try {
      given = yield* inputsFor(task, set, index);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      announce(fresh, '');
      return this.ended(index, fresh, failedChild(error.message));
    }
    task.checkStop();
    const digest = digestOf(JSON.stringify([set.call.workflow, given]));
    const known = task.state.children?.get(index);
    const choices = choicesUnder(task.machine.state.choices, addressOf(fresh, ''));
    if (known?.digest === digest) {
      if (known.ending?.status === 'succeeded') return;
      announce(known.scope, digest);
      return this.perform(index, known.scope, { kind: 'resume', choices });
    }
    const unasked = withoutChoice(task.state.beganBelow?.get(index) ?? [], choices);
    if (unasked.length > 0 && task.machine.state.shape === 'graph') throw new Failure(askForChoice(unasked), 'fatal');
    announce(fresh, digest);
    this.perform(index, fresh, { kind: 'start', ...given, choices });
  }
}

/** Runs the children and waits for all that started. Their endings are then in the task's state. */
export function* runChildren(task: Task, set: ChildSet): Work<void> {
  const children = new Children(task, set);
  const { engine } = task.machine;
  for (const [index, child] of task.state.children ?? []) {
    if (!child.ending) children.perform(index, child.scope, { kind: 'attach' });
    else if (children.isCurrent(child)) children.failed ||= child.ending.status !== 'succeeded';
  }
  if (task.machine.stopping) task.halt(task.machine.stopping);

  const late = { status: 'failed', error: `It timed out after ${set.timeoutMs} ms.` } as const;
  let timedOut = false;
  const deadline =
    set.timeoutMs &&
    task.begin({ type: 'wait', ms: set.timeoutMs, background: true }, (outcome) => {
      timedOut = outcome.type === 'wait';
      if (timedOut) task.halt({ ending: late, mode: 'cancel' });
    });
  try {
    for (const index of set.indexes) {
      if (children.isCurrent(task.state.children?.get(index))) continue;
      yield* task.until(() => children.running < set.maxParallel);
      if (timedOut || (children.failed && set.failFast)) break;
      yield* task.slot();
      yield* children.open(index);
    }
  } finally {
    while (children.running > 0) yield;
    if (deadline) engine.cancel(deadline, { ending: late, mode: 'cancel' });
  }
  if (timedOut) throw new Failure(late.error, 'transient');
  if (children.failed) task.checkStop();
}

/** Why the first of these children that did not succeed did not. */
export function firstFailure(task: Task, set: ChildSet): string | undefined {
  for (const index of set.indexes) {
    const child = task.state.children?.get(index);
    if (!child?.ending || child.ending.status === 'succeeded') continue;
    const which = set.each ? ` for item ${index}` : '';
    const how = child.ending.status === 'failed' ? 'failed' : 'was cancelled';
    return `The child "${set.call.workflow}"${which} ${how}: ${child.ending.error}`;
  }
  return undefined;
}

export function indexesBetween(first: number, end: number): number[] {
  return Array.from({ length: end - first }, (_, offset) => first + offset);
}
