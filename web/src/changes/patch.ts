// Cuts a patch into pieces that are small enough to draw one at a time.
import { type ChangeData, type HunkData, isDelete, isInsert, parseDiff } from 'react-diff-view';
import { visible } from '../../../src/insight/visible.ts';

const PIECE_LINES = 60;

/** Some consecutive lines of one hunk. Only a hunk's first piece has its `@@` line as `content`. */
export type Piece = HunkData;

/** The text for each of a patch's files, in their order. Git gives a file that became a link two sections. */
export function textsOf(patch: string): string[] {
  const texts: string[] = [];
  let previous = '';
  // With the `m` flag, `^` would also match after a carriage return inside a line of code.
  for (const section of patch.split(/(?<=\n)(?=diff --git )/)) {
    const heading = section.slice(0, section.indexOf('\n'));
    texts.push(heading === previous ? `${texts.pop() ?? ''}${section}` : section);
    previous = heading;
  }
  return texts;
}

const MODES: Record<string, string> = { 100755: 'executable', 120000: 'link', 160000: 'submodule' };

/** What the lines of a file's diff do not tell. */
export function remarksOn(text: string): string[] {
  const mode = /\n(?:new mode|new file mode|index \S+) (\d+)\n/.exec(text)?.[1] ?? '';
  const isModeChanged = text.includes('\nold mode ');
  return [
    isModeChanged ? `now ${MODES[mode] ?? 'not executable'}` : MODES[mode],
    /\n\+[^\n]*\n\\ /.test(text) ? 'no newline at the end' : undefined,
    /\n-[^\n]*\n\\ /.test(text) ? 'had no newline at the end' : undefined,
  ].filter((remark) => remark !== undefined);
}

export const oldLineOf = (change: ChangeData): number | undefined =>
  isInsert(change) ? undefined : isDelete(change) ? change.lineNumber : change.oldLineNumber;

export const newLineOf = (change: ChangeData): number | undefined =>
  isDelete(change) ? undefined : isInsert(change) ? change.lineNumber : change.newLineNumber;

/** With `paired`, each removed line is followed by the one that took its place. */
export function piecesOf(text: string, paired: boolean): Piece[] {
  const hunks = parseDiff(text, paired ? { nearbySequences: 'zip' } : {}).flatMap((file) => file.hunks);
  // A carriage return is worth showing only where some lines lack it.
  const isCrlf = hunks.every(({ changes }) => changes.every(({ content }) => content.endsWith('\r')));
  return hunks.flatMap((hunk) => {
    const pieces: Piece[] = [];
    for (const change of hunk.changes) {
      const last = pieces.at(-1);
      const shown = { ...change, content: visible(isCrlf ? change.content.slice(0, -1) : change.content) };
      const isPair = paired && isInsert(change) && last?.changes.at(-1)?.type === 'delete';
      if (last && (last.changes.length < PIECE_LINES || isPair)) last.changes.push(shown);
      else pieces.push({ ...hunk, content: last ? '' : visible(hunk.content.trimEnd()), changes: [shown] });
    }
    return pieces;
  });
}
