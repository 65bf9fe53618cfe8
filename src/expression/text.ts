// The `$` markers of a graph's text. What a marker means is the loader's business.
import type { Template } from './types.ts';

export interface Marker {
  /** The offset of its `$`. */
  start: number;
  /** The dotted words that follow. A reference may use only the first few, or part of one. */
  words: string[];
  /** A backslash stands before it. */
  escaped: boolean;
}

/** What a marker stands for, and how much of its text that takes up. */
export interface Meaning {
  written: string;
  value: Template;
}

// A node's id may be in any writing system. A field's name may not be in one that has no spaces, such as Chinese,
// because there the sentence goes on straight after the reference.
const NAME = String.raw`[\w\u00c0-\u1fff\u3040-\ud7ff][\w\u00c0-\u1fff\u3040-\ud7ff-]{0,999}`;
const LETTER = String.raw`[\w\u00c0-\u052f\u05d0-\u05ea\u0620-\u0669\u1e00-\u1fff]`;
const FIELD = `${LETTER}(?:${LETTER}|-){0,199}`;
const HYPHENATED = new RegExp(`^(?:-${LETTER}+){1,20}`);
const FIELDS = new RegExp(String.raw`^(?:\.${LETTER}+)*`);
const MARKER = new RegExp(String.raw`\$(${NAME}(?:\.${FIELD}){0,100})?`, 'g');
const ODD_ID = new RegExp(String.raw`^([^$\n]{1,200}?)\.(output(?:\.${FIELD}){0,100})(?!\w)`);

/** Every `$`, with no words where none follows. */
export function findMarkers(text: string): Marker[] {
  if (!text.includes('$')) return [];
  return Array.from(text.matchAll(MARKER), ({ index, 1: words }) => ({
    start: index,
    words: words?.split('.') ?? [],
    escaped: text[index - 1] === '\\',
  }));
}

/**
 * Extends a name over the hyphens that follow it, as far as such a name exists. For `pr` before `-number.id is`, it
 * gives the name `pr-number`, the fields `[id]` and the remaining text.
 */
export function longerName(
  name: string,
  after: string,
  exists: (name: string) => boolean,
): { name: string; fields: string[]; rest: string } | undefined {
  for (let more = HYPHENATED.exec(after)?.[0] ?? ''; more; more = more.slice(0, more.lastIndexOf('-'))) {
    if (!exists(name + more)) continue;
    const fields = FIELDS.exec(after.slice(more.length))?.[0] ?? '';
    return { name: name + more, fields: fields.split('.').slice(1), rest: after.slice(more.length + fields.length) };
  }
  return undefined;
}

/** Reads `$test:unit.output` as one marker if a node has the id `test:unit`, although a colon usually ends one. */
export function withOddId(text: string, marker: Marker, isId: (id: string) => boolean): Marker {
  const [, id, tail] = ODD_ID.exec(text.slice(marker.start + 1, marker.start + 1000)) ?? [];
  return id && tail && isId(id) ? { ...marker, words: [id, ...tail.split('.')] } : marker;
}

/** Joins neighbouring text and drops what is empty. */
export function compact(parts: Template): Template {
  const template: Template = [];
  for (const part of parts) {
    const last = template.at(-1);
    if (typeof part === 'string' && typeof last === 'string') template[template.length - 1] = last + part;
    else if (part !== '') template.push(part);
  }
  return template;
}

/** `\$` is a dollar, and a marker with no meaning stays as it is. */
export function parseText(text: string, meaningOf: (marker: Marker) => Meaning | undefined): Template {
  const parts: (string | Template)[] = [];
  let done = 0;
  for (const marker of findMarkers(text)) {
    if (marker.escaped) {
      parts.push(text.slice(done, marker.start - 1));
      done = marker.start;
      continue;
    }
    const meaning = meaningOf(marker);
    if (!meaning) continue;
    parts.push(text.slice(done, marker.start), meaning.value);
    done = marker.start + meaning.written.length;
  }
  parts.push(text.slice(done));
  return compact(parts.flat());
}
