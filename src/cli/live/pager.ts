// Shows a gate's patch in the user's pager.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Runs } from '../../app/api.ts';
import { which } from '../../process/which.ts';
import { print } from '../output.ts';
import { colouredPatch } from '../show/changes.ts';
import { paint } from '../show/text.ts';

/** With no pager, the patch is printed. The terminal must not be reading keys meanwhile. */
export async function pagePatch(runs: Runs, run: string, ticket: string): Promise<void> {
  const { patch, sinceLastAsked } = await runs.changes(run, { ticket });
  const since = sinceLastAsked?.patch
    ? [
        paint('yellow', 'Since it was last asked:'),
        ...colouredPatch(sinceLastAsked.patch),
        '',
        paint('yellow', 'All the changes:'),
      ]
    : [];
  const lines = [...since, ...colouredPatch(patch)];
  const { env } = process;
  const pager = env.PAGER || (which('less', env) && 'less');
  if (!pager) return void print(lines);
  // As under git: keep the colours, and leave a short patch on the screen.
  const child = spawn('/bin/sh', ['-c', pager], {
    env: { LESS: 'FRX', ...env },
    stdio: ['pipe', 'inherit', 'inherit'],
  });
  // A pager that is quit early stops reading.
  child.stdin.on('error', () => {}).end(`${lines.join('\n')}\n`);
  const [code] = await once(child, 'close');
  if (code === 127) print(lines);
}
