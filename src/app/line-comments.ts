// Comments on the lines of a gate's diff, as the text that goes to the rework.

import { parsePatch } from 'diff';
import { Refusal } from '../errors/refusal.ts';
import type { LineComment } from '../record/changes.ts';
import type { StoredRun } from '../store/store.ts';
import { changesAtGate } from './changes.ts';
import type { Core } from './core.ts';

function codeAt(patch: ReturnType<typeof parsePatch>, { path, line, side = 'new' }: LineComment): string | undefined {
  const file = patch.find(({ oldFileName, newFileName }) => newFileName === `b/${path}` || oldFileName === `a/${path}`);
  for (const hunk of file?.hunks ?? []) {
    const lines = hunk.lines.filter((text) => text[0] === ' ' || text[0] === (side === 'new' ? '+' : '-'));
    const found = lines[line - (side === 'new' ? hunk.newStart : hunk.oldStart)];
    if (found !== undefined) return found.slice(1).replace(/\r$/, '');
  }
  return undefined;
}

export async function withComments(
  core: Core,
  run: StoredRun,
  ticket: string,
  message: string | undefined,
  comments: LineComment[],
): Promise<string> {
  const wrong = comments.find(({ path, line, text }) => !path || !Number.isInteger(line) || line < 1 || !text?.trim());
  if (wrong) throw new Refusal('usage', 'A comment needs a path, a line counted from 1, and some text.');
  const patch = comments.some(({ code }) => code === undefined)
    ? parsePatch((await changesAtGate(core, run, ticket)).patch)
    : [];
  const blocks = comments.map((comment) => {
    const { path, line, side, text, code = codeAt(patch, comment) } = comment;
    const place = `${path}:${line}${side === 'old' ? ' (before the change)' : ''}`;
    return [place, ...(code === undefined ? [] : [`> ${code}`]), text.trim()].join('\n');
  });
  return [...(message ? [message] : []), 'Comments on the changes:', ...blocks].join('\n\n');
}
