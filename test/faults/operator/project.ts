// A random project for the operator to run and edit. It is a row of stages, each `work → gates → pre → ship`, and each
// part of a stage takes one of the forms that it can have in a file. The words in a text tell the oracle what it is:
//   WORK s   gives something new or the same again     ASK s gate <work>   a gate's message
//   LIST s   gives the items to ship                   PRE s <version>     lies between the gates and the ship
//   MORE s   decides on another round                  SHIP s <version> <work> <item>

const GRAPH_GATES = ['inline', 'inline', 'rework', 'child', 'flow child', 'grandchild', 'include', 'group', 'loop'];
const FLOW_GATES = ['inline', 'inline', 'rework', 'child', 'flow child', 'grandchild'];
const GRAPH_SHIPS = ['inline', 'script', 'child', 'flow child', 'fan', 'nested fan', 'include', 'group'];
const FLOW_SHIPS = ['inline', 'inline', 'child', 'flow child', 'tasks', 'nested fan'];

const INPUTS = { work: { default: '' }, item: { default: '-' }, list: { default: '[]' }, note: { default: '' } };
const bash = (id, IN, more) => ({ id, bash: 'true', env: { IN }, ...more });
const shell = (id, command, more) => ({ id, type: 'shell', config: { command: `echo ${command}` }, ...more });
const chain = (...nodes) => nodes.map((node, at) => (at > 0 ? { depends_on: [nodes[at - 1].id], ...node } : node));

function flowOf(steps) {
  const all = [{ id: 'start', type: 'start' }, ...steps, { id: 'end', type: 'end' }];
  const link = (step, at) =>
    JSON.parse(JSON.stringify({ next: 'ON', ...step }).replaceAll('"ON"', `"${all[at + 1].id}"`));
  return { steps: [...all.slice(0, -1).map(link), all.at(-1)] };
}

export class Project {
  stages = [];
  /** The floor takes approvals only from a person. */
  needsPerson = false;

  constructor(random) {
    this.random = random;
    this.shape = random.pick(['graph', 'graph', 'flow']);
    this.isWrapped = random.chance(15);
    this.addStage();
    if (random.chance(20)) this.addStage();
    // It begins with nothing irreversible and no gate, and gains them by an edit.
    this.stages[0].isBare = random.chance(15);
  }

  addStage() {
    const { random } = this;
    const isGraph = this.shape === 'graph';
    const stage = {
      s: this.stages.length,
      gates: [],
      ship: random.pick(isGraph ? GRAPH_SHIPS : FLOW_SHIPS),
      alwaysRun: random.chance(40),
      sideBySide: random.chance(60),
      cycles: random.chance(25),
      preIsScript: isGraph && random.chance(25),
      versions: { pre: 0, ship: 0, preScript: 0, shipScript: 0, note: 0 },
    };
    this.stages.push(stage);
    do this.addGate(stage);
    while (stage.gates.length < 3 && random.chance(45));
  }

  addGate({ gates }) {
    gates.push({ form: this.random.pick(this.shape === 'graph' ? GRAPH_GATES : FLOW_GATES), viaPerson: false });
  }

  /** One change to the workflow's files, which a run sees when it is next resumed. */
  edit() {
    const { random } = this;
    const stage = random.pick(this.stages);
    const what = stage.isBare ? 'gain' : random.pick(['pre', 'ship', 'ship', 'note', 'note', 'gate', 'stage', 'via']);
    if (what === 'gain') stage.isBare = false;
    else if (what === 'gate' && stage.gates.length < 3) this.addGate(stage);
    else if (what === 'stage' && this.stages.length < 3) this.addStage();
    else if (what === 'via') random.pick(stage.gates).viaPerson = true;
    else if (what in stage.versions) stage.versions[what]++;
  }

  /** A script is read when it runs, so this change shows at once. */
  editScript() {
    this.random.pick(this.stages).versions[this.random.pick(['preScript', 'shipScript'])]++;
  }

  scriptText(name) {
    const [, part, s] = /^(pre|ship)(\d)$/.exec(name);
    return `// ${this.stages[s].versions[`${part}Script`]}`;
  }

  /** The documents by name. The root is `main`. */
  documents() {
    this.files = {};
    const isGraph = this.shape === 'graph';
    const parts = this.stages.flatMap((stage) => (isGraph ? this.graphStage(stage) : this.flowStage(stage)));
    const top = this.save(this.isWrapped ? 'wrapped' : 'main', isGraph ? { nodes: parts } : flowOf(parts));
    if (this.isWrapped) this.save('main', { nodes: [{ id: 'all', workflow: top }] });
    return this.files;
  }

  save(name, body) {
    this.files[name] = { name, inputs: INPUTS, ...body };
    return name;
  }

  gateChild({ s }, g, { form, viaPerson }) {
    const via = viaPerson ? { via: 'person' } : {};
    const name = `ask${s}x${g}`;
    if (form === 'flow child')
      return this.save(
        name,
        flowOf([{ id: 'g', type: 'gate', config: { message: `ASK ${s} ${g} {{input.work}}`, ...via } }]),
      );
    const asks = { id: 'g', approval: { message: `ASK ${s} ${g} $inputs.work`, ...via } };
    this.save(name, { nodes: chain(asks, bash('after', 'PLAIN')) });
    if (form !== 'grandchild') return name;
    return this.save(`outer${s}x${g}`, { nodes: [{ id: 'inner', workflow: name, with: { work: '$inputs.work' } }] });
  }

  shipChild({ s, ship, versions }) {
    const name = `send${s}`;
    const text = `SHIP ${s} ${versions.ship}`;
    if (ship === 'flow child' || ship === 'tasks') {
      const sends = shell('ship', `${text} {{input.work}} {{input.item}}`, { irreversible: true });
      return this.save(name, flowOf([shell('before', 'PLAIN'), sends, shell('after', 'PLAIN')]));
    }
    const sends = bash('ship', `${text} $inputs.work $inputs.item`, { irreversible: true });
    this.save(name, { nodes: chain(bash('before', 'PLAIN'), sends, bash('after', 'PLAIN')) });
    if (ship !== 'nested fan') return name;
    const fan_out = { items: '$inputs.list', as: 'item', max_parallel: 2 };
    return this.save(`spread${s}`, {
      nodes: [{ id: 'each', workflow: name, with: { work: '$inputs.work' }, fan_out }],
    });
  }

  graphGate(stage, gate, g) {
    const { s } = stage;
    const id = `gate${s}x${g}`;
    const message = `ASK ${s} ${g} $work${s}.output`;
    const given = { with: { work: `$work${s}.output` } };
    const asks = { interactive: true, gate_message: message, max_iterations: 50 };
    switch (gate.form) {
      case 'inline':
      case 'rework': {
        const on_reject = gate.form === 'rework' ? { on_reject: { rerun: `work${s}`, max_attempts: 50 } } : {};
        return { id, approval: { message, ...on_reject, ...(gate.viaPerson && { via: 'person' }) } };
      }
      case 'include':
        return { id, include: this.gateChild(stage, g, gate), ...given };
      case 'group':
        return { id, loop_group: { nodes: [bash('inside', 'PLAIN')], until_bash: 'true', ...asks } };
      case 'loop':
        return { id, loop: { prompt: 'PLAIN', until: 'DONE', ...asks } };
      default:
        return { id, workflow: this.gateChild(stage, g, gate), ...given };
    }
  }

  graphShip(stage) {
    const { s, ship, versions } = stage;
    const id = `ship${s}`;
    const sends = bash(id, `SHIP ${s} ${versions.ship} $work${s}.output -`, { irreversible: true });
    const given = { work: `$work${s}.output`, list: `$list${s}.output`, note: `n${versions.note}` };
    switch (ship) {
      case 'inline':
        return sends;
      case 'script':
        return { ...sends, bash: undefined, script: id, runtime: 'node' };
      case 'group':
        return {
          id,
          loop_group: { nodes: [{ ...sends, id: 'sends' }], until_bash: `: MORE ${s}`, max_iterations: 50 },
        };
      case 'include':
        return { id, include: this.shipChild(stage), with: given };
      case 'fan': {
        const fan_out = { items: given.list, as: 'item', max_parallel: 1 + (s % 2) };
        return { id, workflow: this.shipChild(stage), with: { work: given.work, note: given.note }, fan_out };
      }
      default:
        return { id, workflow: this.shipChild(stage), with: given };
    }
  }

  graphStage(stage) {
    const { s, versions } = stage;
    const always = stage.alwaysRun ? { always_run: true } : {};
    const above = s > 0 ? [`post${s - 1}`] : [];
    const top = chain(
      bash(`list${s}`, `LIST ${s}`, { depends_on: above, ...always }),
      bash(`work${s}`, `WORK ${s}`, always),
    );
    const gates = (stage.isBare ? [] : stage.gates).map((gate, g) => ({
      ...this.graphGate(stage, gate, g),
      depends_on: [g > 0 && !stage.sideBySide ? `gate${s}x${g - 1}` : `work${s}`],
    }));
    const script = stage.preIsScript && { bash: undefined, script: `pre${s}`, runtime: 'node' };
    const depends_on = [`work${s}`, ...gates.map(({ id }) => id)];
    const pre = bash(`pre${s}`, `PRE ${s} ${versions.pre}`, { depends_on, ...script });
    return [
      ...top,
      ...gates,
      ...chain(pre, ...(stage.isBare ? [] : [this.graphShip(stage)]), bash(`post${s}`, 'PLAIN')),
    ];
  }

  flowShip(stage) {
    const { s, ship, versions } = stage;
    const id = `ship${s}`;
    const work = `{{steps.work${s}.output}}`;
    if (ship === 'inline') return [shell(id, `SHIP ${s} ${versions.ship} ${work} -`, { irreversible: true })];
    const config = { workflowId: this.shipChild(stage), inputMapping: { work, note: `n${versions.note}` } };
    if (ship !== 'tasks') {
      config.inputMapping.list = `{{steps.list${s}.output}}`;
      return [{ id, type: 'sub_workflow', config }];
    }
    config.inputMapping.item = '{{currentTask.item}}';
    const source = `{{steps.list${s}.output}}`;
    return [
      { id: `tasks${s}`, type: 'create_task_list', config: { source } },
      { id, type: 'execute_task_list', config },
    ];
  }

  flowStage(stage) {
    const { s, versions } = stage;
    const work = `{{steps.work${s}.output}}`;
    const gates = stage.gates.map((gate, g) => {
      const id = `gate${s}x${g}`;
      if (gate.form !== 'inline' && gate.form !== 'rework')
        return {
          id,
          type: 'sub_workflow',
          config: { workflowId: this.gateChild(stage, g, gate), inputMapping: { work } },
        };
      const config = { message: `ASK ${s} ${g} ${work}`, ...(gate.viaPerson && { via: 'person' }) };
      return {
        id,
        type: 'gate',
        config,
        ...(gate.form === 'rework' && { next: { APPROVED: 'ON', REJECTED: `work${s}` } }),
      };
    });
    const branches = [{ label: 'AGAIN' }, { label: 'ENOUGH', isDefault: true }];
    const more = {
      type: 'decision',
      config: { prompt: `MORE ${s}`, branches },
      next: { AGAIN: `work${s}`, ENOUGH: 'ON' },
    };
    return [
      shell(`list${s}`, `LIST ${s} ${stage.ship === 'tasks' ? 'OBJECTS' : ''}`),
      shell(`work${s}`, `WORK ${s}`),
      ...(stage.isBare ? [] : gates),
      shell(`pre${s}`, `PRE ${s} ${versions.pre}`),
      ...(stage.isBare ? [] : this.flowShip(stage)),
      shell(`post${s}`, 'PLAIN'),
      ...(stage.cycles ? [{ id: `more${s}`, ...more }] : []),
    ];
  }
}
