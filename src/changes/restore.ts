// Takes back what a run did to its files from some moment on.
import { readCheckpoint } from '../checkpoints/checkpoint.ts';
import { makeMove } from '../checkpoints/move.ts';
import { shown } from '../checkpoints/repository.ts';
import { changedSince, planReset, planRevert } from '../checkpoints/revert.ts';
import type { History } from './history.ts';
import type { RunFiles } from './run-files.ts';
import { stretchesOf } from './stretches.ts';

export interface Restored {
  /** The paths that were put back. */
  files: string[];
  /** The checkpoint of the files as they were just before. */
  saved: string;
  notices: string[];
}

export function restoreSince(files: RunFiles, history: History, seq: number): Promise<Restored> {
  const spans = history.standingSince(seq);
  return files.workspace().use(async (recorder) => {
    const { repository } = recorder;
    await files.run.exchange?.fetch(repository);
    const now = await recorder.take();
    const { move, spared } = await planRevert(repository, await stretchesOf(repository, spans), now);
    const notices = await makeMove(repository, move, changedSince);
    if (spared.length > 0)
      notices.push(`These stay as they are, because no checkpoint held them: ${spared.slice(0, 20).join(', ')}.`);
    if (move.files.length > 0 || move.position) {
      const git = files.run.setup.worktree ? `git -C ${repository.root}` : 'git';
      const head = move.position && now.head ? ` HEAD was at ${now.head.slice(0, 12)}.` : '';
      const amount = `${move.files.length} file${move.files.length === 1 ? '' : 's'}`;
      notices.unshift(`Restored ${amount}.${head} To get back what was there: ${git} restore --source=${now.id} :/`);
    } else notices.unshift('There was nothing to restore.');
    return { files: move.files.map(({ path }) => shown(path)).sort(), saved: now.id, notices };
  });
}

/** Makes a fork's fresh clone hold the files of a checkpoint. */
export function resetTo(files: RunFiles, checkpoint: string): Promise<Pick<Restored, 'saved' | 'notices'>> {
  return files.workspace().use(async (recorder) => {
    const { repository } = recorder;
    await files.run.exchange?.fetch(repository);
    const now = await recorder.take();
    const move = await planReset(repository, now, await readCheckpoint(repository, checkpoint));
    return { saved: now.id, notices: await makeMove(repository, move, changedSince) };
  });
}
