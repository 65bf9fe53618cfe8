import { parseJson } from '../../expression/json.ts';
import type { Json } from '../../expression/types.ts';

/** Where the bracket at `start` is closed, or -1. */
function closingBracket(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (inString) {
      if (character === '\\') at++;
      else if (character === '\n') return -1;
      else inString = character !== '"';
    } else if (character === '"') inString = true;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at;
  }
  return -1;
}

function parsed(json: string): Json[] {
  const data = parseJson(json);
  return data === undefined ? [] : [data];
}

function inProse(text: string): Json[] {
  const found: Json[] = [];
  // Each false start can cost a pass over the rest, so their total is bounded.
  let budget = 20 * text.length;
  for (let at = 0; at < text.length && budget > 0; at++) {
    if (text[at] !== '{' && text[at] !== '[') continue;
    const end = closingBracket(text, at);
    const [one] = end < 0 ? [] : parsed(text.slice(at, end + 1));
    if (one === undefined) {
      budget -= (end < 0 ? text.length : end) - at;
    } else {
      found.push(one);
      at = end;
    }
  }
  return found;
}

/** The JSON in a reply, likeliest first: the whole of it, then its code fences and then its prose, each from the end. */
export function findJson(reply: string): Json[] {
  const whole = parsed(reply);
  if (whole.length > 0) return whole;
  const blocks = reply.split(/^[ \t]*```.*$/m).filter((_, index) => index % 2 === 1);
  const fenced = blocks.flatMap(parsed);
  return [...fenced.reverse(), ...inProse(reply).reverse()];
}
