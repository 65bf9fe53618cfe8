// Carries a run in memory, as the runtime does on a database, and checks the safety rules as it goes.
import { apply } from '../../../src/engine/apply.ts';
import { ABORTED } from '../../../src/engine/effects.ts';
import { answerQuery } from '../../../src/engine/query.ts';
import { planResume } from '../../../src/engine/resume.ts';
import { addressOf } from '../../../src/engine/scope.ts';
import { emptyRun } from '../../../src/engine/state.ts';
import { Tree } from '../../../src/engine/tree.ts';
import { memoryValues } from '../../../src/engine/value.ts';
import { afterAction, afterWork, NO_FILES } from './files.ts';
import { serve } from './quotas.ts';
import { hash, randomOf } from './random.ts';
import { answerOf, draftOf, outcomeOf, recallOf, textOf, timeless } from './world.ts';

export const INTERRUPTED = 'The process died.';
const MAX_DECISIONS = 5000;
const TIME = Symbol('time passes');

export class Run {
  /** The events, and how many there were after each commit. */
  journal = [];
  commits = [];
  /** What happened outside the journal, each with the journal's length at the time. */
  sends = [];
  answers = [];
  offers = [];
  signals = [];
  quotas = [];
  drafts = [];
  disks = [{ at: 0, files: NO_FILES }];
  flights = new Map();
  now = 0;

  constructor(program, { hostDriven, checkpoints }, seed) {
    Object.assign(this, { program, hostDriven, checkpoints, seed, random: randomOf(`order ${seed}`) });
  }

  /** What a new process finds if this one dies when the journal has `length` events. */
  crashedAt(length) {
    const run = new Run(this.program, this, `${this.seed} ${length}`);
    run.journal = this.journal.slice(0, length);
    run.commits = [...this.commits.filter((commit) => commit < length), length];
    for (const list of ['sends', 'answers', 'offers', 'signals', 'quotas'])
      run[list] = this[list].filter(({ at }) => at <= length);
    // What the last commit asked for may not have been done yet.
    const wasDone = run.random.chance(50);
    for (const list of ['drafts', 'disks'])
      run[list] = this[list].filter(({ at }) => at < length || (wasDone && at === length));
    // A signal is accepted only when its commit is whole.
    run.signals = run.signals.filter(({ at }) => this.commits.some((commit) => at <= commit && commit <= length));
    run.now = run.journal.at(-1)?.at ?? 0;
    run.reopen();
    return run;
  }

  reopen() {
    const state = emptyRun();
    for (const event of this.journal) apply(state, event);
    const workspace = { isInRepository: true, checkpoints: this.checkpoints, outlivesProcess: true };
    this.tree = new Tree(this.program, state, { builtins: {}, scripted: false, launches: !this.hostDriven, workspace });
    this.flights.clear();
  }

  get root() {
    return this.tree.run.scopes.get('');
  }

  get files() {
    return this.disks.at(-1).files;
  }

  set files(files) {
    this.disks.push({ at: this.journal.length, files });
  }

  start() {
    this.reopen();
    this.commit([{ type: 'start', inputs: { given: { text: 'root' } }, arguments: { text: '' } }]);
    return this;
  }

  /** What the next command does, and then a person who consents to exactly what they are asked about. */
  recover() {
    // A paused run has lost nothing, unless its process died with a message waiting.
    if (!this.tree.ended && this.tree.run.paused && this.random.chance(70)) {
      this.commit([{ type: 'wake' }]);
      return this;
    }
    if (!this.tree.ended) this.interrupt();
    if (this.root.ending.error !== INTERRUPTED) return this;
    const rerun = planResume(this.program.root, this.root).again;
    this.sends.push(...rerun.map((address) => ({ at: this.journal.length + 1, address })));
    this.commit([{ type: 'resume', consent: { rerun, assumeDone: [] } }]);
    return this;
  }

  /** Recovery runs nothing, but records the files. */
  interrupt() {
    this.commit([{ type: 'stop', stop: { ending: { status: 'failed', error: INTERRUPTED }, mode: 'interrupt' } }]);
    for (const [id, { type }] of this.flights) {
      if (type !== 'workspace') throw new Error(`Recovery asked for a ${type}.`);
      this.commit([this.land(id)]);
    }
    if (!this.tree.ended) throw new Error('Recovery did not end the run.');
    this.reopen();
  }

  finish() {
    while (!this.tree.ended) {
      if (this.commits.length > MAX_DECISIONS) throw new Error('The run does not end.');
      // No process has to stay for an answer.
      const { atRest, wakeAt } = this.tree;
      if (atRest && this.random.chance(30)) {
        this.reopen();
        this.tree.waits.checkedBefore = wakeAt ?? 0;
      }
      this.wakeAt = wakeAt;
      const ready = [...this.flights.keys(), ...this.openWaits(), ...(wakeAt === undefined ? [] : [TIME])];
      if (ready.length === 0) throw new Error('The run is stuck.');
      const batch = new Set([this.random.pick(ready), ...ready.filter(() => this.random.chance(10))]);
      if (this.random.chance(10)) batch.add({ event: this.random.pick(['a', 'b']) });
      this.commit([...batch].map((one) => this.happen(one)));
    }
    return this;
  }

  /** The clock moves to the time that is due, or to just before it, or well past it as on a machine that slept. */
  happen(what) {
    if (typeof what === 'number') return this.land(what);
    if (what !== TIME) return what.event ? this.signal(what.event) : this.answer(what.ticket);
    this.now = Math.max(this.now, this.wakeAt + this.random.pick([-2, -1, -1, 86_400_000]));
    return { type: 'wake' };
  }

  /** Those that a person, a host agent or a signal can end. */
  openWaits() {
    const open = [...this.tree.run.scopes.values()].flatMap(({ nodes }) =>
      [...nodes.values()].flatMap((node) => node.open ?? []),
    );
    const unused = [...this.tree.run.signals.unused.values()];
    const missed = open.find(({ event }) => unused.some((signal) => signal.event === event));
    if (missed && !this.root.stopping) throw new Error(`${missed.ticket} waits, though its signal has come.`);
    return open.filter(({ kind, event }) => kind !== 'sleep' || event);
  }

  /** A sender may repeat itself. */
  signal(event) {
    const repeat = this.random.chance(15) && this.signals.findLast((sent) => sent.event === event);
    const id = repeat ? repeat.id : `${this.journal.length} ${this.signals.length}`;
    if (!repeat) this.signals.push({ at: this.journal.length + 1, id, event });
    return { type: 'signal', signal: { event, id, payload: { text: event } } };
  }

  land(id) {
    const outcome = this.flights.get(id);
    this.flights.delete(id);
    return { type: 'outcome', id, outcome };
  }

  answer(ticket) {
    const asked = this.journal.findLast((event) => event.ticket === ticket);
    if (asked.type === 'step.offered') {
      const { outcome } = this.offers.findLast(({ id }) => id === asked.offer.name);
      return { type: 'answer', ticket, outcome: { ...outcome, byHost: true } };
    }
    const question = `${addressOf(asked.scope, asked.node)} ${timeless(asked.message.text)}`;
    const chosen = [hash(question) % 2 ? 'x' : 'y'];
    if (asked.ask) return { type: 'answer', ticket, outcome: { type: 'choice', chosen, via: 'api' } };
    const objected = this.answers.some((given) => given.question === question);
    const outcome = answerOf(question, objected);
    this.answers.push({ at: this.journal.length + 1, ticket, question, approved: outcome.approved });
    return { type: 'answer', ticket, outcome };
  }

  commit(first) {
    const effects = [];
    for (let inputs = first; inputs.length > 0; ) {
      const decision = this.tree.decide(inputs, ++this.now);
      this.journal.push(...decision.events);
      inputs = [];
      for (const effect of decision.effects) {
        const outcome = this.shortcut(effect);
        if (outcome) inputs.push({ type: 'outcome', id: effect.id, outcome });
        else effects.push(effect);
      }
    }
    this.commits.push(this.journal.length);
    for (const effect of effects) this.launch(effect);
  }

  shortcut(effect) {
    if (effect.type === 'read') return { type: 'read', result: answerQuery(effect.query, memoryValues) };
    if (!this.hostDriven || (effect.type !== 'turn' && effect.type !== 'shell')) return undefined;
    const id = `${this.journal.length} ${this.offers.length}`;
    this.offers.push({ at: this.journal.length, id, outcome: this.perform(effect) });
    return { type: 'handed-over', step: { name: id, prompt: { text: '' } } };
  }

  launch(effect) {
    const { id, type } = effect;
    if (type === 'yield') this.flights.set(id, { type });
    else if (type === 'workspace') this.flights.set(id, this.act(effect));
    else if (type === 'recall') this.flights.set(id, recallOf(effect));
    else if (type === 'writeback') this.flights.set(id, this.draft(effect));
    else if (effect.poll) this.flights.set(id, this.check());
    else if (type !== 'cancel') this.flights.set(id, this.perform(effect));
    else if (this.flights.has(id) && this.random.chance(70)) this.flights.set(id, ABORTED);
  }

  act(effect) {
    const [files, outcome] = afterAction(this.files, effect);
    if (files !== this.files) this.files = files;
    return { type: 'workspace', ...outcome };
  }

  draft(effect) {
    this.drafts.push({ at: this.journal.length, origin: effect.origin, text: draftOf(effect) });
    return { type: 'writeback', drafted: { memoryId: effect.origin }, notices: [] };
  }

  check() {
    const problem = this.random.chance(60) ? { message: 'Not yet.', class: 'other' } : undefined;
    return { type: 'process', exitCode: problem ? 1 : 0, output: { text: '' }, problem };
  }

  perform(effect) {
    const text = textOf(effect);
    if (text.includes('SENDS')) {
      const address = addressOf(effect.key.scope, effect.key.node);
      const last = this.sends.findLast((send) => send.address === address && (send.text ?? text) === text);
      if (last?.text) throw new Error(`The irreversible "${address}" started twice, and nobody was asked.`);
      this.sends.push({ at: this.journal.length, address, text });
    }
    const served = effect.type === 'turn' && !this.hostDriven && serve(this, effect, text);
    const works = !served.outage && !effect.reask;
    if (works && (this.checkpoints || effect.workspace)) this.files = afterWork(this.files, effect);
    return { ...outcomeOf(effect, text), ...served };
  }
}
