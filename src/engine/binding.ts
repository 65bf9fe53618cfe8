import { asText, fieldOf, isContainer } from '../expression/evaluate.ts';
import { quoteFor } from '../expression/quote.ts';
import { longerName } from '../expression/text.ts';
import type { Json, Reference } from '../expression/types.ts';
import { Failure } from './failure.ts';
import { typed, type Value, type Values } from './value.ts';

/** What a reference stands for at this moment. With neither `value` nor `fields`, it is empty. */
export interface Held {
  value?: Value;
  /** Only this element of the value, which is a list. */
  index?: number;
  fields?: Record<string, Value>;
}

export interface Binding extends Held {
  reference: Reference;
  /** The node that reads it. */
  reader: string;
  /** The text to give if the reference finds nothing. */
  otherwise?: string;
}

/** A template whose references have been looked up, but whose values have not been read. */
export type Bound = (string | Binding)[];

export function boundTo(held: Held, reader: string): Bound {
  return [{ ...held, reader, reference: { from: { kind: 'task' }, path: [], missing: 'empty', written: '' } }];
}

function whole({ value, index, fields, reference }: Binding, values: Values): Json | undefined {
  if (fields) return Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, typed(values, field)]));
  if (!value) return undefined;
  if (index !== undefined) return (values.parse(value) as Json[])[index];
  const parsed = reference.path.length > 0 ? values.parse(value) : undefined;
  return isContainer(parsed) ? parsed : typed(values, value);
}

function missingField({ reference, reader }: Binding, at: number, found: Json): Failure {
  const { from, path, written } = reference;
  const owner = 'node' in from ? `the output of "${from.node}"` : 'the value';
  const has = isContainer(found)
    ? `It has: ${Object.keys(found).slice(0, 12).join(', ') || 'no fields'}.`
    : 'It is not a JSON object.';
  const field = path.slice(0, at + 1).join('.');
  return new Failure(`"${reader}" reads ${written}, but ${owner} has no field "${field}". ${has}`, 'fatal');
}

function resolve(binding: Binding, values: Values): Json | undefined {
  const { path, missing, suffix } = binding.reference;
  let current = whole(binding, values);
  for (const [at, key] of path.entries()) {
    if (current === undefined) return undefined;
    if (!isContainer(current) && suffix && (at > 0 || missing === 'fail')) {
      return [asText(current), ...path.slice(at)].join('.');
    }
    const next = isContainer(current) ? fieldOf(current, key) : undefined;
    if (next === undefined && missing === 'fail') throw missingField(binding, at, current);
    current = next;
  }
  return current;
}

/** Only the value can tell `$a.output.pr-number` from `$a.output.id-fix`: a field's name runs on if it has that field. */
function overHyphens(bound: Bound, values: Values): Bound {
  const parts = [...bound];
  for (let at = 0; at < parts.length - 1; at++) {
    const [binding, after] = [parts[at], parts[at + 1]];
    if (typeof binding !== 'object' || typeof after !== 'string' || !after.startsWith('-')) continue;
    const { reference } = binding;
    const [above, last] = [reference.path.slice(0, -1), reference.path.at(-1)];
    if (!reference.suffix || last === undefined) continue;
    const holder = above.reduce(
      (data, key) => (isContainer(data) ? fieldOf(data, key) : undefined),
      whole(binding, values),
    );
    const longer = longerName(last, after, (name) => isContainer(holder) && fieldOf(holder, name) !== undefined);
    if (!longer) continue;
    const written = reference.written + after.slice(0, after.length - longer.rest.length);
    const path = [...above, longer.name, ...longer.fields];
    parts.splice(
      at--,
      2,
      { ...binding, reference: { ...reference, path, written } },
      ...(longer.rest ? [longer.rest] : []),
    );
  }
  return parts;
}

/** One pass: a marker inside a value is never looked at. */
export function render(bound: Bound, values: Values): string {
  let text = '';
  for (const part of overHyphens(bound, values)) {
    if (typeof part === 'string') {
      text += part;
      continue;
    }
    const value = asText(resolve(part, values) ?? part.otherwise);
    text += part.reference.quote ? quoteFor(part.reference.quote, value) : value;
  }
  return text;
}

/** The value of a template that is exactly one reference, with its type; otherwise its text. */
export function renderTyped(bound: Bound, values: Values): Json | undefined {
  const [only, next] = overHyphens(bound, values);
  return next === undefined && typeof only === 'object' ? resolve(only, values) : render(bound, values);
}

/** The value itself, unread, if the template is nothing but a reference to all of it. */
export function soleValue(bound: Bound): Value | undefined {
  const [only] = bound;
  const isWhole = typeof only === 'object' && only.reference.path.length === 0 && only.index === undefined;
  return bound.length === 1 && isWhole ? only.value : undefined;
}
