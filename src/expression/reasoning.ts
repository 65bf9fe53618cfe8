import { codeMask } from './markdown.ts';

const TAG = /<(\/?)(think|thinking|thought|reasoning)>/gi;
/** How far back on its line a tag's surroundings are looked at. */
const NEAR = 2000;

function lineBefore(text: string, at: number): string {
  const near = text.slice(Math.max(0, at - NEAR), at);
  return near.slice(near.lastIndexOf('\n') + 1);
}

/** Whether the text after `line` is inside a JSON string, as the tag is in `{"note": "strip <think> first"}`. */
function isInString(line: string): boolean {
  return /(?:^|[:,[{])\s*"[^"]*$/.test(line.replaceAll(/\\./g, '').replaceAll(/"[^"]*"/g, 'x'));
}

/**
 * A reply without the reasoning that some models write between `<think>` and `</think>`. A chat template may open the
 * block itself, which leaves only the closing tag, and a reply that was cut short may have only the opening one.
 */
export function withoutReasoning(reply: string): string {
  let mask: Uint8Array | undefined;
  let answer = '';
  let copied = 0;
  let open: { name: string; at: number; startsLine: boolean } | undefined;
  for (const { 0: tag, 1: closes, 2: written = '', index: at } of reply.matchAll(TAG)) {
    const name = written.toLowerCase();
    const end = at + tag.length;
    if (closes && open?.name === name) {
      answer += `${reply.slice(copied, open.at)}\n`;
      [copied, open] = [end, undefined];
      continue;
    }
    if (open?.startsLine) continue;
    mask ??= codeMask(reply);
    const line = lineBefore(reply, at);
    if (mask[at] || isInString(line)) continue;
    if (!closes) open = { name, at, startsLine: line.trim() === '' };
    // With a space on each side, it is a word in a sentence.
    else if (copied === 0 && !(line.endsWith(' ') && reply[end] === ' ')) [copied, open] = [end, undefined];
  }
  return answer + reply.slice(copied, open?.startsLine ? open.at : undefined);
}
