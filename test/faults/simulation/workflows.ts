// Random workflows. Each node's text names all that tells one occasion from another, and the world's outcome is a
// function of that text, so a value that a crash loses or mixes up changes how the run ends.
// Words in the text tell the world what may happen; see world.ts.
import { randomOf } from './random.ts';

const MAX_DEPTH = 2;
const INPUTS = { given: { default: 'root' } };
/** The process stays for the first delay, and the second pauses the run. */
const RETRIES = [1000, 600_000].map((delay_ms) => ({ max_attempts: 1, delay_ms, on_error: 'all' }));

class Author {
  workflows = {};
  /** How the run ends depends on the order in which effects finish, so only the safety rules can be checked. */
  racy = false;
  count = 0;

  constructor(seed) {
    this.random = randomOf(`workflow ${seed}`);
    this.mayFail = this.random.chance(30);
    this.hostDriven = this.random.chance(25);
    this.checkpoints = this.random.chance(20);
  }

  id(kind) {
    return `${kind}${this.count++}`;
  }

  failure() {
    return this.mayFail && this.random.chance(30) ? 'BREAKS' : '';
  }

  /** Whether a time limit is met is a matter of timing. */
  limit(...choices) {
    if (!this.random.chance(25)) return {};
    this.racy = true;
    return this.random.pick(choices);
  }

  /** More keys for work that reads `text`, and the words that its own text needs for them. */
  extras(text, { output, recalled, isTurn }) {
    const { random } = this;
    const [keys, words] = [{}, []];
    if (random.chance(20)) keys.worktree = true;
    if (random.chance(25)) {
      const writeback = { content: `${text} ${output}`, on: random.pick(['success', 'always']) };
      keys.memory = { recall: { query: text }, writeback };
      words.push(recalled);
    }
    if (isTurn && random.chance(40)) {
      const fallback = [{ model: 'second' }, { model: 'third' }].slice(0, random.below(3));
      Object.assign(keys, { fallback, on_quota: fallback.length > 0 && random.chance(30) ? 'fail' : 'wait' });
      words.push('SPENT');
    } else if (isTurn && random.chance(50)) words.push('SLOPPY');
    return [keys, `${text} ${words.join(' ')} ${this.failure()}`];
  }

  wait() {
    const on = this.random.pick([{ for: '40d' }, { event: 'a' }, { event: 'b' }, { until_bash: 'true', every: '1h' }]);
    return { ...on, ...this.limit({ deadline: '3h' }, { timeout: '3h' }) };
  }

  question(message) {
    return { message, options: ['x', 'y'], ...this.limit({ timeout: '2h', default: 'x' }, { timeout: '2h' }) };
  }

  workflow(depth, shape = this.random.pick(['graph', 'graph', 'flow'])) {
    const name = this.id(shape);
    const body = shape === 'graph' ? this.graph(depth) : this.flow(depth);
    this.workflows[name] = { name, inputs: INPUTS, max_agent_turns: 100_000, ...body };
    return name;
  }

  graph(depth, included = false) {
    const { random } = this;
    const converges = !included && random.chance(25);
    const nodes = this.nodes(depth, converges ? '$inputs.given $converge.round' : '$inputs.given');
    if (included) return { nodes };
    const limits = { max_parallel: random.pick([1, 2, 64, 64]), ...(random.chance(10) && { scheduling: 'layered' }) };
    if (!converges) return { nodes, ...limits };
    const gate = this.id('check');
    const all = nodes.map(({ id }) => id);
    const IN = `CONVERGES $converge.round ${all.map((id) => `$${id}.output`).join(' ')}`;
    nodes.push({ id: gate, bash: 'true', env: { IN }, depends_on: all, trigger_rule: 'all_done' });
    nodes.push({ id: this.id('after'), prompt: `$inputs.given $converge.round $${gate}.output`, depends_on: [gate] });
    const exhaust = random.chance(50) && { on_exhaust: 'approval' };
    return { nodes, ...limits, converge: { gate, max_rounds: exhaust || this.mayFail ? 2 : 3, ...exhaust } };
  }

  nodes(depth, context) {
    const { random } = this;
    const nodes = [];
    const visible = [];
    for (let left = 1 + random.below(depth === 0 ? 5 : 2); left > 0; left--) {
      const needs = visible.filter(() => random.chance(45));
      const made = this.node(depth, [context, ...needs.map((id) => `$${id}.output`)].join(' '));
      made[0].depends_on = needs;
      if (needs.length > 0 && random.chance(25))
        made[0].trigger_rule = random.pick(['all_done', 'one_success', 'none_failed_min_one_success']);
      if (needs.length > 0 && random.chance(12)) made[0].when = `$${needs[0]}.output > 1000000000`;
      nodes.push(...made);
      visible.push(made.at(-1).id);
      if (made.length > 1 && random.chance(20)) {
        this.racy = true;
        visible.push(made[0].id);
      }
    }
    return nodes;
  }

  /** A node, or a chain of them. */
  node(depth, text) {
    const { random } = this;
    const simple = ['bash', 'prompt', 'prompt', 'flaky', 'send', 'loop', 'gate', 'amend', 'rework', 'wait', 'question'];
    const kind = random.pick(depth < MAX_DEPTH ? [...simple, 'child', 'fan', 'group', 'include'] : simple);
    const id = this.id(kind);
    const bash = (IN, own = id) => ({ id: own, bash: 'true', env: { IN } });
    const asks = random.chance(25) && { interactive: true, gate_message: `AGAIN ${text} $LOOP_PREV_OUTPUT` };
    const max_iterations = this.mayFail ? 2 : 60;
    const extras = (isTurn) => this.extras(text, { output: `$${id}.output`, recalled: '$memory.recall.items', isTurn });
    switch (kind) {
      case 'bash': {
        const [keys, IN] = extras(false);
        return [{ ...bash(IN), ...keys }];
      }
      case 'prompt': {
        const [keys, prompt] = extras(true);
        return [{ id, prompt, ...keys }];
      }
      case 'flaky':
        return [
          {
            ...(random.chance(50) ? bash(`FLAKY ${text}`) : { id, prompt: `FLAKY ${text}` }),
            retry: random.pick(RETRIES),
          },
        ];
      case 'send':
        return [{ ...bash(`SENDS ${text} ${this.failure()}`), irreversible: true }];
      case 'loop': {
        const until = random.chance(50) ? { until: 'DONE' } : { until_bash: `test "$TRAMLINE_NODE_${id}_OUTPUT"` };
        const prompt = `FLAKY ${text} $LOOP_PREV_OUTPUT $LOOP_USER_INPUT`;
        return [{ id, loop: { prompt, max_iterations, ...until, ...asks } }];
      }
      case 'gate':
        return [
          { id, approval: { message: `${this.mayFail ? 'REFUSES' : ''} ${text}`, ...this.limit({ timeout: '2h' }) } },
        ];
      case 'wait': {
        const { timeout, ...wait } = this.wait();
        return [{ id, wait, timeout }];
      }
      case 'question':
        return [{ id, ask: this.question(text) }];
      case 'amend':
        return [{ id, approval: { message: `OBJECTS ${text}`, on_reject: { prompt: `${text} $REJECTION_REASON` } } }];
      case 'rework': {
        const draft = bash(`${text} $REJECTION_REASON`, this.id('draft'));
        const [between] = this.node(depth + 1, `${text} $${draft.id}.output`);
        const message = `REFUSES $${draft.id}.output $${between.id}.output`;
        const approval = { message, on_reject: { rerun: draft.id, max_attempts: 60 } };
        return [draft, { ...between, depends_on: [draft.id] }, { id, approval, depends_on: [between.id] }];
      }
      case 'child':
        return [{ id, workflow: this.workflow(depth + 1), with: { given: text } }];
      case 'fan': {
        const list = this.id('list');
        const join = random.pick(['all_success', 'all_done']);
        const fan_out = { items: `$${list}.output`, as: 'given', max_parallel: 1 + random.below(3), join };
        return [bash(`LISTS ${text}`, list), { id, workflow: this.workflow(MAX_DEPTH), fan_out, depends_on: [list] }];
      }
      case 'group': {
        const last = this.id('last');
        const context = `${text} $LOOP_PREV.${last}.output`;
        const nodes = this.nodes(depth + 1, context);
        const all = nodes.map((node) => node.id);
        const IN = `${context} ${all.map((member) => `$${member}.output`).join(' ')}`;
        nodes.push({ ...bash(IN, last), depends_on: all, trigger_rule: 'all_done' });
        const until_bash = `test "$TRAMLINE_NODE_${last}_OUTPUT"`;
        return [{ id, loop_group: { nodes, max_iterations, until_bash, ...asks } }];
      }
      default: {
        const name = this.id('part');
        this.workflows[name] = { name, inputs: INPUTS, ...this.graph(depth + 1, true) };
        return [{ id, include: name, with: { given: text } }];
      }
    }
  }

  flow(depth) {
    const blocks = [];
    for (let left = 1 + this.random.below(depth === 0 ? 4 : 2); left > 0; left--) {
      const before = blocks.flat().map(({ id }) => `{{steps.${id}.output}}`);
      blocks.push(this.steps(depth, ['{{input.given}}', ...before].join(' ')));
    }
    const summaryTemplate = blocks.flatMap((block) => block.map(({ id }) => `{{steps.${id}.output}}`)).join(' ');
    const all = [
      [{ id: 'start', type: 'start' }],
      ...blocks,
      [{ id: 'end', type: 'end', config: { summaryTemplate } }],
    ];
    // A step with no `next` leads to the one after it, and `ON` stands for the next block.
    const linked = (block, index) =>
      block.map((step, at) => {
        if (step.type === 'end') return step;
        const on = all[index + 1][0].id;
        const next = JSON.stringify(step.next ?? block[at + 1]?.id ?? on);
        return { ...step, next: JSON.parse(next.replaceAll('"ON"', `"${on}"`)) };
      });
    return { steps: all.flatMap(linked) };
  }

  steps(depth, text) {
    const { random } = this;
    const simple = ['ask', 'ask', 'shell', 'send', 'gate', 'set', 'cycle', 'review', 'tasks', 'wait', 'question'];
    const kind = random.pick(depth < MAX_DEPTH ? [...simple, 'child', 'each'] : simple);
    const id = this.id(kind);
    const step = (type, config, more) => ({ id: this.id(type), type, config, ...more });
    const ask = (prompt) => ({ id, type: 'instruction', config: { prompt } });
    const source = `{{steps.${id}.output}}`;
    const list = () => [ask(`LISTS OBJECTS ${text}`), step('create_task_list', { source, name: id })];
    switch (kind) {
      case 'ask': {
        const [keys, prompt] = this.extras(text, { output: source, recalled: '{{memory.recall.items}}', isTurn: true });
        return [{ id, type: 'instruction', config: { prompt, ...keys } }];
      }
      case 'shell':
        return [step('shell', { command: `echo ${text} ${this.failure()}` })];
      case 'send':
        return [step('shell', { command: `echo SENDS ${text} ${this.failure()}` }, { irreversible: true })];
      case 'gate':
        return [step('gate', { message: `${this.mayFail ? 'REFUSES' : ''} ${text}` })];
      case 'wait':
        return [step('wait', this.wait())];
      case 'question':
        return [step('ask', this.question(text))];
      case 'set':
        return [step('set_variable', { variableName: id, valueTemplate: `v ${text}` }), ask(`{{${id}}}`)];
      case 'cycle': {
        const branches = [{ label: 'AGAIN' }, { label: 'ENOUGH', isDefault: true }];
        const inner = this.steps(MAX_DEPTH, `${text} ${source}`).filter((_, __, block) => block.length === 1);
        const decide = step('decision', { prompt: source, branches }, { next: { AGAIN: id, ENOUGH: 'ON' } });
        return [ask(`${text} ${source}`), ...inner, decide];
      }
      case 'review': {
        const review = step('review', { maxIterations: 3 }, { next: { APPROVED: 'ON', REVISE: id } });
        const findings = `{{steps.${review.id}.output.findings}}`;
        review.config.prompt = `${source} ${findings}`;
        return [ask(`${text} ${findings}`), review];
      }
      case 'tasks': {
        const work = step('shell', { command: `echo ${text} {{currentTask.title}}` });
        const next = step('get_next_task', {}, { next: { HAS_TASK: work.id, EMPTY: 'ON' } });
        return [...list(), next, work, step('complete_task', {}, { next: next.id })];
      }
      case 'child':
        return [step('sub_workflow', { workflowId: this.workflow(depth + 1), inputMapping: { given: `c ${text}` } })];
      default: {
        const inputMapping = { given: `t ${text} {{currentTask.title}}` };
        const config = { workflowId: this.workflow(MAX_DEPTH), inputMapping, maxParallel: 1 + random.below(3) };
        return [...list(), step('execute_task_list', config)];
      }
    }
  }
}

/** Nothing irreversible starts without an approval. */
function gateAtTop({ nodes, steps }) {
  if (steps) {
    steps.push({ id: 'go', type: 'gate', config: { message: 'Go?' }, next: steps[0].next });
    steps[0].next = 'go';
    return;
  }
  for (const node of nodes) if (node.depends_on.length === 0) node.depends_on = ['go'];
  nodes.unshift({ id: 'go', approval: 'Go?' });
}

/** The documents of one seed by name, with the root's name. */
export function workflowsOf(seed) {
  const author = new Author(seed);
  const root = author.workflow(0);
  if (JSON.stringify(author.workflows).includes('SENDS')) gateAtTop(author.workflows[root]);
  const { workflows, racy, hostDriven, checkpoints } = author;
  return { root, workflows, racy, hostDriven, checkpoints };
}
