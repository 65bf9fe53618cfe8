// A flow's `{{…}}` placeholders.
import type { Origin, Reference, Template } from './types.ts';

/** The names that a placeholder can mention. */
export interface PlaceholderNames {
  /** Each step's id and name, to its id. */
  steps: ReadonlyMap<string, string>;
  variables: ReadonlySet<string>;
}

export interface PlaceholderProblem {
  /** `no-field`: the step exists, but none of `STEP_FIELDS` follows it. */
  kind: 'unknown-step' | 'no-field';
  name: string;
  written: string;
}

export interface Placeholders {
  template: Template;
  /** The references that were written as `{{!raw …}}`. */
  raw: Reference[];
  problems: PlaceholderProblem[];
}

export const STEP_FIELDS = ['output', 'status', 'summary', 'review', 'changes'] as const;
/** No variable can have one of these names. */
export const RESERVED_NAMES = ['input', 'steps', 'currentTask', 'instanceId', 'stepId'];

// The bound keeps the search for a dotted name cheap, however the text was made.
const PLACEHOLDER = /\{\{(?:\s*(?:"\{\{"|'\{\{')\s*|([^{}]{1,1000}))\}\}/g;
const RAW = /^!raw\s+/;
const WORD = '[\\p{L}\\p{N}_-]+';
/** What tells a variable that nothing sets from another language's braces, such as `{{.State}}` or `{{ a: 1 }}`. */
const PLAIN_PATH = new RegExp(`^(?=[\\p{L}_])${WORD}(?:[. ]${WORD}|\\[\\d+\\])*$`, 'u');

type Target = { from: Origin; path: string[] };
type Fault = Omit<PlaceholderProblem, 'written'>;

/** Braces that hold no name stay text, and `{{"{{"}}` is a literal `{{`. */
export function parsePlaceholders(text: string, names: PlaceholderNames): Placeholders {
  const parsed: Placeholders = { template: [], raw: [], problems: [] };
  let literal = '';
  let position = 0;
  for (const match of text.matchAll(PLACEHOLDER)) {
    const [written, inside] = match;
    literal += text.slice(position, match.index);
    position = match.index + written.length;
    if (inside === undefined) {
      literal += '{{';
      continue;
    }
    const body = inside.trim();
    const target = resolve(body.replace(RAW, ''), names);
    if (target === undefined || 'kind' in target) {
      if (target) parsed.problems.push({ ...target, written });
      literal += written;
      continue;
    }
    const reference: Reference = { ...target, missing: 'empty', written };
    if (RAW.test(body)) parsed.raw.push(reference);
    if (literal) parsed.template.push(literal);
    parsed.template.push(reference);
    literal = '';
  }
  literal += text.slice(position);
  if (literal) parsed.template.push(literal);
  return parsed;
}

function resolve(body: string, names: PlaceholderNames): Target | Fault | undefined {
  const [root = '', ...path] = segmentsOf(body);
  switch (root) {
    case 'input':
      return path[0] === undefined
        ? { from: { kind: 'inputs' }, path }
        : { from: { kind: 'input', name: path[0] }, path: path.slice(1) };
    case 'steps':
      return resolveStep(body.slice('steps.'.length), names.steps);
    case 'currentTask':
      return { from: { kind: 'task' }, path };
    case 'instanceId':
      return { from: { kind: 'builtin', name: 'RUN_ID' }, path };
    case 'stepId':
      return { from: { kind: 'builtin', name: 'STEP_ID' }, path };
  }
  const [known] = splitsOf(body).filter(({ name }) => names.variables.has(name));
  if (known) return { from: { kind: 'variable', name: known.name }, path: known.path() };
  if ([root, ...path.slice(0, 2)].join('.') === 'memory.recall.items')
    return { from: { kind: 'builtin', name: 'RECALLED' }, path: path.slice(2) };
  return PLAIN_PATH.test(body) ? { from: { kind: 'variable', name: root }, path } : undefined;
}

function resolveStep(body: string, steps: PlaceholderNames['steps']): Target | Fault {
  const splits = splitsOf(body);
  const known = splits.filter(({ name }) => steps.has(name));
  for (const split of known) {
    const [field, ...path] = split.path();
    const kind = STEP_FIELDS.find((candidate) => candidate === field);
    if (kind) return { from: { kind, node: steps.get(split.name) ?? split.name }, path };
  }
  const meant = new RegExp(`^(.*?)\\.(?:${STEP_FIELDS.join('|')})(?:$|[.[])`, 's').exec(body)?.[1];
  if (known[0] && meant === undefined) return { kind: 'no-field', name: known[0].name };
  return { kind: 'unknown-step', name: meant ?? splits.at(-1)?.name ?? body };
}

/** Every way to read the text as a name and then a path, longest name first, because a name may hold dots. */
function splitsOf(text: string): { name: string; path(): string[] }[] {
  const ends = [...text.matchAll(/\.|\[\d+\]|$/g)].map((match) => match.index).reverse();
  return ends.map((end) => ({ name: text.slice(0, end), path: () => segmentsOf(text.slice(end)).slice(1) }));
}

function segmentsOf(text: string): string[] {
  return text.replace(/\[(\d+)\]/g, '.$1').split('.');
}
