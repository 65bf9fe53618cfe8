// Brings the work of a run that had a worktree into the user's checkout, and remembers that it has.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCheckpoint } from '../checkpoints/checkpoint.ts';
import { type Change, type Diff, diffOf } from '../checkpoints/diff.ts';
import { planMerge } from '../checkpoints/merge.ts';
import { Conflict, makeMove } from '../checkpoints/move.ts';
import { writeWhole } from '../workspace/files.ts';
import type { RunFiles } from './run-files.ts';
import { checkSeen } from './seen.ts';
import { idOf } from './stretches.ts';
import { edits, Views } from './views.ts';
import { Workspace } from './workspace.ts';

const appliedFile = ({ run }: RunFiles): string => join(run.folder, 'applied');

/** The checkpoint of the run's files when they were last applied. */
function lastApplied(files: RunFiles): string | undefined {
  return existsSync(appliedFile(files)) ? readFileSync(appliedFile(files), 'utf8') : undefined;
}

export async function bringHome(files: RunFiles, digest?: string): Promise<Diff & { notices: string[] }> {
  const history = files.history();
  const { changes, at } = await files.read((repository) => new Views(files, history, repository).ofRun(true));
  checkSeen(changes, digest);
  const start = history.start ?? history.marks[0];
  const say = (names: string): string =>
    `Nothing was applied, because the run's changes conflict with those in your checkout: ${names}. To see them: tramline changes ${files.run.id}`;
  return Workspace.of(files.checkout, files.run.id).use(async (recorder) => {
    const { repository } = recorder;
    const now = await recorder.take();
    const plan = async (base: string, list: Change[]): Promise<Change[]> =>
      planMerge(repository, now, [{ base: (await readCheckpoint(repository, base)).files, changes: list, say }]);
    const earlier = lastApplied(files);
    const merged = await plan(start ? idOf(start) : now.id, changes).catch(async (error: unknown) => {
      // The checkout may have an earlier state of this same work, to which only the rest has to be added.
      if (!(error instanceof Conflict) || !earlier || !at || earlier === at) throw error;
      return plan(earlier, await edits(repository, earlier, at));
    });
    const notices = await makeMove(repository, { files: merged, sources: [files.site().root] }, say);
    if (at) writeWhole(appliedFile(files), at);
    return { ...(await diffOf(repository, merged)), notices };
  });
}

/** Whether the run's worktree has no uncommitted work but what its setup left, or what has been applied. */
export async function isBroughtHome(files: RunFiles): Promise<boolean> {
  const { changes, at } = await files.read((repository) => new Views(files, files.history(), repository).ofRun(true));
  const applied = lastApplied(files);
  return files.workspace().use(async ({ repository, skipped }) => {
    if (skipped.length > 0) return false;
    return changes.length === 0 || (!!applied && !!at && (await edits(repository, applied, at)).length === 0);
  });
}
