// Syntax colours, and marks on the words that differ between a line and the one that replaced it.
import { type ChangeData, type HunkTokens, isDelete, isInsert, markEdits, tokenize } from 'react-diff-view';
import { refractor } from 'refractor';
import docker from 'refractor/docker';
import jsx from 'refractor/jsx';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';
import { newLineOf, oldLineOf, type Piece } from './patch.ts';

for (const language of [docker, jsx, toml, tsx]) refractor.register(language);

/** The time to colour or compare a line grows faster than its length. */
const LONGEST_LINE = 400;

/** The endings that refractor does not know as a language's name. */
const LANGUAGES = new Map(
  Object.entries({
    js: ['mjs', 'cjs'],
    ts: ['mts', 'cts'],
    c: ['h'],
    cpp: ['cc', 'cxx', 'hpp'],
    rust: ['rs'],
    perl: ['pl'],
    bash: ['zsh'],
    json: ['jsonc'],
    html: ['htm', 'vue', 'svelte'],
  }).flatMap(([language, endings]) => endings.map((ending) => [ending, language])),
);

function languageOf(path: string): string {
  const ending = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const language = LANGUAGES.get(ending) ?? ending;
  return refractor.listLanguages().includes(language) ? language : 'plain';
}

function replacements(changes: ChangeData[]): ChangeData[] {
  let removed: ChangeData[] = [];
  return changes.flatMap((change) => {
    if (isDelete(change)) removed.push(change);
    else if (!isInsert(change)) removed = [];
    const old = isInsert(change) && removed.shift();
    return old ? [old, change] : [];
  });
}

export function coloursOf(piece: Piece, path: string): HunkTokens | undefined {
  if (piece.changes.some(({ content }) => content.length > LONGEST_LINE)) return undefined;
  // The library works through every line from the top of the file, so it is given lines that count from 1.
  const [oldSkip = 0, newSkip = 0] = [oldLineOf, newLineOf].map(
    (lineOf) => (piece.changes.map(lineOf).find(Boolean) ?? 1) - 1,
  );
  const changes = piece.changes.map((change): ChangeData => {
    if (change.type !== 'normal')
      return { ...change, lineNumber: change.lineNumber - (isDelete(change) ? oldSkip : newSkip) };
    return { ...change, oldLineNumber: change.oldLineNumber - oldSkip, newLineNumber: change.newLineNumber - newSkip };
  });
  const tokens = tokenize([{ ...piece, changes }], {
    highlight: true,
    // It expects the list of nodes that refractor gave before version 4.
    refractor: { highlight: (text: string, language: string) => refractor.highlight(text, language).children },
    language: languageOf(path),
    enhancers: [markEdits([{ ...piece, changes: replacements(changes) }], { type: 'line' })],
  });
  return { old: Array(oldSkip).concat(tokens.old), new: Array(newSkip).concat(tokens.new) };
}
