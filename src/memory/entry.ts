// Making an entry, and what one may not hold.
import { randomBytes } from 'node:crypto';
import type { MemoryEntry } from '../record/memory.ts';
import { maskText } from '../runtime/secrets.ts';

export const DAY_MS = 24 * 60 * 60 * 1000;
export const LONGEST_TEXT = 4096;
const LONGEST_MADE_SUMMARY = 100;

/** Credentials that can be told by their form, for those that an agent has read from a file. */
const CREDENTIAL_FORMS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY/,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|xox[abprs]-|sk-|sk_live_|AIza)(?=[\w-]{0,60}?[A-Z\d])(?=[\w-]{0,60}?[A-Za-z\d]{16})[\w-]{20}/,
  /\beyJ[\w-]{10,200}\.eyJ[\w-]{10}/,
];

export function holdsSecret(text: string, secrets: string[]): boolean {
  return maskText(text, secrets) !== text || CREDENTIAL_FORMS.some((form) => form.test(text));
}

/** It never parts the two halves of a character. */
export function cut(text: string, length = LONGEST_TEXT): string {
  return text.length > length ? [...text.slice(0, 2 * length)].slice(0, length).join('') : text;
}

/** What is left out is filled in: the summary is then the content's first line. */
export function newEntry(given: Partial<MemoryEntry> & Pick<MemoryEntry, 'content'>, now = Date.now()): MemoryEntry {
  const [firstLine = ''] = given.content.trim().split(/\r?\n/, 1);
  return {
    memoryId: randomBytes(6).toString('hex'),
    type: given.type ?? 'lesson',
    summary: given.summary || cut(firstLine, LONGEST_MADE_SUMMARY),
    content: given.content,
    status: given.status ?? 'pending',
    createdAt: new Date(now).toISOString(),
    run: given.run ?? null,
    workflow: given.workflow ?? null,
    node: given.node ?? null,
    sourceRefs: given.sourceRefs ?? [],
    confidence: given.confidence ?? null,
    staleAt: given.staleAt ?? null,
    reviewedAt: given.reviewedAt ?? null,
  };
}
