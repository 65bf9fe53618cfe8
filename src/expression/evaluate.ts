import { isExact, writeJson } from './json.ts';
import type { Condition, Json, JsonObject, Operator } from './types.ts';

export { parseJson } from './json.ts';

export function isContainer(value: Json | undefined): value is Json[] | { [key: string]: Json } {
  return typeof value === 'object' && value !== null && !isExact(value);
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isExact(value);
}

/** One field of an object or element of an array. Nothing inherited is ever reached. */
export function fieldOf(container: Json[] | { [key: string]: Json }, key: string): Json | undefined {
  if (Array.isArray(container)) return /^\d+$/.test(key) ? container[Number(key)] : undefined;
  return Object.hasOwn(container, key) ? container[key] : undefined;
}

export function asText(value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : writeJson(value);
}

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export function asNumber(text: string): number {
  return NUMBER.test(text.trim()) ? Number(text) : Number.NaN;
}

const WHOLE = /^[+-]?\d+$/;

/** Negative, zero or positive as `left` is below, at or above `right`; NaN if either is no number. */
function difference(left: string, right: string): number {
  const [a, b] = [asNumber(left), asNumber(right)];
  if (a !== b) return a - b;
  // Long integers that differ can round to the same number.
  return WHOLE.test(left.trim()) && WHOLE.test(right.trim()) ? Number(BigInt(left) - BigInt(right)) : 0;
}

/** Whether a value is what `text` says. A number that kept its text equals any spelling of it: 1.0 is also 1. */
export function equalsText(value: Json | undefined, text: string): boolean {
  return isExact(value) ? difference(value.text, text) === 0 : asText(value).trim() === text.trim();
}

export function compare(left: Json | undefined, operator: Operator, right: string): boolean {
  switch (operator) {
    case '==':
      return equalsText(left, right);
    case '!=':
      return !equalsText(left, right);
    case '<':
      return difference(asText(left), right) < 0;
    case '<=':
      return difference(asText(left), right) <= 0;
    case '>':
      return difference(asText(left), right) > 0;
    case '>=':
      return difference(asText(left), right) >= 0;
  }
}

type Comparison<Operand> = Extract<Condition<Operand>, { kind: 'compare' }>;

/** Evaluates from left to right, and no further than it must. */
export function holds<Operand>(condition: Condition<Operand>, test: (term: Comparison<Operand>) => boolean): boolean {
  switch (condition.kind) {
    case 'compare':
      return test(condition);
    case 'and':
      return condition.terms.every((term) => holds(term, test));
    case 'or':
      return condition.terms.some((term) => holds(term, test));
    case 'malformed':
      return false;
  }
}

export function mapOperands<From, To>(condition: Condition<From>, map: (operand: From) => To): Condition<To> {
  if (condition.kind === 'malformed') return condition;
  if (condition.kind === 'compare') return { ...condition, left: map(condition.left) };
  return { kind: condition.kind, terms: condition.terms.map((term) => mapOperands(term, map)) };
}
