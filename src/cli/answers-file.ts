import { Refusal } from '../errors/refusal.ts';
import { asText } from '../expression/evaluate.ts';
import type { Json } from '../record/record.ts';
import { parseDocument } from '../workflow/document.ts';

const FORM = 'It maps a node or step id, or "*" for the rest, to a reply or a list of replies.';

/** A reply is text. Making it so here keeps its numbers whole while the run stores its answers. */
function asReplies(replies: Json): Json {
  return Array.isArray(replies) ? replies.map(asText) : asText(replies);
}

export function parseAnswers(file: string, text: string): Record<string, Json> {
  const { data, diagnostics } = parseDocument({ file, text, dialect: 'native' });
  if (data && diagnostics.length === 0)
    return Object.fromEntries(Object.entries(data).map(([name, replies]) => [name, asReplies(replies)]));
  if (diagnostics.some(({ code }) => code === 'not-a-workflow'))
    throw new Refusal('usage', `The answers file ${file} is not a map. ${FORM}`);
  const hint = /^\s*\*\s*:/m.test(text) ? 'In YAML, the key * needs quotes: "*".' : FORM;
  throw new Refusal('usage', `The answers file ${file} cannot be read. ${hint}`, diagnostics);
}
