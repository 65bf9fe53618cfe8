// The API as a program gets it. Inside, a number keeps its text; a program expects JavaScript's own numbers.
import { isExact, numberOrText } from '../expression/json.ts';
import type { OpenOptions, Tramline } from './api.ts';
import { openTramline as open } from './open.ts';

async function* eachPlain(items: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  for await (const item of items) yield plain(item);
}

/** Converts data, and whatever a function, a promise or a generator in it gives later. */
function plain(value: unknown): unknown {
  if (typeof value === 'function') return (...given: unknown[]): unknown => plain(value(...given));
  if (typeof value !== 'object' || value === null) return value;
  if (isExact(value)) return numberOrText(value);
  if (Array.isArray(value)) return value.map(plain);
  if (value instanceof Promise) return value.then(plain);
  if (String(Reflect.get(value, Symbol.toStringTag)) === 'AsyncGenerator') return eachPlain(value as AsyncGenerator);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, plain(part)]));
}

/** Opens the project that holds `cwd`, and the home. */
export function openTramline(options?: OpenOptions): Tramline {
  return plain(open(options)) as Tramline;
}
