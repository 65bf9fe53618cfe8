// The one way to run children, for a graph's `workflow` and `fan_out` and a flow's two steps alike.

import { writeJson } from '../expression/json.ts';
import type { ChildCall, OwnWorktree } from '../workflow/model.ts';
import { failedAbove } from './approval/briefing.ts';
import { approvalForChild } from './approval/check.ts';
import { hasGate, hasIrreversible } from './approval/units.ts';
import type { Bound, Held } from './binding.ts';
import { digestOf } from './digest.ts';
import type { ChildRequest, Outcome } from './effects.ts';
import type { ChildEnding, FromParent } from './events.ts';
import { Failure } from './failure.ts';
import { askForChoice, choicesUnder, withoutChoice } from './irreversible.ts';
import type { CallConstants, QueryResult } from './query.ts';
import { rejectionToQuote } from './rejection.ts';
import { addressOf, childScope } from './scope.ts';
import type { ChildState } from './state.ts';
import type { Task, Work } from './task.ts';
import type { Value } from './value.ts';
import { limitTime } from './waits/time-limit.ts';
import type { Assignment } from './workspace/types.ts';
import { planWorktree } from './workspace/worktrees.ts';

export interface ChildSet {
  call: ChildCall;
  /** The list of a fan-out or a task list. */
  items?: Value;
  /** The positions in it to start a child for, in order. A lone child has the position 0. */
  positions: number[];
  maxParallel: number;
  /** Start no more once one has failed. */
  failFast: boolean;
  timeoutMs?: number;
  /** For a fan-out or a task list: what differs for the child at this position. */
  each?(position: number): { task?: Held; inputs?: [string, Bound][]; arguments?: Bound };
  /** The task list that the children complete. */
  list?: string;
  /** Each child gets a worktree of its own. */
  worktree?: OwnWorktree;
}

function failedChild(error: string): ChildEnding {
  return { status: 'failed', error, irreversible: [], unfinished: [] };
}

function* inputsFor(task: Task, { call, each }: ChildSet, position: number): Work<QueryResult['call']> {
  const own = each?.(position) ?? {};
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

/**
 * Gives each item the index of its child, which is part of the child's address. An item keeps the index that it has had,
 * wherever it now stands in the list, and a new item takes the lowest that is free. In a first list that is its position.
 */
function assignIndexes({ key, state }: Task, items: string[]): number[] {
  const known = new Map<string, number>();
  for (const [index, begun] of state.begunItems ?? []) {
    const item = begun[addressOf(childScope(key.scope, key.node, index, 1, 1), '')];
    if (item !== undefined) known.set(item, index);
  }
  for (const [index, { item }] of state.children ?? []) if (item !== undefined) known.set(item, index);
  const taken = new Set(known.values());
  let free = 0;
  return items.map((item) => {
    while (taken.has(free)) free++;
    return known.get(item) ?? free++;
  });
}

class Children {
  running = 0;
  failed = false;
  private readonly task: Task;
  private readonly set: ChildSet;
  /** By position: the digest of each item, and the index of its child. */
  private items: string[] = [];
  private indexes: number[] = [0];

  constructor(task: Task, set: ChildSet) {
    this.task = task;
    this.set = set;
  }

  *readItems(): Work<void> {
    if (!this.set.items) return;
    this.items = yield* this.task.read({ kind: 'digests', items: this.set.items });
    this.indexes = assignIndexes(this.task, this.items);
  }

  at(position: number): ChildState | undefined {
    return this.task.state.children?.get(this.indexes[position] ?? position);
  }

  isCurrent(child: ChildState | undefined): boolean {
    return child?.visit === this.task.state.visit && child.attempt === this.task.state.attempt;
  }

  private ended(index: number, child: string, ending: ChildEnding): void {
    const { list } = this.set;
    const position = list === undefined || this.indexes[index] === index ? undefined : this.indexes.indexOf(index);
    this.task.record({ type: 'child.ended', index, child, list, position, ...ending });
    this.failed ||= ending.status !== 'succeeded';
    if (ending.cancelsRoot) this.task.machine.stop({ status: 'cancelled', error: ending.error, cancelsRoot: true });
  }

  perform(index: number, child: string, action: ChildRequest['action']): void {
    const { call, each, maxParallel, worktree } = this.set;
    // A node's worktree is on one machine, so the children that share it must be too.
    const spread =
      each !== undefined && maxParallel > 1 && (worktree !== undefined || this.task.workspace === undefined);
    this.running++;
    this.task.begin({ type: 'child', child, workflow: call.workflow, action, spread }, (outcome: Outcome) => {
      this.running--;
      if (outcome.type === 'child') this.ended(index, child, outcome.ending);
      else if (outcome.type === 'failed') this.ended(index, child, failedChild(outcome.problem.message));
    });
  }

  private toTell(): FromParent | undefined {
    const { task } = this;
    const { program } = task.machine.engine;
    const child = program.children[this.set.call.workflow];
    const rejection = rejectionToQuote(task);
    const changed = task.state.changed ?? task.machine.state.fromParent?.changed;
    const forGates = hasGate(program, child) && { failed: failedAbove(task), changed };
    const approval = hasIrreversible(program, child) && approvalForChild(task);
    return rejection || forGates || approval ? { rejection, ...forGates, ...approval } : undefined;
  }

  private *assign(index: number): Work<Assignment | undefined> {
    const { task, set } = this;
    const plan = set.worktree && (yield* planWorktree(task, set.worktree, { index, workflow: set.call.workflow }));
    const workspace = plan?.name ?? task.workspace;
    return workspace === undefined ? undefined : { workspace, plan };
  }

  /** Starts the child for a position, resumes it, or leaves it alone if it has done this same work. */
  *open(position: number): Work<void> {
    const { task, set } = this;
    const { scope, node, visit, attempt } = task.key;
    const index = this.indexes[position] ?? position;
    const fresh = childScope(scope, node, index, visit, attempt);
    const about = {
      index,
      workflow: set.call.workflow,
      item: this.items[position],
      of: set.items && this.items.length,
    };
    const announce = (child: string, digest: string): void =>
      task.record({ type: 'child.started', child, digest, ...about });
    let given: QueryResult['call'];
    try {
      given = yield* inputsFor(task, set, position);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      announce(fresh, '');
      return this.ended(index, fresh, failedChild(error.message));
    }
    const assignment = yield* this.assign(index);
    task.checkStop();
    const digest = digestOf(JSON.stringify([set.call.workflow, given]));
    const known = this.at(position);
    const address = addressOf(fresh, '');
    const choices = choicesUnder(task.machine.state.choices, address);
    if (known?.digest === digest) {
      if (known.ending?.status === 'succeeded') return;
      announce(known.scope, digest);
      return this.perform(index, known.scope, { kind: 'resume', choices, fromParent: this.toTell(), assignment });
    }
    // Other inputs make another child, but what was irreversible in the last one has still happened.
    const begun = task.state.beganBelow?.get(index);
    if (begun && withoutChoice(begun, choices).length > 0) throw new Failure(askForChoice(begun), 'fatal');
    const { [address]: _own, ...items } = task.state.begunItems?.get(index) ?? {};
    const told = this.toTell();
    announce(fresh, digest);
    this.perform(index, fresh, {
      kind: 'start',
      ...given,
      choices,
      assignment,
      fromParent: told && { ...told, begun, items },
    });
  }
}

/** Runs the children and waits for all that started. It gives their endings, in the order of `positions`. */
export function* runChildren(task: Task, set: ChildSet): Work<(ChildEnding | undefined)[]> {
  const children = new Children(task, set);
  yield* children.readItems();
  for (const [index, child] of task.state.children ?? []) {
    if (!child.ending) children.perform(index, child.scope, { kind: 'attach' });
    else if (children.isCurrent(child)) children.failed ||= child.ending.status !== 'succeeded';
  }
  if (task.machine.stopping) task.halt(task.machine.stopping);

  const late = { status: 'failed', error: `It timed out after ${set.timeoutMs} ms.` } as const;
  let timedOut = false;
  const timeOut = (): void => {
    timedOut = true;
    task.halt({ ending: late, mode: 'cancel' });
  };
  const liftLimit = set.timeoutMs ? limitTime(task, set.timeoutMs, timeOut) : undefined;
  try {
    for (const position of set.positions) {
      if (children.isCurrent(children.at(position))) continue;
      yield* task.until(() => children.running < set.maxParallel);
      if (timedOut || (children.failed && set.failFast)) break;
      yield* task.slot();
      yield* children.open(position);
    }
  } finally {
    while (children.running > 0) yield;
    liftLimit?.();
  }
  if (timedOut) throw new Failure(late.error, 'transient');
  if (children.failed) task.checkStop();
  return set.positions.map((position) => children.at(position)?.ending);
}

/** Why the first of these children that did not succeed did not. */
export function firstFailure(set: ChildSet, endings: (ChildEnding | undefined)[]): string | undefined {
  const first = endings.findIndex((ending) => ending && ending.status !== 'succeeded');
  const ending = endings[first];
  if (!ending) return undefined;
  const which = set.each ? ` for item ${set.positions[first]}` : '';
  return `The child "${set.call.workflow}"${which} ${ending.status === 'failed' ? 'failed' : 'was cancelled'}: ${ending.error}`;
}

export function positionsBetween(first: number, end: number): number[] {
  return Array.from({ length: end - first }, (_, offset) => first + offset);
}
