// What a trigger makes of an event. The event is only ever data.
import { refuseDeep } from '../app/nesting.ts';
import { messageOf } from '../errors/refusal.ts';
import { asText, compare, fieldOf, holds, isContainer, isObject } from '../expression/evaluate.ts';
import { writeJson } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';
import { bindInputs } from '../workflow/inputs.ts';
import type { EventPath, EventValue } from '../workflow/triggers/types.ts';
import { digestOf } from '../workspace/files.ts';
import type { Request } from './occasions.ts';
import type { Spec } from './tables.ts';

const LARGEST_PAYLOAD = 2 ** 20;
const LONGEST_ITEM_KEY = 200;

export type Reading =
  { key: string; state: 'queued'; request: Request } | { key: string; state: 'filtered' | 'refused'; reason: string };

const written = (path: EventPath): string => ['$event', ...path].join('.');

function at(event: Json | undefined, path: EventPath): Json | undefined {
  return path.reduce((value, field) => (isContainer(value) ? fieldOf(value, field) : undefined), event) ?? undefined;
}

function fill(value: EventValue, event: Json | undefined): Json | undefined {
  if ('literal' in value) return value.literal;
  const [only, second] = value.parts;
  if (Array.isArray(only) && second === undefined) return at(event, only);
  return value.parts.map((part) => (typeof part === 'string' ? part : asText(at(event, part)))).join('');
}

function missingIn(value: EventValue | undefined, event: Json | undefined): string | undefined {
  const paths = value && 'parts' in value ? value.parts.filter((part) => typeof part !== 'string') : [];
  const path = paths.find((one) => at(event, one) === undefined);
  return path && written(path);
}

/** A field that the event lacks leaves its input out, so that the input's default applies. */
function valuesOf(values: Record<string, EventValue>, event: Json | undefined): Record<string, Json> {
  const all = Object.entries(values).map(([name, value]) => [name, fill(value, event)]);
  return Object.fromEntries(all.filter(([, value]) => value !== undefined));
}

function sorted(value: Json): Json {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isObject(value)) return value;
  const names = Object.keys(value).sort();
  return Object.fromEntries(names.map((name) => [name, sorted(value[name] ?? null)]));
}

/** The key of a whole item. The order of its fields does not matter. */
function keyOfItem(item: Json): string {
  const text = asText(sorted(item));
  return text.length <= LONGEST_ITEM_KEY ? text : digestOf(text);
}

/** It throws a sentence if the event does not fit. */
function requestOf({ signal, inputs, arguments: text, declared }: Spec, event: Json | undefined): Request {
  if (!signal) {
    const given = valuesOf(inputs, event);
    const { problems } = bindInputs(declared, given);
    if (problems.length > 0) throw new Error(problems.join(' '));
    return { inputs: given, arguments: text ? asText(fill(text, event)) : '' };
  }
  for (const value of Object.values(signal.match)) {
    const missing = missingIn(value, event);
    if (missing) throw new Error(`The event has no ${missing}, which "match" needs.`);
  }
  if (Buffer.byteLength(writeJson(event ?? null)) > LARGEST_PAYLOAD)
    throw new Error("The event is over 1 MiB, which is the limit of a signal's payload.");
  const named = declared && Object.fromEntries(Object.entries(declared).filter(([name]) => name in signal.match));
  const { inputs: match, problems } = bindInputs(named, valuesOf(signal.match, event));
  if (problems.length > 0) throw new Error(problems.join(' '));
  return { event: signal.event, match: Object.fromEntries(match), payload: event };
}

/** `ownKey` is a time or a delivery's id. It stands unless the trigger has a `key`. */
export function readEvent(spec: Spec, event: Json | undefined, ownKey?: string): Reading {
  let key = ownKey ?? '';
  try {
    refuseDeep(event ?? null, 'The event');
    const missing = missingIn(spec.key, event);
    const keyed = spec.key && !missing ? asText(sorted(fill(spec.key, event) ?? null)) : undefined;
    key = keyed ?? ownKey ?? keyOfItem(event ?? null);
    if (spec.when && !holds(spec.when, ({ left, operator, right }) => compare(at(event, left), operator, right)))
      return { key, state: 'filtered', reason: 'Its "when" did not hold.' };
    if (missing) throw new Error(`The event has no ${missing}, which "key" needs.`);
    return { key, state: 'queued', request: requestOf(spec, event) };
  } catch (error) {
    return { key, state: 'refused', reason: messageOf(error) };
  }
}
