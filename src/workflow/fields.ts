import { startOf } from '../errors/shorten.ts';
import { isContainer, isObject } from '../expression/evaluate.ts';
import { isExact } from '../expression/json.ts';
import type { Json, JsonObject } from '../expression/types.ts';
import { MAX_DURATION_MS, parseDuration } from './duration.ts';
import type { DocumentPath, Site } from './model.ts';
import type { Finding } from './source.ts';
import { didYouMean, nearest } from './suggest.ts';

/** A key of the map, a path below it, or `[]` for the map itself. */
export type Where = string | DocumentPath;
export type Pointing = Pick<Finding, 'onKey' | 'near' | 'blocksRun'>;

export const ON_KEY: Pointing = { onKey: true };

export interface Leftovers {
  /** Keys whose misspelling is an error, because ignoring it would change what runs. */
  guarded?: readonly string[];
  /** What to say of a key that is known but does nothing here, as the end of a sentence. */
  unhonoured?: (key: string) => string | undefined;
  /** Other tools' words for the guarded keys. */
  synonyms?: ReadonlyMap<string, string>;
}

function describe(value: Json): string {
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'a map';
  return typeof value === 'string' ? JSON.stringify(startOf(value, 60)) : String(value);
}

/** YAML reads `true` and `42` as other types, where their author meant text. */
function asText(value: Json): string | undefined {
  return value === null || isContainer(value) ? undefined : String(value);
}

/**
 * One map of a document. A reader gives a key's value, or undefined when it is absent, null or (with an error)
 * of the wrong type. The keys that were asked for are the known ones, and `finish` reports the rest.
 */
export class Fields {
  readonly data: JsonObject;
  readonly site: Site;
  readonly findings: Finding[];
  private readonly asked: string[] = [];

  constructor(data: JsonObject, site: Site, findings: Finding[]) {
    this.data = data;
    this.site = site;
    this.findings = findings;
  }

  at(where: Where): Site {
    return { file: this.site.file, path: this.site.path.concat(where) };
  }

  error(where: Where, code: string, message: string, pointing?: Pointing): undefined {
    this.findings.push({ severity: 'error', code, message, ...this.at(where), ...pointing });
  }

  warn(where: Where, code: string, message: string, pointing?: Pointing): undefined {
    this.findings.push({ severity: 'warning', code, message, ...this.at(where), ...pointing });
  }

  /** Whether the key has a value. It does not count as reading it. */
  has(key: string): boolean {
    return Object.hasOwn(this.data, key) && this.data[key] !== null;
  }

  raw(key: string): Exclude<Json, null> | undefined {
    this.asked.push(key);
    return Object.hasOwn(this.data, key) ? (this.data[key] ?? undefined) : undefined;
  }

  /** As `raw`, for a key that is a quantity: a number is JavaScript's own, however it was spelt. */
  quantity(key: string): Exclude<Json, null> | undefined {
    const value = this.raw(key);
    return isExact(value) ? Number(value) : value;
  }

  /** Reports that the key's value is not `expected`, a phrase such as "a list". */
  wrong(key: string, expected: string, hint = ''): undefined {
    this.error(key, 'invalid-value', `"${key}" must be ${expected}, not ${describe(this.data[key] ?? null)}.${hint}`);
  }

  /** Reports a key that has no value, and says whether it has one. */
  require(key: string, what: string): boolean {
    if (!this.has(key)) this.error(key, 'missing-key', `"${key}" is missing: give ${what}.`);
    return this.has(key);
  }

  text(key: string): string | undefined {
    const value = this.raw(key);
    if (value === undefined) return undefined;
    return asText(value) ?? this.wrong(key, 'text', ' Quote text that starts with a bracket or holds ": ".');
  }

  /** Text that must be there and not be blank. After an error it is empty, so that reading can go on. */
  requiredText(key: string, what: string): string {
    this.require(key, what);
    const text = this.text(key);
    if (text?.trim() === '') this.error(key, 'missing-key', `"${key}" is empty: give ${what}.`);
    return text ?? '';
  }

  flag(key: string): boolean | undefined {
    const value = this.raw(key);
    return value === undefined || typeof value === 'boolean' ? value : this.wrong(key, 'true or false');
  }

  integer(key: string, least = 1): number | undefined {
    const value = this.quantity(key);
    if (value === undefined) return undefined;
    if (typeof value === 'number' && Number.isSafeInteger(value) && value >= least) return value;
    return this.wrong(key, `a whole number of at least ${least}`);
  }

  /** A finite number that is not negative. */
  amount(key: string): number | undefined {
    const value = this.quantity(key);
    if (value === undefined) return undefined;
    if (typeof value === 'number' && Number.isFinite(value) && value >= 0) return value;
    return this.wrong(key, 'a number that is not negative');
  }

  /** In milliseconds. A key whose name gives the unit, such as `delay_ms`, may be zero and is never doubted. */
  duration(key: string): number | undefined {
    const value = this.quantity(key);
    if (value === undefined) return undefined;
    const explicit = key.endsWith('_ms');
    const ms = typeof value === 'string' ? parseDuration(value) : value;
    if (typeof ms !== 'number' || !(ms >= (explicit ? 0 : 1) && ms <= MAX_DURATION_MS)) {
      return this.wrong(key, 'a duration of up to 100 years: milliseconds, or text such as 90s or 5m');
    }
    if (!explicit && ms < 1000 && Number(value) === ms) {
      const message = `"${key}: ${ms}" means ${ms} milliseconds. Write ${ms}s for seconds, or ${ms}ms if you mean it.`;
      this.warn(key, 'short-duration', message);
    }
    return Math.round(ms);
  }

  oneOf<const Option extends string>(key: string, options: readonly Option[]): Option | undefined {
    const value = this.raw(key);
    if (value === undefined) return undefined;
    const hint = (): string => (typeof value === 'string' ? didYouMean(value, options) : '');
    return options.find((option) => option === value) ?? this.wrong(key, `one of ${options.join(', ')}`, hint());
  }

  list(key: string): Json[] | undefined {
    const value = this.raw(key);
    return value === undefined || Array.isArray(value) ? value : this.wrong(key, 'a list');
  }

  /** A list of text. One text alone is a list of one. */
  texts(key: string): string[] | undefined {
    const value = this.raw(key);
    if (value === undefined) return undefined;
    const texts = (Array.isArray(value) ? value : [value]).map(asText);
    return texts.every((text) => text !== undefined) ? texts : this.wrong(key, 'a list of text');
  }

  object(key: string): JsonObject | undefined {
    const value = this.raw(key);
    return value === undefined || isObject(value) ? value : this.wrong(key, 'a map');
  }

  /** A nested map, which needs its own `finish`. */
  map(key: string): Fields | undefined {
    const data = this.object(key);
    return data && new Fields(data, this.at(key), this.findings);
  }

  /** A list of maps, each of which needs its own `finish`. */
  maps(key: string): Fields[] | undefined {
    return this.list(key)?.flatMap((item, index) => {
      if (isObject(item)) return new Fields(item, this.at([key, index]), this.findings);
      this.error([key, index], 'invalid-value', `Each item of "${key}" must be a map, not ${describe(item)}.`);
      return [];
    });
  }

  /** A map whose keys are the author's own, with each value read by `read`. */
  record<Value>(
    key: string,
    read: (map: Fields, name: string) => Value | undefined,
  ): Record<string, Value> | undefined {
    return this.map(key)?.each(read);
  }

  /** This map, whose keys are the author's own, with each value read by `read`. */
  each<Value>(read: (map: Fields, name: string) => Value | undefined): Record<string, Value> {
    return Object.fromEntries(
      Object.keys(this.data).flatMap((name) => {
        const value = read(this, name);
        return value === undefined ? [] : [[name, value]];
      }),
    );
  }

  /** Reports each key that nothing asked for. Keys that start with `x-` are the author's own, as for anchors. */
  finish({ guarded = [], unhonoured, synonyms }: Leftovers = {}): void {
    for (const key of Object.keys(this.data)) {
      if (this.asked.includes(key) || key.startsWith('x-')) continue;
      const why = unhonoured?.(key);
      const missed = why ? undefined : nearest(key, guarded);
      const meant = missed ?? synonyms?.get(key);
      const harm = 'ignoring it would change what runs.';
      if (why) this.warn(key, 'unhonoured-key', `"${key}" is not honoured: ${why}.`, ON_KEY);
      else if (meant === key) this.error(key, 'foreign-key', `"${key}" belongs on a node, not here: ${harm}`, ON_KEY);
      else if (meant) {
        const message = `Unknown key "${key}". Did you mean "${meant}"? Correct it: ${harm}`;
        this.error(key, missed ? 'misspelt-key' : 'foreign-key', message, ON_KEY);
      } else {
        const hint = didYouMean(key, this.asked) || ' Remove it, or start its name with "x-".';
        this.warn(key, 'unknown-key', `Unknown key "${key}" is ignored.${hint}`, ON_KEY);
      }
    }
  }
}

/** Drops the keys that have no value, so that the model is plain JSON. */
export function present<Shape extends object>(object: Shape): Shape {
  const kept: Partial<Shape> = {};
  for (const key in object) if (object[key] !== undefined) kept[key] = object[key];
  return kept as Shape;
}
