import type { Template } from '../expression/types.ts';
import type { Program, Retry, Workflow } from '../workflow/model.ts';
import { type Binding, type Bound, type Held, soleValue } from './binding.ts';
import { type Outcome, outlastsStop, type Provenance, type Request, type Stop } from './effects.ts';
import type { Event, Key, NodeEnding, NodeFact, RunEnding, RunFact } from './events.ts';
import { Failure, Stopped } from './failure.ts';
import { lookUp, withGivenInputs } from './lookup.ts';
import { answerInline, type Query, type QueryResult } from './query.ts';
import type { Settings } from './settings.ts';
import { type NodeState, nodeState, type ScopeState } from './state.ts';
import type { Value } from './value.ts';
import type { Waits } from './waits/waits.ts';
import { SETUP_NODE } from './workspace/types.ts';

/**
 * A node's work, written straight through and suspended where it waits. A suspended generator is never
 * stored: each kind reads its place from the node's state, so a new process starts it again from the top.
 */
export type Work<Result> = Generator<undefined, Result, undefined>;

type OutcomeOf<Type extends Outcome['type']> = Extract<Outcome, { type: Type }>;

/** What machines and tasks need from the tree that they live in. */
export interface Engine {
  readonly program: Program;
  readonly settings: Settings;
  readonly now: number;
  /** Start nothing new, so that the run comes to rest where it can be woken again. */
  readonly holding: boolean;
  readonly waits: Waits;
  record(event: Event): void;
  perform(request: Request, key: Key, reply: (outcome: Outcome) => void, workspace?: string): number;
  cancel(id: number, stop: Stop): void;
  later(job: () => void): void;
  /** Checks the budgets above a scope. If one is spent it stops that level, and says why. */
  enforceBudget(scope: string, launching: boolean): string | undefined;
}

/** What a task needs from the machine that runs its workflow. */
export interface TaskOwner {
  readonly engine: Engine;
  readonly workflow: Workflow;
  readonly state: ScopeState;
  readonly provenance: Provenance;
  readonly stopping?: Stop;
  record(fact: RunFact): void;
  requestSlot(task: Task): void;
  releaseSlot(task: Task): void;
  stop(ending: RunEnding): void;
}

/** One active node or step, and all that it can do: record, perform an effect, wait. */
export class Task {
  readonly machine: TaskOwner;
  readonly node: string;
  readonly state: NodeState;
  holdsSlot = false;
  /** What its attempts are made under. */
  retry?: Retry;
  /** Takes it off the list of those that wait on a ticket. */
  stopWaiting = (): void => {};
  /** The loop or loop group whose `$LOOP_…` values this task reads. */
  loop?: string;
  /** While an iteration's end is being tested, the output that it gave. */
  untested?: Value;
  /** While a writeback's text is being bound, how the node is about to end. */
  ending?: NodeEnding;
  /** The groups around it, innermost first. */
  groups: string[] = [];
  /** The worktree that it is making. */
  entering?: string;
  /** The checkpoint after a merge that has been made, and does not count yet. */
  merged?: NodeFact;
  /** This process took its `before` checkpoint. */
  hasWorked = false;
  private work?: Work<void>;
  /** References to a node's changes, each of which is read before the next query or effect. */
  private readonly unread: [node: string, binding: Binding][] = [];
  private nudged = false;
  private readonly effects = new Map<number, Request>();

  constructor(machine: TaskOwner, node: string, work: (task: Task) => Work<void>) {
    this.machine = machine;
    this.node = node;
    this.state = nodeState(machine.state, node);
    this.work = work(this);
  }

  get key(): Key {
    return { scope: this.machine.state.scope, node: this.node, visit: this.state.visit, attempt: this.state.attempt };
  }

  /** Names one question or turn of one visit, in this run alone: another run of the file must not take it. */
  get ticket(): string {
    if (this.state.open) return this.state.open.ticket;
    const { scope, node, visit, attempt } = this.key;
    const run = this.machine.engine.settings.builtins.RUN_ID?.slice(0, 6);
    return `${scope}${node}#${visit}.${attempt}.${this.state.asked}.${run}`;
  }

  /** The innermost worktree that it works in, unless it works in the run's own files. */
  get workspace(): string | undefined {
    const { nodes, workspace } = this.machine.state;
    let name = this.entering ?? this.state.workspace?.worktree?.name;
    for (const group of this.groups) name ??= nodes.get(group)?.workspace?.worktree?.name;
    return name ?? workspace.name;
  }

  notice(message: string): void {
    if (this.node === SETUP_NODE) this.machine.record({ type: 'run.notice', message });
    else this.record({ type: 'node.notice', message });
  }

  record(fact: NodeFact, key: Partial<Key> = {}): void {
    // An object that starts with a spread and then gains a key costs V8 a new hidden class each time.
    this.machine.engine.record({ at: this.machine.engine.now, ...fact, ...this.key, ...key });
  }

  /** Has the work look again at what it is waiting for. */
  nudge(): void {
    if (this.nudged) return;
    this.nudged = true;
    this.machine.engine.later(() => {
      this.nudged = false;
      this.work?.next();
    });
  }

  abandon(): void {
    this.stopWaiting();
    this.work = undefined;
  }

  /** Cancels the effects in flight, as far as the stop's mode calls for. */
  halt(stop: Stop): void {
    for (const [id, request] of this.effects) {
      const mayFinish = stop.mode === 'drain' && request.type !== 'child' && !('poll' in request);
      if (!outlastsStop(request) && !mayFinish) this.machine.engine.cancel(id, stop);
    }
    this.nudge();
  }

  checkStop(): void {
    if (this.machine.stopping) throw new Stopped();
  }

  /** Waits for something that a stop makes pointless. */
  *until(test: () => boolean): Work<void> {
    while (!test()) {
      this.checkStop();
      yield;
    }
  }

  /** Waits for a slot. The work must be able to start again from here, because a run is held here. */
  *slot(): Work<void> {
    this.checkStop();
    if (!this.holdsSlot) this.machine.requestSlot(this);
    yield* this.until(() => this.holdsSlot && !this.machine.engine.holding);
    this.checkStop();
  }

  /** Starts an effect without waiting for it. */
  begin(request: Request, reply: (outcome: Outcome) => void): number {
    const settle = (outcome: Outcome): void => {
      this.effects.delete(id);
      reply(outcome);
      this.nudge();
    };
    const id = this.machine.engine.perform(request, this.key, settle, this.workspace);
    this.effects.set(id, request);
    return id;
  }

  /** `Type` names the outcomes that this request can have, besides `failed`, which is thrown. */
  *perform<Type extends Outcome['type']>(request: Request): Work<OutcomeOf<Type>> {
    if (this.unread.length > 0 && request.type !== 'workspace') yield* this.readChanges();
    if (!outlastsStop(request)) this.checkStop();
    const arrived: Outcome[] = [];
    this.begin(request, (outcome) => arrived.push(outcome));
    while (!arrived[0]) yield;
    const [outcome] = arrived;
    if (outcome.type === 'failed') throw new Failure(outcome.problem.message, outcome.problem.class);
    return outcome as OutcomeOf<Type>;
  }

  *read<Kind extends Query['kind']>(query: Query & { kind: Kind }): Work<QueryResult[Kind]> {
    if (this.unread.length > 0) yield* this.readChanges();
    const result = answerInline(query) ?? (yield* this.perform<'read'>({ type: 'read', query })).result;
    return result as QueryResult[Kind];
  }

  private *readChanges(): Work<void> {
    for (const [node, binding] of this.unread.splice(0)) {
      if (!this.machine.engine.settings.workspace) continue;
      binding.value = (yield* this.perform<'workspace'>({ type: 'workspace', action: { kind: 'patch', node } })).value;
    }
  }

  /** `task` stands in for the flow's current task. */
  bind(template: Template, task?: Held): Bound {
    return withGivenInputs(template, this.machine.state.inputs).map((reference) => {
      if (typeof reference === 'string') return reference;
      const held = task && reference.from.kind === 'task' ? task : lookUp(this, reference.from);
      const status = 'node' in reference.from ? this.machine.state.nodes.get(reference.from.node)?.status : undefined;
      if (status === 'skipped' && reference.ifSkipped !== undefined) return reference.ifSkipped;
      const binding = { ...held, reference, reader: this.node, ...(reference.orStatus && { otherwise: status }) };
      if (reference.from.kind === 'changes') this.unread.push([reference.from.node, binding]);
      return binding;
    });
  }

  bindAll(templates: Record<string, Template> = {}, task?: Held): [string, Bound][] {
    return Object.entries(templates).map(([name, template]) => [name, this.bind(template, task)]);
  }

  *text(template: Template): Work<Value> {
    const text = this.bind(template);
    const sole = soleValue(text);
    return sole && !sole.json ? sole : yield* this.read({ kind: 'text', text });
  }

  /** Text for an error, which is never stored apart. */
  *message(template: Template): Work<string> {
    return yield* this.read({ kind: 'message', text: this.bind(template) });
  }
}
