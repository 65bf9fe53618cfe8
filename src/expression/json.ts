// JSON in which a number keeps its text. JavaScript's own numbers turn the id 1234567890123456789 into another id, and
// the version 1.10 into 1.1. Read the data of users and agents with `parseJson`, and write it with `writeJson`.
import type { Json } from './types.ts';

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
/** Matches every text that holds a number which JavaScript would write differently, and some that do not. */
const MAY_CHANGE = /[\d.]{16}|\.\d*0(?!\d)|\de[+-]?\d|-0(?![\d.])|0\.0{6}/i;

/** Counts the calls of `toJSON`, so that `writeJson` can tell that data held no such number. */
let written = 0;

/**
 * A number whose text a JavaScript number would not give back. It stands where `Json` has a number, so test for one
 * with `isNumber`, and for a map with `isObject`. `String` gives its text; `Number` and `JSON.stringify` round it.
 */
export class ExactNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  toJSON(): number {
    written++;
    return Number(this.text);
  }
}

export function isExact(value: unknown): value is ExactNumber {
  return value instanceof ExactNumber;
}

export function isNumber(value: unknown): boolean {
  return typeof value === 'number' || isExact(value);
}

/** The number that JSON writes as `text`, or nothing if JSON has no such number. */
export function numberOf(text: string): Json | undefined {
  if (!JSON_NUMBER.test(text)) return undefined;
  return String(Number(text)) === text ? Number(text) : (new ExactNumber(text) as unknown as Json);
}

/** Whether the nearest JavaScript number is another whole number, as it is for a long id. */
export function isTooLong(value: unknown): boolean {
  return isNumber(value) && Math.abs(Number(value)) > Number.MAX_SAFE_INTEGER;
}

/** Just past the string that opens at `start`. A regular expression would overflow its stack on a long one. */
function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); ; end = json.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (json[end - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return end + 1;
  }
}

/** Valid JSON, with quotes around each number that parsing would change. */
function quoteExactNumbers(json: string): string {
  const tokens = /"|-?\d[\d.eE+-]*/g;
  let quoted = '';
  let copied = 0;
  for (let match = tokens.exec(json); match; match = tokens.exec(json)) {
    const [token] = match;
    if (token === '"') tokens.lastIndex = endOfString(json, match.index);
    else if (String(Number(token)) !== token) {
      quoted += `${json.slice(copied, match.index)}"${token}"`;
      copied = tokens.lastIndex;
    }
  }
  return quoted + json.slice(copied);
}

type Holder = Record<string, unknown>;

/** As `JSON.parse`, which also means that it throws. */
export function readJson<Data = Json>(json: string): Data {
  const root: Holder = { data: JSON.parse(json) };
  const quoted = MAY_CHANGE.test(json) ? quoteExactNumbers(json) : json;
  // Node 20 does not show a reviver the source of a number, so the quoted copy is parsed too, and walked alongside.
  const pairs: [Holder, Holder][] = quoted.length > json.length ? [[root, { data: JSON.parse(quoted) }]] : [];
  for (const [holder, copy] of pairs) {
    for (const [key, value] of Object.entries(holder)) {
      const text = copy[key];
      if (typeof value === 'number' && typeof text === 'string') holder[key] = new ExactNumber(text);
      else if (typeof value === 'object' && value !== null) pairs.push([value as Holder, text as Holder]);
    }
  }
  return root.data as Data;
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    // A file that a node prints may have been saved with a byte order mark.
    return readJson(text.replace(/^\ufeff/, ''));
  } catch {
    return undefined;
  }
}

/** As `JSON.stringify`. */
export function writeJson(data: unknown, indent?: number): string {
  const before = written;
  const plain = JSON.stringify(data, null, indent);
  if (written === before) return plain;
  // Node 20 has no `JSON.rawJSON`. Each such number is written as a string with a mark that the data does not hold.
  let mark = '#exact';
  while (plain.includes(mark)) mark += `-${mark.length}`;
  function marked(this: Holder, key: string, value: unknown): unknown {
    const original = this[key];
    return isExact(original) ? `${mark}:${original.text}` : value;
  }
  return JSON.stringify(data, marked, indent).replace(new RegExp(`"${mark}:([^"]*)"`, 'g'), '$1');
}

/** The data with JavaScript's own numbers, for code that knows no others, such as a schema's validator. */
export function rounded<Data>(data: Data, convert: (exact: ExactNumber) => number | string = Number): Data {
  if (typeof data !== 'object' || data === null) return data;
  if (isExact(data)) return convert(data) as Data;
  if (Array.isArray(data)) return data.map((item) => rounded(item, convert)) as Data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, rounded(value, convert)])) as Data;
}

/** For a reader in JavaScript: a number, or its text where a number would be another id. */
export function numberOrText(exact: ExactNumber): number | string {
  return isTooLong(exact) && !/\.|e[+-]/i.test(exact.text) ? exact.text : Number(exact.text);
}
