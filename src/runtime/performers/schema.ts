import { type Schema, Validator } from '@cfworker/json-schema';
import type { Outcome, Request } from '../../engine/effects.ts';
import { Failure } from '../../engine/failure.ts';
import { preview } from '../../engine/query.ts';
import type { Values } from '../../engine/value.ts';
import { messageOf } from '../../errors/refusal.ts';
import { parseJson, rounded, writeJson } from '../../expression/json.ts';
import type { Json, JsonObject } from '../../expression/types.ts';

/** These only say that something inside them failed, and that is reported too. */
const OUTER_KEYWORDS = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'false']);

function draftOf({ $schema }: JsonObject): '4' | '7' | '2019-09' | '2020-12' {
  const name = String($schema);
  if (name.includes('draft-04')) return '4';
  return /draft-0[67]/.test(name) ? '7' : name.includes('2019-09') ? '2019-09' : '2020-12';
}

/** Why the data does not match, or nothing if it does. */
export function schemaMismatch(data: Json, schema: JsonObject): string | undefined {
  try {
    // The validator annotates the schema that it is given.
    const { valid, errors } = new Validator(structuredClone(schema) as Schema, draftOf(schema), false).validate(
      rounded(data),
    );
    if (valid) return undefined;
    const inner = errors.filter((error) => !OUTER_KEYWORDS.has(error.keyword));
    const lines = (inner.length > 0 ? inner : errors)
      .slice(0, 10)
      .map((error) => `${error.instanceLocation}: ${error.error}`);
    return `It does not match the schema. ${lines.join(' ')}`;
  } catch (error) {
    throw new Failure(`The output_schema cannot be used: ${messageOf(error)}`, 'fatal');
  }
}

/** Checks an output that no agent wrote, which must be JSON and nothing else. */
export function performCheck({ value, schema }: Request & { type: 'check' }, values: Values): Outcome {
  const text = values.read(value);
  const data = parseJson(text);
  const mismatch = data === undefined ? `It is not JSON: ${preview(text) || '(empty)'}` : schemaMismatch(data, schema);
  if (mismatch) throw new Failure(`Its output was refused by its output_schema. ${mismatch}`);
  return { type: 'check', value: values.write(writeJson(data)) };
}
