// The engine for a single scope of a run. On Temporal each child is a workflow of its own, so a parent and its
// children share no state: cancels, answers and spending cross between them as messages.

import type { Program } from '../workflow/model.ts';
import { type Budget, overBudget } from './budget.ts';
import { ABORTED, type ChildRequest, type Outcome, type Stop } from './effects.ts';
import type { ChildEnding, Event } from './events.ts';
import { ResumeRefused } from './failure.ts';
import { endingOf, recordResume, recordStart } from './scope-events.ts';
import type { Settings } from './settings.ts';
import type { RunState, ScopeState } from './state.ts';
import { type Input, type Opening, Tree } from './tree.ts';
import type { Listener } from './waits/types.ts';
import { Waits } from './waits/waits.ts';

type Spent = ScopeState['spent'];

/** The budget of a workflow further up, and what had been spent of it when this scope began. */
export type Ceiling = Budget & { spent: Spent };

/** What a parent sends to a child. */
export type Message = Extract<Input, { type: 'stop' | 'answer' | 'signal' }>;

export type Order =
  { type: 'open'; request: ChildRequest; ceilings: Ceiling[] } | { type: 'send'; child: string; message: Message };

/** What a child tells its parent, whenever any of it changes. */
export interface Report {
  child: string;
  /** The messages that it has acted on. A report that crossed one on the way is out of date. */
  heard: number;
  resting: boolean;
  /** It or a child below it waits for a person, for a time, and for these events. */
  asking?: boolean;
  timed?: boolean;
  listening?: Listener[];
  /** The numbers of the signals that have been used there. */
  used?: number[];
  /** Since it was opened. */
  spent: Spent;
  /** A budget further up has refused it a turn. */
  starved: boolean;
  ending?: ChildEnding;
}

interface Link {
  sent: number;
  last?: Report;
  /** The effect that waits for it. An engine that has just been woken has none yet. */
  effect?: number;
}

/** What a scope knows of its parent and children. It is plain data, so a new engine can go on from it. */
export interface Relations {
  scope: string;
  ceilings: Ceiling[];
  /** What the scope had spent before it was opened this time. */
  before: Spent;
  heard: number;
  links: Map<string, Link>;
  /** The root keeps every signal. These are the ones that it has sent down, each with the ticket that it is for. */
  lent: Map<number, string>;
  used: number[];
}

const NOTHING: Spent = { turns: 0, costUsd: 0 };
const add = (a: Spent, b: Spent, sign = 1): Spent => ({
  turns: a.turns + sign * b.turns,
  costUsd: a.costUsd + sign * b.costUsd,
});

export function relationsOf(scope: string, ceilings: Ceiling[] = []): Relations {
  return { scope, ceilings, before: NOTHING, heard: 0, links: new Map(), lent: new Map(), used: [] };
}

export class ScopeEngine extends Tree {
  readonly relations: Relations;
  /** To be carried out in order, once the events of the decision that gave them are committed. */
  readonly orders: Order[] = [];
  private starved = false;
  private refusal?: ChildEnding;

  constructor(program: Program, run: RunState, settings: Settings, relations: Relations) {
    super(program, run, settings, relations.scope, new Waits(run, relations.lent));
    this.relations = relations;
    for (const link of relations.links.values()) link.effect = undefined;
  }

  override get ended(): boolean {
    return this.refusal !== undefined || super.ended;
  }

  /** It and its children only wait. */
  get resting(): boolean {
    return this.idle && !this.holding && !this.ended;
  }

  protected override get idle(): boolean {
    return super.idle && this.childrenRest;
  }

  protected override get asking(): boolean {
    return super.asking || this.reports.some(({ asking }) => asking);
  }

  protected override get timed(): boolean {
    return super.timed || this.reports.some(({ timed }) => timed);
  }

  private get reports(): Report[] {
    return [...this.relations.links.values()].flatMap(({ last }) => (last && !last.ending ? last : []));
  }

  private get state(): ScopeState | undefined {
    return this.run.scopes.get(this.root);
  }

  private get spentHere(): Spent {
    return add(this.state?.spent ?? NOTHING, this.relations.before, -1);
  }

  private get childrenRest(): boolean {
    return [...this.relations.links.values()].every(({ sent, last }) => last?.resting && last.heard === sent);
  }

  /** Starts or resumes a run's root and gives the events, leaving every node to whoever wakes it. */
  admit(input: Opening, now: number): Event[] {
    this.now = now;
    this.begin(input);
    return this.events.splice(0);
  }

  /** Starts or resumes this scope as the child that its parent asked for. Wake it next. */
  enter({ workflow, action }: ChildRequest, now: number): void {
    this.now = now;
    if (action.kind === 'start') recordStart(this, this.root, workflow, action);
    const { state } = this;
    if (!state) {
      this.refusal = { status: 'failed', error: 'It never started.', irreversible: [], unfinished: [] };
      return;
    }
    this.relations.before = { ...state.spent };
    if (action.kind === 'resume' && !state.ending) {
      // The workflow that last ran this child was lost with nodes still running. They must be recorded as
      // interrupted first, as after a killed process, so that the resume plans for them.
      const stop: Stop = { ending: { status: 'failed', error: 'It was interrupted.' }, mode: 'interrupt' };
      this.events = this.decide([{ type: 'stop', stop }], now).events;
    }
    try {
      if (!state.ending && action.kind === 'resume') throw new ResumeRefused('It was interrupted. Start a new run.');
      if (action.kind === 'resume') recordResume(this, state, action.choices, action);
    } catch (error) {
      if (!(error instanceof ResumeRefused)) throw error;
      this.refusal = endingOf(this.program, state, error.message);
    }
  }

  /** Takes a message from above, and gives what is left of it to decide on here. */
  hear(message: Message, now: number): Input[] {
    this.now = now;
    this.relations.heard++;
    if (message.type !== 'answer') return [message];
    const child = [...this.relations.links.keys()].find((scope) => message.ticket.startsWith(scope));
    if (child === undefined) return [message];
    this.unpause();
    this.send(child, message);
    return [];
  }

  /** Takes a child's report. What follows from it is part of the next decision. */
  learn(report: Report, now: number): void {
    const link = this.relations.links.get(report.child);
    const { state } = this;
    if (!link || !state || link.last?.ending) return;
    this.now = now;
    const more = add(report.spent, link.last?.spent ?? NOTHING, -1);
    if (!report.resting || report.timed !== link.last?.timed) this.unpause();
    if (link.last?.asking && !report.asking) this.run.answeredAt = now;
    for (const number of report.used?.slice(link.last?.used?.length) ?? []) this.noteUsed(number);
    link.last = report;
    state.spent = add(state.spent, more);
    // Children that run side by side cannot see each other's turns, so together they may have gone past the limit.
    const limits = this.ceilingsBelow().map(({ spent, maxAgentTurns }) => spent.turns > maxAgentTurns);
    this.enforceBudget(this.root, report.starved || (more.turns > 0 && limits.includes(true)));
    this.collect(report.child, link);
  }

  /** The child's workflow has failed or was ended from outside, so no report will come. */
  lose(child: string, error: string): void {
    const link = this.relations.links.get(child);
    if (!link) return;
    // Nothing says which of its irreversible nodes began, so the child itself is asked again on a resume.
    const ending: ChildEnding = { status: 'failed', error, irreversible: [], unfinished: [] };
    const spent = link.last?.spent ?? NOTHING;
    this.learn({ child, heard: link.sent, resting: false, spent, starved: false, ending }, this.now);
  }

  report(): Report {
    const { state } = this;
    return {
      child: this.root,
      heard: this.relations.heard,
      resting: this.resting,
      asking: this.asking,
      timed: this.timed,
      listening: [...this.waits.listening(), ...this.reports.flatMap(({ listening = [] }) => listening)],
      used: [...this.relations.used],
      spent: this.spentHere,
      starved: this.starved,
      ending: this.refusal ?? (state?.ending && endingOf(this.program, state)),
    };
  }

  override enforceBudget(scope: string, launching: boolean): string | undefined {
    for (const { spent, ...budget } of this.relations.ceilings) {
      const stop = overBudget(budget, add(spent, this.spentHere), launching && this.settings.launches);
      if (!stop) continue;
      this.starved ||= stop.mode === 'drain';
      this.machines.get(this.root)?.stop(stop.ending, stop.mode);
      return stop.ending.error;
    }
    return super.enforceBudget(scope, launching);
  }

  override record(event: Event): void {
    if (event.type === 'wait.ended' && event.signal !== undefined) this.noteUsed(event.signal);
    super.record(event);
  }

  private noteUsed(signal: number): void {
    if (this.root !== '') this.relations.used.push(signal);
    this.run.signals.unused.delete(signal);
    this.relations.lent.delete(signal);
  }

  /** Sends the root's signals to the waits below it, and takes back any whose wait has ended in another way. */
  protected override lendSignals(): void {
    const { lent, links } = this.relations;
    if (this.root !== '' || this.run.signals.unused.size === 0) return;
    const listening = this.reports.flatMap(({ child, listening = [] }) => listening.map((one) => ({ ...one, child })));
    for (const [number, ticket] of lent) {
      if (listening.some((listener) => listener.ticket === ticket)) continue;
      lent.delete(number);
      this.waits.announce(this.run.signals.unused.get(number)?.event ?? '');
    }
    this.runJobs();
    const served = new Set(lent.values());
    for (const { child, ticket, event } of listening) {
      const signal = !served.has(ticket) && links.has(child) && this.waits.signalOf(event);
      if (!signal) continue;
      lent.set(signal.number, ticket);
      this.unpause();
      this.send(child, { type: 'answer', ticket, outcome: { type: 'signal', signal } });
    }
  }

  protected override openChild(id: number, request: ChildRequest): void {
    const { links } = this.relations;
    // A running child with no link has no workflow: the run has just been taken over from another release's.
    const isTakenOver = !links.has(request.child) && !this.machines.get(this.root)?.stopping;
    if (request.action.kind !== 'attach' || isTakenOver) {
      links.set(request.child, { sent: 0, effect: id });
      this.orders.push({ type: 'open', request, ceilings: this.ceilingsBelow() });
      return;
    }
    const link = links.get(request.child);
    if (link) this.collect(request.child, Object.assign(link, { effect: id }));
    else this.later(() => this.settle(id, ABORTED));
  }

  protected override stopChild(child: string, stop: Stop): void {
    this.send(child, { type: 'stop', stop });
  }

  private send(child: string, message: Message): void {
    const link = this.relations.links.get(child);
    if (!link) return;
    link.sent++;
    this.orders.push({ type: 'send', child, message });
  }

  private ceilingsBelow(): Ceiling[] {
    const above = this.relations.ceilings.map((ceiling) => ({ ...ceiling, spent: add(ceiling.spent, this.spentHere) }));
    const own = this.machines.get(this.root);
    if (!own) return above;
    const { name, maxCostUsd, maxAgentTurns } = own.workflow;
    return [...above, { name, maxCostUsd, maxAgentTurns, spent: { ...own.state.spent } }];
  }

  private collect(child: string, { effect, last }: Link): void {
    if (effect === undefined || !last?.ending) return;
    const outcome: Outcome = { type: 'child', ending: last.ending };
    this.relations.links.delete(child);
    this.later(() => this.settle(effect, outcome));
  }
}
