import { Refusal } from '../errors/refusal.ts';
import { asText } from '../expression/evaluate.ts';
import type { Json } from '../record/record.ts';
import { disguisedProblem, parseDocument } from '../workflow/document.ts';

const FORM = 'It maps a node or step id, or "*" for the rest, to a reply or a list of replies.';

/** A reply is text. Making it so here keeps its numbers whole while the run stores its answers. */
function asReplies(replies: Json): Json {
  return Array.isArray(replies) ? replies.map(asText) : asText(replies);
}

export function parseAnswers(file: string, text: string): Record<string, Json> {
  const source = { file, text, dialect: 'native' } as const;
  const { data, diagnostics, isEmpty } = parseDocument(source);
  // After a no-break space, YAML takes what was meant as a reply for a part of a key.
  const inKey = Object.keys(data ?? {}).some((name) => name.includes('\u00a0')) && disguisedProblem(source);
  const problems = inKey ? [inKey] : diagnostics;
  const [first] = problems;
  if (!first)
    return Object.fromEntries(Object.entries(data ?? {}).map(([name, replies]) => [name, asReplies(replies)]));
  if (first.code === 'not-a-workflow')
    throw new Refusal('usage', `The answers file ${file} is ${isEmpty ? 'empty' : 'not a map'}. ${FORM}`);
  const cause = /^\s*\*\s*:/m.test(text) ? 'In YAML, the key * needs quotes: "*".' : first.message;
  throw new Refusal('usage', `The answers file ${file} cannot be read, at line ${first.line}. ${cause}`, problems);
}
