import { isObject } from '../../expression/evaluate.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import { fitsInArgument } from '../driver/program.ts';

/** They constrain nothing, and Claude Code's validator refuses a keyword or a dialect that it does not know. */
const ANNOTATION = /^(\$schema|example|externalDocs|xml|discriminator|x-.*)$/;
/** Their values are data. */
const LITERALS = new Set(['const', 'enum', 'default', 'examples']);
/** Their keys are names, and not keywords. */
const MAPS = new Set(['properties', 'patternProperties', 'dependencies', '$defs', 'definitions']);

function mapValues(table: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value, key)]));
}

function withoutAnnotations(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(withoutAnnotations);
  if (!isObject(schema)) return schema;
  const kept = Object.fromEntries(Object.entries(schema).filter(([key]) => !ANNOTATION.test(key)));
  return mapValues(kept, (value, key) => {
    if (LITERALS.has(key)) return value;
    return MAPS.has(key) && isObject(value) ? mapValues(value, withoutAnnotations) : withoutAnnotations(value);
  });
}

/** Claude Code makes a tool's input of the schema, which has to be one plain object. Any other is left to the prompt. */
export function schemaArgument(schema: JsonObject | undefined): string | undefined {
  if (schema?.type !== 'object' || schema.anyOf || schema.oneOf || schema.allOf) return undefined;
  const argument = JSON.stringify(withoutAnnotations(schema));
  return fitsInArgument(argument) ? argument : undefined;
}
