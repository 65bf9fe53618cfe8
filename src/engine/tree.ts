import type { Program } from '../workflow/model.ts';
import { apply } from './apply.ts';
import { overBudget } from './budget.ts';
import type { Decision, Input, Opening } from './decision.ts';
import {
  ABORTED,
  type Cancel,
  type ChildRequest,
  type Effect,
  type Outcome,
  type Request,
  type Stop,
} from './effects.ts';
import type { Event, Key } from './events.ts';
import { ResumeRefused } from './failure.ts';
import { wakeFlow } from './flow/decider.ts';
import { wakeGraph } from './graph/decider.ts';
import { Machine } from './machine.ts';
import { Queue } from './queue.ts';
import { resolveChoices } from './resume.ts';
import { enclosingScopes } from './scope.ts';
import { endingOf, recordResume, recordStart, workflowOf } from './scope-events.ts';
import type { Settings } from './settings.ts';
import type { RunState, ScopeState } from './state.ts';
import type { Engine } from './task.ts';
import type { SentSignal } from './waits/types.ts';
import { Waits } from './waits/waits.ts';

export type { Decision, Input, Opening };

interface Pending {
  reply(outcome: Outcome): void;
  child?: string;
  /** The run cannot pause while it is `work`, and its process must stay for a `check` too. */
  kind: 'work' | 'check' | 'child';
}

/**
 * The engine: a run's root and its children. Given inputs, it says what to record and what to perform.
 * It does no I/O and reads no clock. Effects in flight die with it, so a tree is only built over a run that
 * is at rest, or over one that is about to be stopped as interrupted.
 */
export class Tree implements Engine {
  readonly program: Program;
  readonly settings: Settings;
  readonly run: RunState;
  /** The scope at its top, which is the run's root except in a `ScopeEngine`. */
  readonly root: string;
  readonly waits: Waits;
  now = 0;
  holding = false;
  protected readonly machines = new Map<string, Machine>();
  private readonly pending = new Map<number, Pending>();
  private readonly jobs = new Queue<() => void>();
  protected events: Event[] = [];
  private effects = new Map<number, Effect | Cancel>();
  private lastId = 0;
  private readonly inFlight = { work: 0, check: 0, child: 0 };
  private wasIdle = true;

  constructor(program: Program, run: RunState, settings: Settings, root = '', waits = new Waits(run)) {
    this.waits = waits;
    this.root = root;
    this.program = program;
    this.run = run;
    this.settings = settings;
  }

  get ended(): boolean {
    return this.run.scopes.get(this.root)?.ending !== undefined;
  }

  /** No process has to stay: the run has ended, or only waits. */
  get atRest(): boolean {
    return this.inFlight.work + this.inFlight.check + this.waits.count.brief === 0;
  }

  /** When to decide again, if nothing has arrived by then. */
  get wakeAt(): number | undefined {
    return this.ended ? undefined : this.waits.wakeAt(this.limitsRun);
  }

  /** Nothing is at work, though a poll may be making a check. */
  protected get idle(): boolean {
    return this.inFlight.work + this.waits.count.brief === 0;
  }

  /** It waits for a person or a host agent. */
  protected get asking(): boolean {
    return this.waits.count.gate + this.waits.count.step > 0;
  }

  /** A time is pending, other than a gate's timeout. */
  protected get timed(): boolean {
    return this.waits.count.timed + this.inFlight.check > 0 || (this.waits.limits.size > 0 && !this.asking);
  }

  /** The time limit of a node's children does not run while the run stands still for an answer. */
  private get limitsRun(): boolean {
    return this.waits.limits.size > 0 && !(this.idle && this.asking);
  }

  decide(inputs: Input[], now: number): Decision {
    this.now = now;
    for (const input of inputs) this.take(input);
    this.runJobs();
    if (this.wasIdle && this.asking) this.run.answeredAt = now;
    while (this.waits.ring(now, this.limitsRun)) this.runJobs();
    this.lendSignals();
    this.wasIdle = this.idle;
    if (this.idle && this.root === '' && !this.ended && !this.holding && !this.run.paused && !this.waits.count.step) {
      this.record({ type: 'run.paused', at: now, scope: '', timed: this.timed });
    }
    const decision = { events: this.events, effects: [...this.effects.values()] };
    this.events = [];
    this.effects = new Map();
    return decision;
  }

  protected runJobs(): void {
    for (let job = this.jobs.shift(); job; job = this.jobs.shift()) job();
  }

  /** Only an engine whose children are elsewhere has signals to send on. */
  protected lendSignals(): void {}

  protected unpause(): void {
    if (this.run.paused) this.record({ type: 'run.continued', at: this.now, scope: '' });
  }

  private receive(signal: SentSignal): void {
    const { count, ids } = this.run.signals;
    if (signal.id !== undefined && ids.has(signal.id)) return;
    this.record({ type: 'signal.received', at: this.now, scope: '', number: count + 1, ...signal });
    this.waits.announce(signal.event);
  }

  private take(input: Input): void {
    switch (input.type) {
      case 'start':
      case 'resume':
        this.begin(input);
        break;
      case 'answer':
        this.unpause();
        this.waits.answer(input.ticket, input.outcome);
        break;
      case 'signal':
        this.receive(input.signal);
        break;
      case 'wake':
        break;
      case 'outcome':
        this.settle(input.id, input.outcome);
        return;
    }
    const state = this.run.scopes.get(this.root);
    if (!state || state.ending) return;
    const root = this.machines.get(this.root) ?? this.open(state, () => {});
    if (input.type === 'stop') root.stop(input.stop.ending, input.stop.mode);
  }

  protected begin(input: Opening): void {
    const state = this.run.scopes.get('');
    if (input.type === 'start') recordStart(this, '', undefined, { ...input, kind: 'start' });
    else if (state) recordResume(this, state, resolveChoices(state, input.consent), { from: input.from });
    if (input.type === 'resume' && input.restoring)
      this.record({ type: 'restore.requested', at: this.now, scope: '', ...input.restoring });
  }

  private open(state: ScopeState, onEnd: () => void): Machine {
    const workflow = workflowOf(this.program, state.call);
    const end = (): void => {
      this.machines.delete(state.scope);
      onEnd();
    };
    const machine =
      workflow.shape === 'graph'
        ? wakeGraph(new Machine(this, workflow, state, end))
        : wakeFlow(new Machine(this, workflow, state, end));
    this.machines.set(state.scope, machine);
    this.enforceBudget(state.scope, false);
    return machine;
  }

  protected openChild(id: number, { child, workflow, action }: ChildRequest): void {
    const report = (state: ScopeState, refused?: string): void =>
      this.later(() => this.settle(id, { type: 'child', ending: endingOf(this.program, state, refused) }));
    if (action.kind === 'start') recordStart(this, child, workflow, action);
    const state = this.run.scopes.get(child);
    if (!state) {
      this.later(() => this.settle(id, ABORTED));
      return;
    }
    try {
      if (action.kind === 'resume') recordResume(this, state, action.choices, action);
      if (state.ending) report(state);
      else this.open(state, () => report(state));
    } catch (error) {
      if (!(error instanceof ResumeRefused)) throw error;
      report(state, error.message);
    }
  }

  protected stopChild(child: string, { ending, mode }: Stop): void {
    this.machines.get(child)?.stop(ending, mode);
  }

  protected settle(id: number, outcome: Outcome): void {
    const pending = this.pending.get(id);
    if (!pending) return;
    this.pending.delete(id);
    this.inFlight[pending.kind]--;
    pending.reply(outcome);
  }

  record(event: Event): void {
    if ('node' in event || event.scope !== '') this.unpause();
    apply(this.run, event);
    this.events.push(event);
  }

  later(job: () => void): void {
    this.jobs.push(job);
  }

  perform(request: Request, key: Key, reply: (outcome: Outcome) => void, workspace?: string): number {
    const id = ++this.lastId;
    const kind = request.type === 'child' ? 'child' : 'poll' in request ? 'check' : 'work';
    this.inFlight[kind]++;
    this.pending.set(id, { reply, kind, child: request.type === 'child' ? request.child : undefined });
    if (request.type === 'child') this.openChild(id, request);
    else this.effects.set(id, { id, key, workspace, ...request });
    return id;
  }

  cancel(id: number, stop: Stop): void {
    const pending = this.pending.get(id);
    if (!pending) return;
    if (pending.child !== undefined) {
      const { status, error } = stop.ending;
      this.stopChild(pending.child, { ending: { status, error }, mode: stop.mode });
    } else if (this.effects.get(id)?.type === 'cancel') {
      return;
    } else if (this.effects.delete(id)) {
      // It was asked for in this same decision, so it never starts.
      this.later(() => this.settle(id, ABORTED));
    } else {
      this.effects.set(id, { type: 'cancel', id, stop });
    }
  }

  enforceBudget(scope: string, launching: boolean): string | undefined {
    for (const level of enclosingScopes(scope).reverse()) {
      const machine = this.machines.get(level);
      const stop = machine && overBudget(machine.workflow, machine.state.spent, launching && this.settings.launches);
      if (!stop) continue;
      machine.stop(stop.ending, stop.mode);
      return stop.ending.error;
    }
    return undefined;
  }
}
