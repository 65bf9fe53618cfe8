// Runs one case through the engine, in memory and on a clock that jumps over every wait.
import type { Effect, Outcome } from '../../engine/effects.ts';
import type { Event, Key } from '../../engine/events.ts';
import { answerQuery } from '../../engine/query.ts';
import { emptyRun } from '../../engine/state.ts';
import { type Input, Tree } from '../../engine/tree.ts';
import { memoryValues, type Values, writeTyped } from '../../engine/value.ts';
import type { RunContext } from '../../runtime/context.ts';
import { failedOutcome } from '../../runtime/perform.ts';
import { namesAt, workflowCalled } from '../../runtime/stand-ins/names.ts';
import { type RunningEffect, startEffect } from '../../runtime/start-effect.ts';
import type { Workflow } from '../../workflow/model.ts';
import type { Case } from './cases.ts';
import { StandIns } from './stand-ins.ts';

export interface Trace {
  events: Event[];
  /** The workflow that ran in each scope. */
  workflows: Map<string, Workflow>;
  values: Values;
  /** Absent for a trial, where whatever has no stand-in is real. */
  missing?: StandIns['missing'];
}

/** A poll with no limit is left asleep after this many checks in which nothing else has happened. */
const MOST_CHECKS = 1000;

class Simulation {
  readonly trace: Trace;
  private readonly run: RunContext;
  private readonly tree: Tree;
  private readonly standIns: StandIns;
  private readonly running = new Map<number, RunningEffect>();
  private readonly gates: Extract<Event, { type: 'gate.opened' }>[] = [];
  private inputs: Input[];
  private now = Date.now();
  private checks = 0;
  /** When each open wait ends, if it has such a time. */
  private readonly bounded = new Map<string, number>();

  constructor(given: Case, run: RunContext) {
    // A real command may print more than is kept in memory.
    const values = given.real.size > 0 ? run.values : memoryValues;
    this.run = run;
    this.standIns = new StandIns(given, run, values);
    // A test touches none of the project's files, so it has no checkpoints and no worktrees.
    this.tree = new Tree(run.program, emptyRun(), { ...run.settings, workspace: undefined });
    this.trace = { events: [], workflows: new Map(), values, missing: this.standIns.missing };
    const inputs = Object.fromEntries(given.inputs.map(([name, value]) => [name, writeTyped(values, value)]));
    this.inputs = [{ type: 'start', inputs, arguments: values.write(given.arguments) }];
  }

  private namesOf(key: Key): string[] {
    return namesAt(this.run.program, key);
  }

  private settle(id: number, outcome: Outcome): void {
    this.inputs.push({ type: 'outcome', id, outcome });
  }

  private atOnce(effect: Effect): Outcome | undefined {
    try {
      if (effect.type === 'yield') return { type: 'yield' };
      if (effect.type === 'read') return { type: 'read', result: answerQuery(effect.query, this.trace.values) };
      const isStoodIn = effect.type === 'turn' || effect.type === 'process' || effect.type === 'shell';
      return isStoodIn ? this.standIns.outcomeOf(effect, this.namesOf(effect.key)) : undefined;
    } catch (error) {
      return failedOutcome(error);
    }
  }

  private decide(): void {
    const { events, effects } = this.tree.decide(this.inputs.splice(0), this.now);
    for (const event of events) {
      this.trace.events.push(event);
      const workflow = event.type === 'run.started' && workflowCalled(this.run.program, event.call);
      if (workflow) this.trace.workflows.set(event.scope, workflow);
      if (event.type === 'gate.opened') this.gates.push(event);
      if ('ticket' in event && 'until' in event && event.until) this.bounded.set(event.ticket, event.until);
      if (event.type === 'wait.opened') this.fallAsleep(event);
      this.checks = 0;
    }
    for (const effect of effects) {
      if (effect.type === 'cancel') {
        this.running.get(effect.id)?.cancel();
      } else {
        const outcome = this.atOnce(effect);
        this.trace.events.push(...this.standIns.prompted.splice(0));
        if (outcome) this.settle(effect.id, outcome);
        else
          this.running.set(
            effect.id,
            startEffect(this.run, effect, () => {}),
          );
      }
    }
  }

  private async nextOutcome(): Promise<void> {
    const outcomes = [...this.running].map(async ([id, started]) => ({ id, outcome: await started.outcome }));
    const { id, outcome } = await Promise.race(outcomes);
    this.running.delete(id);
    this.settle(id, outcome);
  }

  private fallAsleep(wait: Key & { event?: string }): void {
    const signal = wait.event === undefined ? undefined : this.standIns.signalFor(this.namesOf(wait), wait.event);
    if (signal) this.inputs.push({ type: 'signal', signal });
  }

  /** Moves the clock to the next time that is pending. */
  private passTime(): void {
    const { wakeAt } = this.tree;
    const willEnd = (): boolean => [...this.bounded.values()].some((until) => until > this.now);
    if (wakeAt === undefined || (++this.checks > MOST_CHECKS && !willEnd())) return;
    this.now = Math.max(this.now, wakeAt);
    this.inputs.push({ type: 'wake' });
  }

  /** A person is slower than any work, and quicker than any wait. */
  private answer(): void {
    while (this.inputs.length === 0) {
      const gate = this.gates.shift();
      if (!gate) return;
      const outcome = this.tree.waits.has(gate.ticket) && this.standIns.answerTo(this.namesOf(gate), gate.ask);
      if (outcome) this.inputs.push({ type: 'answer', ticket: gate.ticket, outcome });
    }
  }

  async finish(): Promise<void> {
    while (this.inputs.length > 0) {
      this.decide();
      if (this.inputs.length > 0) continue;
      if (this.running.size > 0) await this.nextOutcome();
      else if (this.tree.atRest) this.answer();
      if (this.inputs.length === 0) this.passTime();
    }
  }
}

export async function simulate(given: Case, run: RunContext): Promise<Trace> {
  const simulation = new Simulation(given, run);
  await simulation.finish();
  return simulation.trace;
}
