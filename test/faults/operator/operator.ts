// Plays an operator against the engine. At random they approve, reject, cancel, kill, edit the files and resume with every
// flag, while commands fail and give new outputs. Then they settle down and follow the printed advice to the end.
import { apply } from '../../../src/engine/apply.ts';
import { ABORTED, NO_USAGE } from '../../../src/engine/effects.ts';
import { ResumeRefused } from '../../../src/engine/failure.ts';
import { interruption } from '../../../src/engine/interruption.ts';
import { answerQuery } from '../../../src/engine/query.ts';
import { addressOf } from '../../../src/engine/scope.ts';
import { emptyRun } from '../../../src/engine/state.ts';
import { Tree } from '../../../src/engine/tree.ts';
import { memoryValues } from '../../../src/engine/value.ts';
import { performFiles } from '../../../src/runtime/performers/files.ts';
import { loadWorkflow } from '../../../src/workflow/load.ts';
import { randomOf } from '../simulation/random.ts';
import { textOf } from '../simulation/world.ts';
import { Fault, Oracle } from './oracle.ts';
import { Project } from './project.ts';

const WILD_RESUMES = 4;
const CALM_RESUMES = 30;
const MAX_DECISIONS = 5000;

/** The irreversible nodes about which a message asks for a choice. */
const namedIn = (message) =>
  (/((?:"[^"]+",? )+)(?:and \d+ more )?(?:is|are) irreversible and ha/.exec(message)?.[1] ?? '').match(/[^", ]+/g) ??
  [];

export class Operator {
  journal = [];
  running = new Map();
  gates = new Map();
  /** By stage, what its `work` and `list` last gave. */
  works = new Map();
  lists = new Map();
  /** By stage, the list that the run has, and the one that a flow last made its tasks from. */
  listed = new Map();
  tasks = new Map();
  isCalm = false;
  counts = { ships: 0, resumes: 0, askedAgain: 0 };

  constructor(seed) {
    this.random = randomOf(`operator ${seed}`);
    this.project = new Project(this.random);
    this.oracle = new Oracle(this.project);
    this.findResource = (_kind, name) => ({ file: `/none/${name}.js`, text: this.project.scriptText(name) });
  }

  async load() {
    const files = this.project.documents();
    const text = JSON.stringify(files);
    if (text === this.loaded?.text) return this.loaded.program;
    const source = (name) => ({ file: `/none/${name}.yaml`, text: JSON.stringify(files[name]), dialect: 'native' });
    const context = {
      findWorkflow: async (name) => source(name),
      findResource: this.findResource,
      hasProgram: () => true,
    };
    const { program, diagnostics } = await loadWorkflow(source('main'), context);
    if (!program) throw new Error(diagnostics.map(({ message }) => message).join('\n'));
    this.loaded = { text, program };
    return program;
  }

  /** What a new process does first. */
  reopen(program = this.tree.program, needsPerson = this.tree.settings.needsPerson) {
    const state = emptyRun();
    for (const event of this.journal) apply(state, event);
    return new Tree(program, state, { builtins: {}, scripted: false, launches: false, needsPerson });
  }

  get root() {
    return this.tree.run.scopes.get('');
  }

  commit(inputs) {
    this.act(this.tree.decide(inputs, 0));
  }

  act({ events, effects }) {
    this.journal.push(...JSON.parse(JSON.stringify(events)));
    for (const event of events) this.see(event);
    const outcomes = effects.flatMap((effect) => this.launch(effect) ?? []);
    if (outcomes.length > 0) this.commit(outcomes);
  }

  see(event) {
    if (event.type === 'gate.outdated') this.counts.askedAgain++;
    const s = /^ship(\d)$/.exec(event.node)?.[1];
    const shipsList = s && /fan|tasks/.test(this.oracle.loaded[s].ship);
    if (shipsList && event.type === 'node.ended' && event.status === 'succeeded')
      this.oracle.mustHaveShipped(s, this.tasks.get(s) ?? this.listed.get(s));
    if (event.type === 'node.ended' && event.status === 'succeeded' && /^list\d$/.test(event.node))
      this.listed.set(event.node.at(-1), event.output.text.match(/\b[a-d]\b/g));
    if (event.type === 'node.ended' && event.status === 'succeeded' && /^tasks\d$/.test(event.node))
      this.tasks.set(event.node.at(-1), this.listed.get(event.node.at(-1)));
    if (event.type !== 'gate.opened') return;
    this.gates.set(event.ticket, event);
    this.oracle.shown(event.message.text);
  }

  launch(effect) {
    const { id, type } = effect;
    const atOnce = (outcome) => ({ type: 'outcome', id, outcome });
    if (type === 'read') return atOnce({ type, result: answerQuery(effect.query, memoryValues) });
    if (type === 'files') return atOnce(performFiles({ program: this.tree.program, findResource: this.findResource }));
    if (type === 'yield') return atOnce({ type });
    if (type !== 'cancel') this.running.set(id, this.perform(effect));
    else if (this.running.has(id) && this.random.chance(70)) this.running.set(id, ABORTED);
    return undefined;
  }

  wild(percent) {
    return !this.isCalm && this.random.chance(percent);
  }

  perform(effect) {
    const { random, oracle } = this;
    const text = effect.until
      ? effect.source.slice(2)
      : textOf(effect)
          .replace(/^echo /, '')
          .replaceAll("'", '');
    const [word, s] = text.split(' ');
    let output = { text: '' };
    if (word === 'WORK') {
      if (!this.works.has(s) || this.wild(60)) this.works.set(s, `w${this.journal.length}`);
      output = { text: this.works.get(s) };
    } else if (word === 'LIST') {
      const shuffled = ['a', 'b', 'c', 'd'].map((item) => [random.below(100), item]).sort();
      if (!this.lists.has(s) || this.wild(60))
        this.lists.set(
          s,
          shuffled.slice(random.below(3)).map(([, item]) => item),
        );
      const items = this.lists.get(s).map((item) => (text.includes('OBJECTS') ? { item } : item));
      output = { text: JSON.stringify(items) };
    } else if (word === 'PRE') {
      oracle.preRan(s);
    } else if (word === 'SHIP') {
      this.counts.ships++;
      oracle.ships(addressOf(effect.key.scope, effect.key.node), text);
    }
    const again = word === 'MORE' && this.wild(40);
    if (again) oracle.repeats(s);
    const fails = again || this.wild({ PRE: 40, SHIP: 15, PLAIN: 15 }[word] ?? 0);
    const problem = fails ? { message: 'It broke.', class: 'other' } : undefined;
    if (effect.type === 'process') return { type: 'process', exitCode: fails ? 1 : 0, output, problem };
    if (effect.type === 'shell') return { type: 'shell', result: { output, failed: problem?.message } };
    const result = { output, signalled: true, transitionId: effect.expects.branches?.[again ? 0 : 1].transitionId };
    return { type: 'turn', provider: 'simulated', model: null, usage: NO_USAGE, result };
  }

  answer(ticket) {
    const { message, viaPerson } = this.gates.get(ticket);
    const approved = !this.wild(20);
    const byPerson = viaPerson || this.tree.settings.needsPerson || this.random.chance(50);
    this.oracle.answered(message.text, approved, byPerson);
    return { type: 'answer', ticket, outcome: { type: 'gate', approved, via: byPerson ? 'terminal' : 'cli' } };
  }

  land(id) {
    const outcome = this.running.get(id);
    this.running.delete(id);
    return { type: 'outcome', id, outcome };
  }

  /** Goes on until the run has ended. */
  watch() {
    for (let decisions = 0; !this.tree.ended; decisions++) {
      if (decisions > MAX_DECISIONS) throw new Fault('endless', 'The run does not end.');
      if (this.wild(4) && this.tree.atRest) this.project.editScript();
      if (this.tree.atRest && this.random.chance(10)) this.tree = this.reopen();
      if (this.wild(2)) {
        this.commit([{ type: 'stop', stop: { ending: { status: 'cancelled', error: 'Cancelled.' }, mode: 'cancel' } }]);
      } else if (this.wild(3)) {
        this.running.clear();
        this.tree = this.reopen();
        this.commit([interruption('process-lost')]);
      } else {
        const nodes = [...this.tree.run.scopes.values()].flatMap((scope) => [...scope.nodes.values()]);
        const ready = [...this.running.keys(), ...nodes.flatMap(({ open }) => open?.ticket ?? [])];
        if (ready.length === 0) throw new Fault('stuck', 'Nothing runs, and nothing is asked.');
        const next = this.random.pick(ready);
        this.commit([typeof next === 'number' ? this.land(next) : this.answer(next)]);
      }
    }
  }

  flagsToTry() {
    const { random, root } = this;
    const advice = this.journal.findLast(({ type }) => type === 'run.ended').error ?? '';
    const flags = { from: /--from (\w+)/.exec(advice)?.[1], rerun: [], assumeDone: [] };
    for (const address of namedIn(advice)) flags[random.pick(['rerun', 'assumeDone'])].push(address);
    const ids = [...root.nodes.keys()];
    if (this.wild(35) || root.ending.status === 'succeeded') flags.from = random.pick(ids);
    // What gives an output, or ships a list, is not done by assuming it.
    const stopped = ids.filter((id) => /^(gate|pre)/.test(id) && /failed|cancelled/.test(root.nodes.get(id).status));
    if (stopped.length > 0 && this.wild(40)) flags.assumeDone.push(random.pick(stopped));
    return flags;
  }

  /** Resumes as a person would, adding the flags that each refusal asks for. */
  async resume() {
    for (let edits = 0; edits < 2 && this.wild(45); edits++) this.project.edit();
    if (this.wild(15)) this.project.editScript();
    if (this.wild(4)) this.project.needsPerson = true;
    const program = await this.load();
    const { from, ...consent } = this.flagsToTry();
    for (;;) {
      const tree = this.reopen(program, this.project.needsPerson);
      let decision = null;
      try {
        decision = tree.decide([{ type: 'resume', from, consent }], 0);
      } catch (error) {
        if (!(error instanceof ResumeRefused)) throw error;
        const named = namedIn(error.message);
        if (named.length === 0) return;
        for (const address of named) consent[this.random.pick(['rerun', 'assumeDone'])].push(address);
        continue;
      }
      this.tree = tree;
      this.oracle.read();
      for (const address of consent.rerun) this.oracle.reruns(address);
      this.counts.resumes++;
      this.act(decision);
      return this.watch();
    }
  }

  async play() {
    this.tree = this.reopen(await this.load(), false);
    this.oracle.read();
    this.commit([{ type: 'start', inputs: {}, arguments: { text: '' } }]);
    this.watch();
    for (let left = WILD_RESUMES; left > 0; left--) await this.resume();
    this.isCalm = true;
    for (let left = CALM_RESUMES; this.root.ending.status !== 'succeeded'; left--) {
      if (left === 0) throw new Fault('no way on', `The advice leads nowhere: ${this.root.ending.error}`);
      await this.resume();
    }
    return this.counts;
  }
}
