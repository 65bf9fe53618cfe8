// A key of a workflow file, defined once. The definition gives its reader, its JSON Schema and its type for packages.
import { isObject } from '../expression/evaluate.ts';
import type { Json, JsonObject } from '../expression/types.ts';
import type { Fields } from './fields.ts';

/** What a key may hold. An author writes a `Source`, and the loader gets a `Value`. */
export interface Definition<Source, Value, Required extends boolean = false> {
  schema: JsonObject;
  required: Required;
  /** Reports a wrong value through `fields`. */
  read(fields: Fields, name: string): Value;
  /** Never set: it only carries the type. */
  source?: Source;
}

/** A definition with its name, as `keys` gives it. */
export interface Key<Source, Value, Required extends boolean = boolean> {
  name: string;
  schema: JsonObject;
  required: Required;
  /** With `name`, it reads another key in this one's place. */
  read(fields: Fields, name?: string): Value;
  source?: Source;
}

export type Keys = Record<string, Key<unknown, unknown>>;
export type TextKey = Pick<Key<string, string | undefined>, 'name' | 'read'>;
export type Optional<Source, Value = Source> = Definition<Source, Value | undefined>;
export type Mapping = Record<string, unknown>;
/** Milliseconds, or text such as `90s` or `5m`. */
export type Duration = number | string;

type RequiredNames<Table extends Keys> = {
  [Name in keyof Table]: Table[Name]['required'] extends true ? Name : never;
}[keyof Table];
type SourceOf<One> = One extends { source?: infer Source } ? Source : never;

/** The map that an author writes for a table of keys. */
export type Written<Table extends Keys> = { [Name in RequiredNames<Table>]: SourceOf<Table[Name]> } & {
  [Name in Exclude<keyof Table, RequiredNames<Table>>]?: SourceOf<Table[Name]>;
};
export type Values<Table extends Keys> = { [Name in keyof Table]: ReturnType<Table[Name]['read']> };

type Named<Table> = {
  [Name in keyof Table]: Table[Name] extends Definition<infer Source, infer Value, infer Required>
    ? Key<Source, Value, Required>
    : never;
};

/** Names each definition, so that `TABLE.timeout.read(fields)` reads `timeout`. Tables are joined by spreading them. */
export function keys<Table extends Record<string, Definition<unknown, unknown, boolean>>>(table: Table): Named<Table> {
  const named: Keys = {};
  for (const [name, { schema, required, read }] of Object.entries(table)) {
    named[name] = { name, schema, required, read: (fields: Fields, other = name): unknown => read(fields, other) };
  }
  return named as Named<Table>;
}

export function schemasOf(table: Keys): Record<string, JsonObject> {
  return Object.fromEntries(Object.values(table).map(({ name, schema }) => [name, schema]));
}

export function requiredIn(table: Keys): string[] {
  return Object.values(table).flatMap(({ name, required }) => (required ? name : []));
}

/** The schema of a map with these keys, and any that start with `x-`. */
export function closed(table: Keys, required = requiredIn(table)): JsonObject {
  const properties = schemasOf(table);
  const schema = { type: 'object', properties, patternProperties: { '^x-': {} }, additionalProperties: false };
  return required.length > 0 ? { ...schema, required } : schema;
}

/** A key with a form of its own. The functions below cover the usual ones. */
export function custom<Source, Value = Source | undefined>(
  schema: JsonObject,
  read: (fields: Fields, name: string) => Value,
): Definition<Source, Value> {
  return { schema, required: false, read };
}

/** A key whose value is handed to the loader unchecked. */
export const raw = <Source = unknown>(schema: JsonObject): Optional<Source, Json> =>
  custom(schema, (fields, name) => fields.raw(name));

export const text = (description: string): Optional<string> =>
  custom({ type: 'string', description }, (fields, name) => fields.text(name));

export const texts = (description: string): Optional<string[]> =>
  custom({ type: ['array', 'string'], items: { type: 'string' }, description }, (fields, name) => fields.texts(name));

export const flag = (description: string): Optional<boolean> =>
  custom({ type: 'boolean', description }, (fields, name) => fields.flag(name));

export const count = (description: string, minimum = 1): Optional<number> =>
  custom({ type: 'integer', minimum, description }, (fields, name) => fields.integer(name, minimum));

export const amount = (description: string): Optional<number> =>
  custom({ type: 'number', minimum: 0, description }, (fields, name) => fields.amount(name));

/** Read as milliseconds. */
export const duration = (description: string): Optional<Duration, number> =>
  custom(
    { type: ['number', 'string'], description: `${description} Milliseconds, or text such as 90s or 5m.` },
    (fields, name) => fields.duration(name),
  );

export const oneOf = <const Option extends string>(description: string, options: readonly Option[]): Optional<Option> =>
  custom({ enum: [...options], description }, (fields, name) => fields.oneOf(name, options));

/** A map whose keys are the author's own. */
export const mapping = (description: string): Optional<Mapping, Fields> =>
  custom({ type: 'object', description }, (fields, name) => fields.map(name));

/** A map with these keys. Its reader reads each of them from the `Fields`, and then calls `finish`. */
export const nested = <Table extends Keys>(table: Table): Optional<Written<Table>, Fields> =>
  custom(closed(table), (fields, name) => fields.map(name));

/** A list of such maps. */
export const nestedList = <Table extends Keys>(table: Table, more?: JsonObject): Optional<Written<Table>[], Fields[]> =>
  custom({ type: 'array', ...more, items: closed(table) }, (fields, name) => fields.maps(name));

/** Reads every key of a map that needs no other care, and reports those that are left over. */
export function readAll<Table extends Keys>(table: Table, fields: Fields): Values<Table> {
  const values = Object.fromEntries(Object.values(table).map((key) => [key.name, key.read(fields)]));
  fields.finish();
  return values as Values<Table>;
}

/** `what` ends the sentence `"name" is missing: give …`. */
export function required<Source, Value>(
  { schema, read }: Definition<Source, Value>,
  what: string,
): Definition<Source, Value, true> {
  function readRequired(fields: Fields, name: string): Value {
    fields.require(name, what);
    return read(fields, name);
  }
  return { schema, required: true, read: readRequired };
}

/** Text that must be there and not be blank. After an error it is empty, so that reading can go on. */
export function requiredText(
  description: string,
  what: string,
  type: Json = 'string',
): Definition<string, string, true> {
  return { schema: { type, description }, required: true, read: (fields, name) => fields.requiredText(name, what) };
}

/** Text that may be left out, but not left blank. */
export const filledText = (description: string, what: string): Optional<string> =>
  custom({ type: 'string', description }, (fields, name) =>
    fields.raw(name) === undefined ? undefined : fields.requiredText(name, what),
  );

/** A map with these keys, or text in their place. It is read as the map, and as nothing when it is text. */
export function textOrMap<Table extends Keys>(
  description: string,
  table: Table,
): Definition<string | Written<Table>, Fields | undefined, true> {
  const schema = { ...closed(table), type: ['string', 'object'], description };
  return {
    schema,
    required: true,
    read: (fields, name) => (isObject(fields.data[name]) ? fields.map(name) : undefined),
  };
}

/** A key that holds text, under a name that is only known while reading, such as a variable of `env`. */
export function textKey(name: string): TextKey {
  return { name, read: (fields: Fields): string | undefined => fields.text(name) };
}
