// The Temporal workflow that runs the engine for one workflow of a run: the root, or a child.

import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  proxyLocalActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { type Cancel, type Effect, onlyReads } from '../../engine/effects.ts';
import { type Message, type Report, ScopeEngine } from '../../engine/scope-engine.ts';
import type { RunState } from '../../engine/state.ts';
import type { Decision, Input } from '../../engine/tree.ts';
import { isByPerson } from '../../engine/via.ts';
import type { SentSignal } from '../../engine/waits/types.ts';
import { messageOf } from '../../errors/refusal.ts';
import { readJson } from '../../expression/json.ts';
import type { Program } from '../../workflow/model.ts';
import {
  type Activities,
  type Answer,
  type Brief,
  type Memory,
  NAMES,
  pack,
  unpack,
  type Verdict,
} from '../protocol.ts';
import { Dispatcher } from './dispatch.ts';
import { Family } from './family.ts';
import { Outbox, steady } from './outbox.ts';

export { tramlineScheduled } from './scheduled.ts';

/** The most entries that go along with a node's activity. */
const MOST_RIDING = 64;
const ANSWERS_KEPT = 1000;
/** Temporal suggests continuing as new long before this, unless its operator has turned that off. */
const LONGEST_HISTORY = 10_000;

const { needsPerson } = proxyLocalActivities<Activities>({ startToCloseTimeout: '10s' });

/** Something that has arrived. It gives the inputs to decide on. */
type Arrival = () => Input[];

class ScopeWorkflow {
  private readonly brief: Brief;
  private readonly memory: Memory;
  private readonly engine: ScopeEngine;
  private readonly outbox: Outbox;
  private readonly dispatcher: Dispatcher;
  private readonly family: Family;
  private readonly arrivals: Arrival[] = [];
  /** Those who are waiting to see the entries so far in the journal. */
  private readonly onWritten: (() => void)[] = [];
  private over = false;

  constructor(brief: Brief, program: string) {
    this.brief = brief;
    this.memory = unpack<Memory>(brief.memory);
    const { state, relations, outbox } = this.memory;
    outbox.writer ||= workflowInfo().runId;
    this.engine = new ScopeEngine(readJson<Program>(program), state, brief.settings, relations);
    this.outbox = new Outbox(brief.launch, outbox);
    this.dispatcher = new Dispatcher(brief, this.memory, this.outbox);
    this.engine.waits.checkedBefore = this.memory.checkedBefore ?? 0;
    this.family = new Family(brief, program, this.engine, (child, error) =>
      this.note(() => this.engine.lose(child, error)),
    );
    setHandler(defineSignal<[Message]>(NAMES.message), (message) => this.hear(message));
    setHandler(defineSignal<[Report]>(NAMES.report), (report) =>
      this.note(() => this.engine.learn(report, Date.now())),
    );
    setHandler(defineUpdate<Verdict, [Answer]>(NAMES.answer), (answer) => this.answer(answer));
    setHandler(defineUpdate<Verdict, [SentSignal]>(NAMES.signal), (signal) =>
      this.commit(() => (this.engine.ended ? undefined : [{ type: 'signal', signal }])),
    );
    setHandler(defineSignal(NAMES.knock), () => {});
    setHandler(defineQuery<boolean>(NAMES.ping), () => true);
  }

  stop(status: 'failed' | 'cancelled', error: string): void {
    this.arrivals.push(() => [{ type: 'stop', stop: { ending: { status, error }, mode: 'cancel' } }]);
  }

  private hear(message: Message): void {
    this.arrivals.push(() => this.engine.hear(message, Date.now()));
  }

  private note(change: () => void): void {
    this.arrivals.push(() => {
      change();
      return [];
    });
  }

  /** The root takes every answer of the run, so each ticket is accepted once, and the journal has it on return. */
  private async answer({ message, digest, until = Number.POSITIVE_INFINITY }: Answer): Promise<Verdict> {
    const { ticket, outcome } = message;
    if ('via' in outcome && !isByPerson(outcome.via) && (await needsPerson())) return 'needs-person';
    const { answered } = this.memory;
    return this.commit(() => {
      if (answered.has(ticket) || this.engine.ended || until <= Date.now()) return undefined;
      answered.set(ticket, digest);
      if (answered.size > ANSWERS_KEPT) answered.delete(answered.keys().next().value ?? '');
      this.outbox.add([{ type: 'accepted', ticket, digest }]);
      return this.engine.hear(message, Date.now());
    });
  }

  /** Decides on what `accept` gives, unless it refuses, and waits until the journal has what follows at once. */
  private async commit(accept: () => Input[] | undefined): Promise<Verdict> {
    let verdict: Verdict = 'closed';
    let isWritten = false;
    this.arrivals.push(() => {
      const inputs = accept();
      if (inputs) verdict = 'accepted';
      this.onWritten.push(() => {
        isWritten = true;
      });
      return inputs ?? [];
    });
    await condition(() => this.over || isWritten);
    return verdict;
  }

  /** Gives the brief to continue with as new, unless the workflow has ended. */
  async run(): Promise<Brief | undefined> {
    const { engine, arrivals } = this;
    void this.family.watchInherited();
    await this.enter();
    await this.act(engine.decide(engine.ended ? [] : [{ type: 'wake' }], Date.now()));
    while (!engine.ended) {
      const { wakeAt } = engine;
      const isReady = (): boolean => arrivals.length > 0 || this.mayLeave();
      if (wakeAt === undefined || isReady()) await condition(isReady);
      else await condition(isReady, Math.max(1, wakeAt - Date.now()));
      if (arrivals.length === 0 && this.mayLeave())
        return { ...this.brief, opening: undefined, memory: pack({ ...this.memory, checkedBefore: wakeAt }) };
      await this.act(this.decide());
    }
    await this.outbox.flush();
    this.over = true;
    await condition(allHandlersFinished);
    return undefined;
  }

  private async enter(): Promise<void> {
    const { opening, launch } = this.brief;
    if (!opening) return;
    if (opening.action.kind !== 'start')
      Object.assign(this.memory.state, unpack<RunState>(await steady(120).replay(launch, opening.child)));
    this.engine.enter(opening, Date.now());
  }

  private decide(): Decision {
    const { engine, arrivals } = this;
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    engine.holding ||= continueAsNewSuggested || historyLength > LONGEST_HISTORY;
    const inputs = arrivals.splice(0).flatMap((arrival) => arrival());
    return engine.decide(inputs, Date.now());
  }

  /** Nothing is in flight here, and a stop that has begun could not be picked up again. */
  private mayLeave(): boolean {
    const { holding, atRest, run, root } = this.engine;
    return holding && atRest && !run.scopes.get(root)?.stopping && allHandlersFinished();
  }

  private async act({ events, effects }: Decision): Promise<void> {
    const { outbox, engine } = this;
    const orders = engine.orders.splice(0);
    outbox.add(events);
    const [first] = effects;
    // On the usual path a node's own activity writes the events that lead up to it, so a node is one activity.
    const rides =
      effects.length === 1 &&
      first?.type !== 'cancel' &&
      first?.type !== 'yield' &&
      first !== undefined &&
      !onlyReads(first) &&
      orders.length === 0 &&
      outbox.batch.entries.length <= MOST_RIDING &&
      !events.some(({ type }) => type === 'gate.opened' || type === 'wait.opened');
    if (this.onWritten.length > 0 || (!rides && (events.length > 0 || orders.length > 0))) await outbox.flush();
    for (const tell of this.onWritten.splice(0)) tell();
    for (const effect of effects) this.start(effect);
    await this.family.carryOut(orders);
    if (!(await this.family.report())) this.stop('failed', 'Its parent was ended from outside.');
  }

  private start(effect: Effect | Cancel): void {
    const { id } = effect;
    if (effect.type === 'cancel') {
      this.dispatcher.cancel(id);
      return;
    }
    this.dispatcher.perform(effect).then(
      (outcome) => this.arrivals.push(() => [{ type: 'outcome', id, outcome }]),
      (error: unknown) =>
        this.arrivals.push(() => {
          throw error;
        }),
    );
  }
}

export async function tramline(brief: Brief, program: string): Promise<void> {
  const scope = new ScopeWorkflow(brief, program);
  // A cancel from Temporal's own tools winds the run up as any other does.
  CancellationScope.current().cancelRequested.catch(() => scope.stop('cancelled', 'It was cancelled in Temporal.'));
  const next = await CancellationScope.nonCancellable(() => scope.run()).catch((error: unknown) => {
    // Any other error would be tried again for ever. A failed workflow leaves the run interrupted and resumable.
    throw ApplicationFailure.nonRetryable(messageOf(error));
  });
  if (next) await continueAsNew<typeof tramline>(next, program);
}
