import { setImmediate } from 'node:timers/promises';
import type { OutputQuery, Runs } from '../app/api.ts';
import type { LogMatch, LogMatches } from './replies.ts';

const MOST = 50;
const CONTEXT = 100;
const [COARSE, FINE] = [1_000_000, 40_000];
/** Windows overlap by more than the longest text, so that none is missed at an edge. */
const OVERLAP = 2000;

function linesWith(pattern: RegExp, text: string, ownLength: number): string[] {
  return [...text.matchAll(pattern)]
    .filter(({ index }) => index < ownLength)
    .map(({ index, 0: found }) => {
      const before = text
        .slice(Math.max(0, index - CONTEXT), index)
        .split(/[\r\n]/)
        .at(-1);
      const after = text.slice(index + found.length, index + found.length + CONTEXT).split(/[\r\n]/)[0];
      return before + found + after;
    });
}

/** Finds text, in either case, in what a node streamed. It reads what any caller would be shown, so it finds no secret. */
export async function searchLog(runs: Runs, run: string, query: OutputQuery & { text: string }): Promise<LogMatches> {
  const pattern = new RegExp(query.text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
  const read = (offset: number, length: number): ReturnType<Runs['output']> =>
    runs.output(run, { ...query, offset, length });
  const matches: LogMatch[] = [];
  const { bytes } = await read(0, 1);
  for (let start = query.offset ?? 0; start < bytes; start += COARSE) {
    // Reading never waits, so a long search would keep the server from its other callers and its runs.
    await setImmediate();
    if ((await read(start, COARSE + OVERLAP)).text.search(pattern) < 0) continue;
    // Masking and bytes that are not UTF-8 change a text's length, so only a small window says where a line is.
    for (let offset = start; offset < Math.min(bytes, start + COARSE); offset += FINE) {
      const [own, wider] = [await read(offset, FINE), await read(offset, FINE + OVERLAP)];
      const lines = [...new Set(linesWith(pattern, wider.text, own.text.length))];
      matches.push(...lines.slice(0, MOST).map((line) => ({ offset, line })));
      if (matches.length >= MOST) return { matches, next: offset + FINE < bytes ? offset + FINE : null };
    }
  }
  return { matches, next: null };
}
