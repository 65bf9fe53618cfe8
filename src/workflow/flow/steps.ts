// Compiles one step from its config.

import { isObject } from '../../expression/evaluate.ts';
import { parseJson, writeJson } from '../../expression/json.ts';
import { RESERVED_NAMES } from '../../expression/placeholder.ts';
import type { Json, Template } from '../../expression/types.ts';
import { type Fields, present } from '../fields.ts';
import { hashOf } from '../hash.ts';
import type { Key, TextKey } from '../key.ts';
import { readMemory } from '../memory.ts';
import type { ChildCall, Step } from '../model.ts';
import { CONFINEMENT } from '../sandbox-keys.ts';
import { TOOL_KEYS } from '../shared-keys.ts';
import { didYouMean } from '../suggest.ts';
import { STEP_TRAITS } from '../traits.ts';
import { readQuestion, readWait } from '../waiting.ts';
import { readOwnWorktree } from '../worktrees.ts';
import { readAgentStep } from './agent-step.ts';
import { readBranches } from './branches.ts';
import { CALL, CONFIG, LIST, STEP } from './keys.ts';
import { type Head, listOf, type Outline, variableOf } from './outline.ts';
import type { Reading, Settings } from './reading.ts';
import { readShellStep } from './shell-step.ts';
import type { Templates } from './templates.ts';
import { checkAnswerLabels } from './transitions.ts';

const GRAPH_KEYS = new Map([
  ['depends_on', 'a flow is joined by "next" and "transitions"'],
  ['when', 'a flow branches at a decision step'],
]);

export function compileStep(head: Head, type: Step['type'], reading: Reading): Step {
  const { id, name, fields, config, links } = head;
  const transitions = links.map((link) => present({ id: link.id, to: link.to, label: link.label }));
  // Where a step lies on an editor's canvas is no part of it.
  const { position: _, next: __, ...written } = fields.data;
  const digest = hashOf([written, links.map(({ label, to }) => [label ?? null, to])]);
  const step: Step = { id, name, site: fields.site, digest, transitions, ...readSettings(head, type, reading) };

  // Taken in either place, since a mark that was ignored would let the step run unguarded.
  const marked = [fields, config].filter((holder) => STEP.irreversible.read(holder))[0];
  if (marked && STEP_TRAITS[type].steers) {
    const message = `A ${type} step cannot be irreversible. Mark the step that does the work.`;
    marked.error('irreversible', 'invalid-value', message);
  } else if (marked) step.irreversible = true;
  if (step.irreversible && 'retry' in step) {
    const message = 'An irreversible step starts at most once a visit, so it cannot have "retry". Remove one of them.';
    if (config.has('retry')) config.error('retry', 'repeated-irreversible', message, { onKey: true });
    delete step.retry;
  }

  const { performer } = STEP_TRAITS[type];
  const worktree =
    performer === 'engine' || performer === 'person' ? undefined : [config, fields].map(readOwnWorktree).find(Boolean);
  if (worktree) step.worktree = worktree;
  const memory = 'memory' in CONFIG[type] && readMemory({ compile: reading.templates.text }, config);
  if (memory) step.memory = memory;
  // Taken in either place too, and on any step: one that was ignored would let the step run unconfined.
  for (const holder of [fields, config]) {
    const { sandbox, secrets } = CONFINEMENT;
    Object.assign(step, present({ sandbox: sandbox.read(holder), secrets: secrets.read(holder) }));
  }

  const toolKeys = 'limits' in step ? TOOL_KEYS : [];
  const guarded = ['irreversible', 'sandbox', 'secrets', ...toolKeys];
  config.finish({ guarded, unhonoured: (key) => (key === 'next' ? 'it belongs beside "config"' : undefined) });
  for (const key of toolKeys.filter((each) => Object.hasOwn(fields.data, each))) {
    fields.raw(key);
    const message = `"${key}" belongs under "config". Move it: ignoring it would change what runs.`;
    fields.error(key, 'foreign-key', message, { onKey: true });
  }
  const unhonoured = (key: string): string | undefined =>
    Object.hasOwn(CONFIG[type], key) ? 'it belongs under "config"' : GRAPH_KEYS.get(key);
  fields.finish({ guarded, unhonoured });
  return step;
}

function readSettings(head: Head, type: Step['type'], reading: Reading): Settings {
  const { config, fields } = head;
  const { templates } = reading;
  const optional = (key: TextKey): Template | undefined => {
    const text = key.read(config);
    return text === undefined ? undefined : templates.text(config, key.name, text);
  };
  const viaPerson = (): boolean => [fields, config].map((holder) => STEP.via.read(holder)).includes('person');
  switch (type) {
    case 'start':
    case 'complete_task':
      return { type };
    case 'end':
      return present({ type, summary: optional(CONFIG.end.summaryTemplate) });
    case 'stop':
      return present({ type, message: optional(CONFIG.stop.message) });
    case 'instruction':
      return { type, ...readAgentStep(head, reading, 'subagent') };
    case 'decision': {
      const agent = readAgentStep(head, reading, 'inline');
      return { type, ...agent, branches: readBranches(head), allowSummaryFallback: readFallback(config) };
    }
    case 'review': {
      const agent = readAgentStep(head, reading, 'subagent');
      return {
        type,
        ...agent,
        reviews: reviewedBy(head),
        maxIterations: CONFIG.review.maxIterations.read(config) ?? 3,
      };
    }
    case 'gate': {
      const message = templates.text(config, 'message', CONFIG.gate.message.read(config));
      return present({ type, message, viaPerson: viaPerson(), answerWithinMs: CONFIG.gate.timeout.read(config) });
    }
    case 'ask': {
      const message = templates.text(config, 'message', CONFIG.ask.message.read(config));
      const question = { message, viaPerson: viaPerson(), ...readQuestion(config, optional) };
      checkAnswerLabels(head, question);
      return { type, ...question };
    }
    case 'wait': {
      const wait = readWait(config, optional, (source) => templates.command(config, 'until_bash', source));
      return present({ type, wait, timeoutMs: CONFIG.wait.timeout.read(config) });
    }
    case 'shell':
      return readShellStep(config, templates);
    case 'set_variable':
      return {
        type,
        variable: readVariable(head),
        value: readValue(config, CONFIG.set_variable.valueTemplate, templates),
      };
    case 'create_task_list':
      CONFIG.create_task_list.name.read(config);
      return { type, list: listOf(head), source: readSource(config, templates) };
    case 'get_next_task':
      return present({ type, list: readListName(head, reading.outline) });
    case 'sub_workflow':
      return { type, call: readCall(config, templates) };
    case 'execute_task_list': {
      const list = readListName(head, reading.outline);
      return present({
        type,
        list,
        call: readCall(config, templates),
        maxParallel: CONFIG.execute_task_list.maxParallel.read(config) ?? 1,
      });
    }
  }
}

function readFallback(config: Fields): boolean {
  const allowed = CONFIG.decision.allowSummaryFallback.read(config) ?? false;
  const message = 'Data that the summary quotes can match a label and choose the branch. Ask for a label instead.';
  if (allowed) config.warn('allowSummaryFallback', 'summary-fallback', message, { onKey: true });
  return allowed;
}

function reviewedBy({ id, fields, sources }: Head): string {
  const ids = [...sources].map((source) => source.id);
  if (ids.length !== 1 || ids[0] === id) {
    const found = ids.length > 0 ? `it has "${ids.slice(0, 5).join('", "')}"` : 'it has none';
    const message = `The review "${id}" needs one other step leading in, whose output it reviews, and ${found}.`;
    fields.error([], 'transition-count', message);
  }
  return ids[0] ?? '';
}

function readVariable(head: Head): string {
  const { config } = head;
  CONFIG.set_variable.variableName.read(config);
  const name = variableOf(head);
  if (RESERVED_NAMES.includes(name.split('.')[0] ?? '') || /[{}]|^!raw\s/.test(name)) {
    const message = `No placeholder could read a variable named "${name}". Avoid braces and ${RESERVED_NAMES.join(', ')}.`;
    config.error('variableName', 'reserved-name', message);
  }
  return name;
}

/** Text with placeholders, or a value of another type, which stands for its JSON. */
function readValue(config: Fields, key: Key<string, Json | undefined>, templates: Templates): Template {
  const value = key.read(config) ?? '';
  if (typeof value === 'string') return templates.text(config, key.name, value);
  templates.literal(config, key.name, value);
  return [writeJson(value)];
}

function readSource(config: Fields, templates: Templates): Template {
  const source = readValue(config, CONFIG.create_task_list.source, templates);
  if (config.has('source') && source.every((part) => typeof part === 'string') && !isTaskList(source.join(''))) {
    config.warn('source', 'invalid-task-list', 'This is not a JSON array of objects, so the run would fail here.');
  }
  return source;
}

function isTaskList(text: string): boolean {
  const list = parseJson(text);
  return Array.isArray(list) && list.every(isObject);
}

function readListName({ config }: Head, { lists }: Outline): string | undefined {
  const name = LIST.taskListName.read(config);
  if (name === undefined ? lists.size === 0 : !lists.has(name)) {
    const hint = didYouMean(name ?? '', lists) || ' Add a create_task_list step before it.';
    const which = name === undefined ? 'a task list' : `the task list "${name}"`;
    config.warn('taskListName', 'unknown-task-list', `No step creates ${which}, so the run would fail here.${hint}`);
  }
  return name;
}

function readCall(config: Fields, templates: Templates): ChildCall {
  const workflow = CALL.workflowId.read(config);
  const mapping = CALL.inputMapping.read(config);
  const inputs: [string, Template][] = [];
  const literals: [string, Json][] = [];
  for (const [name, value] of Object.entries(mapping?.data ?? {})) {
    if (!mapping || value === null) continue;
    if (typeof value === 'string') inputs.push([name, templates.text(mapping, name, value)]);
    else {
      templates.literal(mapping, name, value);
      literals.push([name, value]);
    }
  }
  const call: ChildCall = { workflow, inputs: Object.fromEntries(inputs) };
  return literals.length > 0 ? { ...call, literals: Object.fromEntries(literals) } : call;
}
