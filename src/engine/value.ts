import { parseJson, writeJson } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';

/** Text longer than this is stored in a file and passed by reference. */
export const INLINE_LIMIT = 16 * 1024;

/** `json` marks text that encodes a typed value, as a flow's outputs are. */
export type InlineValue = { text: string; json?: true };
/** `file` is relative to the run's folder, so a home can be moved. */
export type StoredValue = { file: string; bytes: number; digest: string; json?: true };
export type Value = InlineValue | StoredValue;

/** Reads and writes values, wherever they are kept. */
export interface Values {
  read(value: Value): string;
  /** The value's text parsed as JSON, or undefined if it is not JSON. */
  parse(value: Value): Json | undefined;
  write(text: string, json?: true): Value;
}

export const EMPTY: Value = { text: '' };

/** The value with its type: a string, unless it was written as something else. */
export function typed(values: Values, value: Value): Json {
  return value.json ? (values.parse(value) ?? null) : values.read(value);
}

export function writeTyped(values: Values, data: Json): Value {
  return typeof data === 'string' ? values.write(data) : values.write(writeJson(data), true);
}

export function sameValue(a: Value | undefined, b: Value | undefined): boolean {
  if (!a || !b) return a === b;
  return 'text' in a ? 'text' in b && a.text === b.text : 'digest' in b && a.digest === b.digest;
}

/** Keeps every value inline, for runs that store nothing. */
export const memoryValues: Values = {
  read(value: Value): string {
    if ('text' in value) return value.text;
    throw new Error(`The stored value ${value.file} cannot be read here.`);
  },
  parse: (value: Value): Json | undefined => parseJson(memoryValues.read(value)),
  write: (text: string, json?: true): Value => (json ? { text, json } : { text }),
};
