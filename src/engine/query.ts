// Everything that the engine needs to know about the content of values. It answers a query itself when
// the values are inline, and asks the runtime to when one is stored.

import { asText, compare, fieldOf, holds, isContainer, parseJson } from '../expression/evaluate.ts';
import { isExact, isTooLong, readJson, writeJson } from '../expression/json.ts';
import { hasSignal, withoutSignal } from '../expression/signal.ts';
import type { Condition, Json, JsonObject } from '../expression/types.ts';
import { bindInputs } from '../workflow/inputs.ts';
import type { InputDeclaration, Option } from '../workflow/model.ts';
import { readOptions } from '../workflow/options.ts';
import { type Bound, render, renderTyped } from './binding.ts';
import { digestOf } from './digest.ts';
import type { Comparison, Review } from './events.ts';
import { Failure } from './failure.ts';
import { EMPTY, INLINE_LIMIT, typed, type Value, type Values, writeTyped } from './value.ts';

export type Collected = { output?: Value } | { error: string; status: string };

/** What the files say of a call: the child's declared inputs, and the values that the caller wrote out. */
export interface CallConstants {
  declared?: Record<string, InputDeclaration>;
  literals?: JsonObject;
}

interface CallQuery {
  kind: 'call';
  workflow: string;
  /** A `CallConstants` as JSON text, in which a number reaches a Temporal worker with all its digits. */
  constants: string;
  inputs: [string, Bound][];
  arguments?: Bound;
}

export type Query =
  | { kind: 'condition'; condition: Condition<Bound> }
  | { kind: 'text' | 'message' | 'variable'; text: Bound }
  | { kind: 'list'; source: Bound; label: string; objects: boolean }
  | { kind: 'digests'; items: Value }
  | CallQuery
  | { kind: 'options'; source: Bound }
  /** An object of these fields, and then these values. */
  | { kind: 'object'; fields: JsonObject; values: Record<string, Value> }
  | { kind: 'collect'; entries: Collected[] }
  | { kind: 'signal'; value: Value; signal: string }
  | { kind: 'unsignalled'; value: Value; signal?: string }
  | { kind: 'review'; output: Value; review: Review };

export interface QueryResult {
  condition: { holds: boolean; compared: Comparison[] };
  text: Value;
  message: string;
  variable: Value;
  list: { items: Value; count: number };
  digests: string[];
  call: { inputs: Record<string, Value>; arguments: Value };
  collect: Value;
  options: Option[];
  object: Value;
  signal: boolean;
  unsignalled: Value;
  review: Value;
}

export function preview(text: string, length = 200): string {
  return text.length > length ? `${text.slice(0, length)}… (${text.length} characters)` : text;
}

function condition(query: Condition<Bound>, values: Values): QueryResult['condition'] {
  const compared: Comparison[] = [];
  const result = holds(query, ({ left, written, operator, right }) => {
    const value = render(left, values);
    const found = renderTyped(left, values);
    const held = compare(isExact(found) ? found : value, operator, right);
    compared.push({ reference: written, value: preview(value), operator, literal: right, holds: held });
    return held;
  });
  return { holds: result, compared };
}

function list({ source, label, objects }: Extract<Query, { kind: 'list' }>, values: Values): QueryResult['list'] {
  const found = renderTyped(source, values);
  const items = typeof found === 'string' ? parseJson(found) : found;
  const wanted = `${label} must be a JSON array${objects ? ' of objects' : ''}`;
  if (!Array.isArray(items)) throw new Failure(`${wanted}, but it is: ${preview(asText(found)) || 'empty'}`);
  const odd = objects ? items.findIndex((item) => !isContainer(item) || Array.isArray(item)) : -1;
  if (odd >= 0) throw new Failure(`${wanted}, but element ${odd} is ${preview(writeJson(items[odd]))}`);
  return { items: writeTyped(values, items), count: items.length };
}

/** Names each item by what it is, whatever the order of its keys. Equal items are told apart by their count. */
function digests(items: Json[]): string[] {
  const sorted = (data: Json): Json => {
    if (Array.isArray(data)) return data.map(sorted);
    return isContainer(data)
      ? Object.keys(data)
          .sort()
          .map((key) => ({ [key]: sorted(fieldOf(data, key) ?? null) }))
      : data;
  };
  const seen = new Map<string, number>();
  return items.map((item) => {
    const digest = digestOf(writeJson(sorted(item)));
    seen.set(digest, (seen.get(digest) ?? 0) + 1);
    return `${digest}.${seen.get(digest)}`;
  });
}

function call(query: CallQuery, values: Values): QueryResult['call'] {
  const { declared, literals } = readJson<CallConstants>(query.constants);
  const given = Object.entries(literals ?? {});
  for (const [name, bound] of query.inputs) {
    const value = renderTyped(bound, values);
    const wantsText = declared && Object.hasOwn(declared, name) && declared[name]?.type === 'string';
    if (value !== undefined) given.push([name, wantsText ? asText(value) : value]);
  }
  const { inputs, problems } = bindInputs(declared, Object.fromEntries(given));
  if (problems.length > 0) throw new Failure(`"${query.workflow}" cannot start. ${problems.join(' ')}`);
  return {
    inputs: Object.fromEntries(inputs.map(([name, value]) => [name, writeTyped(values, value)])),
    arguments: query.arguments ? values.write(render(query.arguments, values)) : EMPTY,
  };
}

function collected(entry: Collected, values: Values): Json {
  if ('error' in entry) return entry;
  if (!entry.output) return null;
  const parsed = values.parse(entry.output);
  return isContainer(parsed) ? parsed : typed(values, entry.output);
}

export function answerQuery(query: Query, values: Values): QueryResult[keyof QueryResult] {
  switch (query.kind) {
    case 'condition':
      return condition(query.condition, values);
    case 'text':
      return values.write(render(query.text, values));
    case 'message':
      return preview(render(query.text, values), INLINE_LIMIT);
    case 'variable': {
      const text = render(query.text, values);
      const parsed = parseJson(text);
      // An id such as the commit 12e4567 is a JSON number too, but whoever parses the record would lose it.
      return writeTyped(values, parsed === undefined || isTooLong(parsed) ? text : parsed);
    }
    case 'list':
      return list(query, values);
    case 'options': {
      const found = renderTyped(query.source, values);
      const options = readOptions(typeof found === 'string' ? (parseJson(found) ?? found) : found);
      if (typeof options === 'string') throw new Failure(`Its "options" ${options}`);
      return options;
    }
    case 'object': {
      const read = Object.entries(query.values).map(([name, value]) => [name, typed(values, value)]);
      return writeTyped(values, { ...query.fields, ...Object.fromEntries(read) });
    }
    case 'digests':
      return digests(values.parse(query.items) as Json[]);
    case 'call':
      return call(query, values);
    case 'collect':
      return writeTyped(
        values,
        query.entries.map((entry) => collected(entry, values)),
      );
    case 'signal':
      return hasSignal(values.read(query.value), query.signal);
    case 'unsignalled': {
      const text = values.read(query.value);
      const stripped = withoutSignal(text, query.signal);
      return stripped === text ? query.value : values.write(stripped);
    }
    case 'review': {
      const output = values.parse(query.output);
      const findings = (isContainer(output) ? fieldOf(output, 'findings') : undefined) ?? null;
      const { verdict, iterations, forcedApproval } = query.review;
      return writeTyped(values, { verdict, findings, iterations, forcedApproval });
    }
  }
}

const NEEDS_RUNTIME = Symbol('needs the runtime');

const inlineValues: Values = {
  read(value: Value): string {
    if ('text' in value) return value.text;
    throw NEEDS_RUNTIME;
  },
  parse: (value: Value): Json | undefined => parseJson(inlineValues.read(value)),
  write(text: string, json?: true): Value {
    if (text.length > INLINE_LIMIT) throw NEEDS_RUNTIME;
    return json ? { text, json } : { text };
  },
};

/** Undefined when the query reads a stored value or gives one too large to keep inline. */
export function answerInline(query: Query): QueryResult[keyof QueryResult] | undefined {
  try {
    return answerQuery(query, inlineValues);
  } catch (error) {
    if (error === NEEDS_RUNTIME) return undefined;
    throw error;
  }
}
