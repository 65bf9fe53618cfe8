// Who waits for what, in one engine. It is derived: each task puts itself here again when the engine is rebuilt.
import type { Outcome } from '../effects.ts';
import type { RunState } from '../state.ts';
import type { OpenWait, Signal } from './types.ts';

/** The task that waits, as far as it is needed here. */
interface Waiter {
  nudge(): void;
}

interface Holder {
  task: Waiter;
  wait: OpenWait;
  /** When to look at it again, if nothing comes first. */
  at?: number;
  onTime(): void;
}

/** A limit on how long a node's children may take. */
interface TimeLimit {
  since: number;
  ms: number;
  onPassed(): void;
}

export class Waits {
  /** Answers that have come for open tickets. */
  readonly answers = new Map<string, Outcome>();
  /** Signals that have been sent to a wait in another engine, which may yet turn out not to use them. */
  readonly lent: Map<number, string>;
  /** How many tasks wait for a person, for a host agent, for a brief delay, and for any other time but a gate's. */
  readonly count = { gate: 0, step: 0, brief: 0, timed: 0 };
  readonly limits = new Set<TimeLimit>();
  /** The checks that polls owed before this time have been made. Checks are not in the journal. */
  checkedBefore = 0;
  private readonly run: RunState;
  private readonly holders = new Map<string, Holder>();
  private readonly listeners = new Map<string, Set<Holder>>();
  /** Latest first. */
  private readonly alarms: Holder[] = [];

  constructor(run: RunState, lent = new Map<number, string>()) {
    this.run = run;
    this.lent = lent;
  }

  has(ticket: string): boolean {
    return this.holders.has(ticket);
  }

  /** The task is nudged by an answer, by a signal of its event, and `onTime` is called at `at`. What it gives ends that. */
  hold(task: Waiter, wait: OpenWait, at: number | undefined, onTime: () => void): () => void {
    const holder: Holder = { task, wait, at, onTime };
    const event = wait.kind === 'sleep' ? wait.event : undefined;
    const counter = wait.kind !== 'sleep' ? wait.kind : wait.brief ? 'brief' : at === undefined ? undefined : 'timed';
    if (counter) this.count[counter]++;
    this.holders.set(wait.ticket, holder);
    if (event !== undefined) this.listeners.set(event, (this.listeners.get(event) ?? new Set()).add(holder));
    if (at !== undefined) this.alarms.splice(this.placeOf(at), 0, holder);
    return () => {
      if (this.holders.get(wait.ticket) !== holder) return;
      if (counter) this.count[counter]--;
      this.holders.delete(wait.ticket);
      this.answers.delete(wait.ticket);
      if (event !== undefined) this.listeners.get(event)?.delete(holder);
    };
  }

  private placeOf(at: number): number {
    let [low, high] = [0, this.alarms.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.alarms[middle]?.at ?? 0) > at) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  answer(ticket: string, outcome: Outcome): void {
    this.answers.set(ticket, outcome);
    this.holders.get(ticket)?.task.nudge();
  }

  announce(event: string): void {
    for (const { task } of this.listeners.get(event) ?? []) task.nudge();
  }

  /** The oldest signal of this event that no wait has used. */
  signalOf(event: string): Signal | undefined {
    for (const signal of this.run.signals.unused.values())
      if (signal.event === event && !this.lent.has(signal.number)) return signal;
    return undefined;
  }

  *listening(): Generator<{ ticket: string; event: string }> {
    for (const [event, holders] of this.listeners) for (const { wait } of holders) yield { ticket: wait.ticket, event };
  }

  private nextAlarm(): Holder | undefined {
    for (let next = this.alarms.at(-1); next; next = this.alarms.at(-1)) {
      if (this.holders.get(next.wait.ticket) === next) return next;
      this.alarms.pop();
    }
    return undefined;
  }

  /** A limit starts afresh at each answer, because the time that a person takes is not the children's. */
  startOf({ since }: TimeLimit): number {
    return Math.max(since, this.run.answeredAt);
  }

  private endOf(limit: TimeLimit): number {
    return this.startOf(limit) + limit.ms;
  }

  /** The earliest time at which something is due. */
  wakeAt(withLimits: boolean): number | undefined {
    let at = this.nextAlarm()?.at;
    for (const limit of withLimits ? this.limits : []) at = Math.min(at ?? Number.POSITIVE_INFINITY, this.endOf(limit));
    return at;
  }

  /** Acts on the earliest thing that is due, and says whether there was one. */
  ring(now: number, withLimits: boolean): boolean {
    const at = this.wakeAt(withLimits);
    if (at === undefined || at > now) return false;
    const limit = withLimits ? [...this.limits].find((each) => this.endOf(each) === at) : undefined;
    if (limit) this.limits.delete(limit);
    if (limit) limit.onPassed();
    else this.alarms.pop()?.onTime();
    return true;
  }
}
