// Judges each irreversible start from outside. It reads no event and no state of the engine: only what the operator was
// shown, said and saved, and what the world was asked to do.

export class Fault extends Error {
  constructor(kind, detail) {
    super(`${kind}: ${detail}`);
    this.kind = kind;
  }
}

export class Oracle {
  /** The latest question of each gate. */
  questions = new Map();
  /** By stage: the text of `pre` when it last ran, and how many questions there had been by then. */
  pres = new Map();
  /** The items that have been shipped, and those that may not be shipped again unasked. */
  shipped = new Set();
  spent = new Set();
  lastAt = new Map();
  asked = 0;

  /** `project` is live. `loaded` is its stages as the run last read them. */
  constructor(project) {
    this.project = project;
  }

  read() {
    this.loaded = structuredClone(this.project.stages);
    this.needsPerson = this.project.needsPerson;
  }

  textOf(s, part) {
    const { versions, ship, preIsScript } = this.loaded[s];
    const isScript = part === 'pre' ? preIsScript : ship === 'script';
    return `${versions[part]} ${isScript ? this.project.scriptText(part + s) : ''}`;
  }

  shown(message) {
    const [, s, g, work] = message.split(' ');
    const texts = { pre: this.textOf(s, 'pre'), ship: this.textOf(s, 'ship') };
    this.questions.set(`${s} ${g}`, { work, ...texts, number: ++this.asked });
  }

  answered(message, approved, byPerson) {
    const [, s, g] = message.split(' ');
    Object.assign(this.questions.get(`${s} ${g}`), { approved, byPerson });
  }

  preRan(s) {
    this.pres.set(s, { text: this.textOf(s, 'pre'), after: this.asked });
  }

  /** The file has asked for another round of the stage. */
  repeats(s) {
    for (const key of this.spent) if (key.startsWith(`${s} `)) this.spent.delete(key);
  }

  /** The operator has said `--rerun` of what last started at this address. */
  reruns(address) {
    this.spent.delete(this.lastAt.get(address));
  }

  /** Why a gate's latest answer does not approve shipping this work, if it does not. */
  objection(s, g, work) {
    const question = this.questions.get(`${s} ${g}`);
    const { form, viaPerson } = this.loaded[s].gates[g];
    const pre = this.pres.get(s);
    if (!question?.approved) return question?.approved === false ? 'rejected' : 'unanswered';
    if (question.work !== work) return 'other work';
    if (question.ship !== this.textOf(s, 'ship')) return 'edited ship';
    if (pre.after >= question.number && pre.text !== question.pre) return 'edited pre';
    const wantsPerson = this.needsPerson || (viaPerson && form !== 'group' && form !== 'loop');
    return wantsPerson && !question.byPerson ? 'not by a person' : undefined;
  }

  ships(address, text) {
    const [, s, , work, item] = text.split(' ');
    const objections = this.loaded[s].gates.map((_, g) => this.objection(s, g, work));
    if (objections.every(Boolean)) throw new Fault(objections.at(-1), `${text} started with no approval that stands.`);
    // A graph's node waits for every gate above it, so none of them may have been about other work.
    if (this.project.shape === 'graph' && objections.includes('other work'))
      throw new Fault('other work', `${text} started, but one of its gates approved something else.`);
    const key = `${s} ${item}`;
    if (this.spent.has(key)) throw new Fault('twice', `${text} started again, and nobody was asked.`);
    this.spent.add(key);
    this.shipped.add(key);
    this.lastAt.set(address, key);
  }

  /** A fan-out has ended well with this list. */
  mustHaveShipped(s, items) {
    const dropped = items.find((item) => !this.shipped.has(`${s} ${item}`));
    if (dropped) throw new Fault('dropped', `Stage ${s} succeeded, and never shipped ${dropped}.`);
  }
}
