// The SDK parses each message with JSON.parse, which rounds a long id. Tools also take an object as its JSON text.
import { isObject } from '../expression/evaluate.ts';
import { parseJson, rounded, writeJson } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';

/** The arguments that hold a user's or an agent's own data. */
const DATA_ARGUMENTS = ['input', 'result'];

/** The message with each such argument as text, if parsing would change a number in one. Otherwise nothing. */
export function withDataAsText(json: string): Json | undefined {
  const message = parseJson(json);
  const given =
    isObject(message) && message.method === 'tools/call' && isObject(message.params) && message.params.arguments;
  if (!isObject(given)) return undefined;
  const exact = DATA_ARGUMENTS.filter(
    (name) => isObject(given[name]) && writeJson(given[name]) !== JSON.stringify(given[name]),
  );
  for (const name of exact) given[name] = writeJson(given[name]);
  return exact.length > 0 ? rounded(message) : undefined;
}
