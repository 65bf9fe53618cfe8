import { startOf } from '../errors/shorten.ts';
import { asNumber, asText, equalsText, isObject } from '../expression/evaluate.ts';
import { isNumber, numberOf, parseJson, writeJson } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';
import type { InputDeclaration } from './model.ts';

type InputType = NonNullable<InputDeclaration['type']>;

function fromText(text: string, type: InputType): Json {
  if (type === 'string') return text;
  if (type !== 'number' && type !== 'integer') return parseJson(type === 'boolean' ? text.toLowerCase() : text) ?? text;
  // JSON has no plus sign and no leading zeros.
  return numberOf(text.trim().replace(/^(?:\+|(-))?0*(?=\d)/, '$1')) ?? asNumber(text);
}

/** A shell does arithmetic on an integer, so 1.0 and 1e3 become plain digits. */
function asDigits(value: Json): Json {
  return isNumber(value) && !/^-?\d+$/.test(String(value)) ? Number(value) : value;
}

const IS: Record<InputType, (value: Json) => boolean> = {
  string: (value) => typeof value === 'string',
  number: (value) => isNumber(value) && Number.isFinite(Number(value)),
  integer: (value) => isNumber(value) && Number.isInteger(Number(value)),
  boolean: (value) => typeof value === 'boolean',
  array: Array.isArray,
  object: isObject,
};

/** Text must match to the letter. Two numbers need only have the same value. */
function isOption(value: Json, option: Json): boolean {
  if (asText(value) === asText(option)) return true;
  return (
    isNumber(value) && isNumber(option) && (equalsText(option, asText(value)) || equalsText(value, asText(option)))
  );
}

/** Checks the inputs given to a run against its declarations, converting text and adding defaults. */
export function bindInputs(
  declared: Record<string, InputDeclaration> | undefined,
  given: Record<string, Json>,
): { inputs: [string, Json][]; problems: string[] } {
  if (!declared) return { inputs: Object.entries(given), problems: [] };
  const known = Object.keys(declared).join(', ') || 'none';
  const problems = Object.keys(given)
    .filter((name) => !Object.hasOwn(declared, name))
    .map((name) => `The input "${name}" is not declared. The workflow takes: ${known}.`);
  const inputs: [string, Json][] = [];
  for (const [name, { required, default: fallback, description, type, enum: allowed }] of Object.entries(declared)) {
    const raw = (Object.hasOwn(given, name) ? given[name] : undefined) ?? fallback;
    if (raw === undefined || raw === null) {
      if (required) problems.push(`The input "${name}" is required${description ? ` (${description})` : ''}.`);
      continue;
    }
    const converted = type && typeof raw === 'string' ? fromText(raw, type) : raw;
    const value = type === 'integer' ? asDigits(converted) : converted;
    const shown = startOf(writeJson(raw), 80);
    if (type && !IS[type](value)) problems.push(`The input "${name}" must be of type ${type}, not ${shown}.`);
    else if (allowed && !allowed.some((option) => isOption(value, option))) {
      problems.push(`The input "${name}" must be one of ${allowed.map(asText).join(', ')}, not ${shown}.`);
    }
    inputs.push([name, value]);
  }
  return { inputs, problems };
}

/** The variable of an input in a body that has `upperInputs`. */
export function upperInput(name: string): string {
  return `INPUTS_${name.replace(/\W/g, '_').toUpperCase()}`;
}
