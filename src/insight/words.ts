import { writeJson } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';
import { UNIT_MS } from '../workflow/duration.ts';

const LISTED = 5;

export function plural(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function listed(items: string[], most: number = LISTED): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function textOf(value: Json): string {
  return typeof value === 'string' ? value : value === null ? '' : writeJson(value, 2);
}

/** The first line of a message. What a command printed follows that line, and is no part of a sentence. */
export function sentence(text: string): string {
  const [line = ''] = text.trim().split(/\r?\n/, 1);
  return /[.!?]$/.test(line) ? line : `${line}.`;
}

/** As a file would give it, such as `1h30m`. */
export function durationText(ms: number): string {
  let rest = ms;
  const parts = Object.entries(UNIT_MS).map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count > 0 ? `${count}${unit}` : '';
  });
  return parts.join('') || '0s';
}
