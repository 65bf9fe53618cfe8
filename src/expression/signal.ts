import { codeMask } from './markdown.ts';
import { withoutReasoning } from './reasoning.ts';

const TAG_PAIR = /<([\w-]{1,64})>([^<]*)<\/([\w-]{1,64})>/g;
const PROMISE = /<promise>(?:(?!<promise>).)*?<\/promise>/gis;

/** The text with a backtick in place of each character of its code spans and fences. */
function withoutCode(text: string): string {
  if (!/`|~~~/.test(text)) return text;
  const mask = codeMask(text);
  return text.replace(/[^\n]/g, (character, at: number) => (mask[at] ? '`' : character));
}

/** Whether a reply gives a loop's signal: inside a pair of tags, or alone on a line. Reasoning and code only mention it. */
export function hasSignal(whole: string, signal: string): boolean {
  if (!whole.includes(signal.trim())) return false;
  const reply = withoutCode(withoutReasoning(whole));
  const wanted = signal.trim();
  if (reply.split('\n').some((line) => line.trim() === wanted)) return true;
  for (const [, open, inside, close] of reply.matchAll(TAG_PAIR)) {
    if (open?.toLowerCase() === close?.toLowerCase() && inside?.trim() === wanted) return true;
  }
  // A signal that is written with its tags may stand anywhere.
  return /^<[\w-]+>.*<\/[\w-]+>$/.test(wanted) && reply.includes(wanted);
}

/** A reply without its `<promise>` elements, nor any other pair of tags that holds just the signal. */
export function withoutSignal(reply: string, signal: string | undefined): string {
  const same = (a: string, b?: string): boolean => a.toLowerCase() === b?.toLowerCase();
  return reply
    .replace(PROMISE, '')
    .replace(TAG_PAIR, (pair, open: string, inside: string, close: string) =>
      same(open, close) && same(inside.trim(), signal) ? '' : pair,
    )
    .trim();
}
