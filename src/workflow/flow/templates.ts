// Compiles a flow's text, and checks its references once every step is known.
import { parsePlaceholders, RESERVED_NAMES, STEP_FIELDS } from '../../expression/placeholder.ts';
import { quoteTemplate } from '../../expression/shell/quote-template.ts';
import type { Json, Reference, Template } from '../../expression/types.ts';
import type { Fields } from '../fields.ts';
import { standingOf } from '../json-schema.ts';
import type { Flow, Step } from '../model.ts';
import { didYouMean } from '../suggest.ts';
import { postOrder, reversed } from '../walk.ts';
import type { Outline } from './outline.ts';

const SHELL_FIELDS = ['stdout', 'stderr', 'exitCode', 'durationMs', 'truncated', 'capturedFile', 'outputHash'];
const RECALLED_IN_GRAPHS = /(?<!\\)\$memory\.recall\.items\b/g;

interface Use {
  reference: Reference;
  fields: Fields;
  key: string;
  /** It is pasted into a command with no quoting. */
  raw: boolean;
}

export interface Templates {
  text(fields: Fields, key: string, text: string): Template;
  command(fields: Fields, key: string, text: string): Template;
  /** Warns if a list or a map, which is taken as it is written, holds a placeholder. */
  literal(fields: Fields, key: string, value: Json): void;
  check(flow: Flow): void;
}

export function openTemplates(outline: Outline): Templates {
  const uses: Use[] = [];

  function parse(fields: Fields, key: string, text: string, isCommand: boolean): Template {
    // A step that has `memory` may spell what it recalls as a graph's node does.
    const spelt = fields.has('memory') ? text.replace(RECALLED_IN_GRAPHS, '{{memory.recall.items}}') : text;
    const { template, raw, problems } = parsePlaceholders(spelt, outline);
    for (const { kind, name, written } of problems) {
      const hint = didYouMean(name, outline.steps.keys()) || " Use a step's name or id.";
      const [code, message] =
        kind === 'unknown-step'
          ? ['unknown-step', `${written} reads "${name}", and there is no such step.${hint}`]
          : ['invalid-reference', `${written} must read one of .${STEP_FIELDS.join(', .')} of the step "${name}".`];
      fields.error(key, code, message, { near: written });
    }
    const unquoted = new Set(isCommand ? raw : []);
    for (const reference of referencesOf(template)) uses.push({ reference, fields, key, raw: unquoted.has(reference) });
    if (!isCommand) return template;
    const quoted = quoteTemplate(template, (reference) => unquoted.has(reference));
    for (const { reference, message } of quoted.problems) {
      fields.error(key, 'unsafe-position', message, { near: reference.written });
    }
    return quoted.template;
  }

  return {
    text: (fields: Fields, key: string, text: string): Template => parse(fields, key, text, false),
    command: (fields: Fields, key: string, text: string): Template => parse(fields, key, text, true),
    literal(fields: Fields, key: string, value: Json): void {
      const [first] = referencesOf(parsePlaceholders(JSON.stringify(value), outline).template);
      const message = `${first?.written} stays as it is written, because "${key}" is not text. Write it as JSON text.`;
      if (first) fields.warn(key, 'unrendered-placeholder', message);
    },
    check(flow: Flow): void {
      const steps = new Map(flow.steps.map((step) => [step.id, step]));
      const isLiteral = literalTest(flow);
      for (const { reference, fields, key, raw } of uses) {
        const { written } = reference;
        const doubt = doubtOf(reference, flow, steps, outline);
        if (doubt) fields.warn(key, doubt.code, `${written} is always empty: ${doubt.why}`, { near: written });
        if (raw && !isLiteral(reference)) {
          const message = `${written} is not quoted, so the shell runs whatever it holds. Remove "!raw", or give it only values that are written in this file.`;
          fields.warn(key, 'raw-value', message, { near: written });
        }
      }
    },
  };
}

function referencesOf(template: Template): Reference[] {
  return template.filter((part) => typeof part !== 'string');
}

/** Why a reference can never have a value. */
function doubtOf(
  { from, path }: Reference,
  { inputs }: Flow,
  steps: Map<string, Step>,
  { variables }: Outline,
): { code: string; why: string } | undefined {
  if (from.kind === 'variable' && !variables.has(from.name)) {
    const hint = didYouMean(from.name, RESERVED_NAMES) || didYouMean(from.name, variables);
    const why = `no step sets the variable "${from.name}".${hint || ' For braces that are text, write {{"{{"}}.'}`;
    return { code: 'unknown-variable', why };
  }
  if (from.kind === 'input' && inputs && !Object.hasOwn(inputs, from.name)) {
    const hint = didYouMean(from.name, Object.keys(inputs)) || ' Declare it.';
    return { code: 'unknown-input', why: `"${from.name}" is not among the flow's inputs.${hint}` };
  }
  const step = 'node' in from ? steps.get(from.node) : undefined;
  if (!step) return undefined;
  if (from.kind === 'review' && step.type !== 'review') {
    return { code: 'unknown-field', why: `"${step.id}" is no review. Read .review from the review step.` };
  }
  const lack = from.kind === 'output' ? lackOf(step, path) : undefined;
  if (!lack) return undefined;
  const hint = didYouMean(lack.field, lack.has) || ` It has: ${lack.has.join(', ')}.`;
  return { code: 'unknown-field', why: `the output of "${step.id}" has no field "${lack.field}".${hint}` };
}

function lackOf(step: Step, path: string[]): { field: string; has: string[] } | undefined {
  const [field] = path;
  if (field === undefined) return undefined;
  if (step.type === 'shell') return SHELL_FIELDS.includes(field) ? undefined : { field, has: SHELL_FIELDS };
  // A review's output becomes that of the step that it approved, so its own schema does not bound it.
  if (step.type === 'review' || !('outputSchema' in step) || !step.outputSchema) return undefined;
  const standing = standingOf(step.outputSchema, path);
  return standing.is === 'lacking' ? standing : undefined;
}

/** Tells a reference whose every possible value is written in the file. */
function literalTest({ steps, inputs }: Flow): (reference: Reference) => boolean {
  // Reserved names, so they cannot be a variable's.
  const [OUTSIDE, TASK, FILE] = ['input', 'currentTask', 'stepId'];
  function sourceOf({ from }: Reference): string {
    if (from.kind === 'variable') return from.name;
    if (from.kind === 'task') return TASK;
    if (from.kind === 'builtin' && from.name === 'STEP_ID') return FILE;
    return from.kind === 'input' && inputs && Object.hasOwn(inputs, from.name) && inputs[from.name]?.enum
      ? FILE
      : OUTSIDE;
  }
  const setters = steps.flatMap((step) => {
    if (step.type === 'set_variable') return { name: step.variable, value: step.value };
    return step.type === 'create_task_list' ? { name: TASK, value: step.source } : [];
  });
  const readers = reversed(setters, ({ value }) => referencesOf(value).map(sourceOf));
  const tainted = new Set(postOrder([OUTSIDE], (source) => readers(source).map(({ name }) => name)));
  const known = new Set([FILE, ...setters.map(({ name }) => name)]);
  return (reference: Reference): boolean => known.has(sourceOf(reference)) && !tainted.has(sourceOf(reference));
}
