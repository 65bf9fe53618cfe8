import { hash } from 'node:crypto';
import { isExact, isTooLong } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';

function canonical(value: Json): string {
  if (typeof value === 'string') return JSON.stringify(value);
  // Stored runs hold hashes in which 0.50 is 0.5, and a resume compares with them.
  if (isExact(value)) return isTooLong(value) ? value.text : String(Number(value));
  // Not JSON.stringify, which writes YAML's infinities as null.
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key] ?? null)}`).join(',')}}`;
}

/** The SHA-256 of a value as compact JSON with sorted keys, so that only values matter. */
export function hashOf(value: Json): string {
  return hash('sha256', canonical(value));
}
