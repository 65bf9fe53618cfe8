// After a kill, the checkpoint that ends a node's work is taken by whoever next looks at the run, perhaps days later.
import { join } from 'node:path';
import { readCheckpoint } from '../checkpoints/checkpoint.ts';
import { changesBetween, reversed, treeWith } from '../checkpoints/diff.ts';
import { Disk } from '../checkpoints/disk.ts';
import type { Recorder, Taken } from '../checkpoints/recorder.ts';
import { shown } from '../checkpoints/repository.ts';
import { statOf } from '../workspace/files.ts';

/** A checkpoint of what the node left: a file that was written, or a commit that was made, after `died` is the user's. */
export async function takeAsOf(recorder: Recorder, since: string, died: number | undefined): Promise<Taken> {
  const { repository } = recorder;
  const now = await recorder.take();
  if (died === undefined) return now;
  const before = await readCheckpoint(repository, since);
  const disk = new Disk(repository);
  const late = (await changesBetween(repository, before, now)).filter(
    ({ path }) => (disk.stat(path)?.ctimeMs ?? 0) > died,
  );
  const hasMovedSince = (statOf(join(repository.gitDir, 'logs', 'HEAD'))?.mtimeMs ?? 0) > died;
  if (late.length === 0 && !hasMovedSince) return now;

  const paths = new Set(late.map(({ path }) => path));
  const staged = await changesBetween(repository, { files: now.staged }, { files: before.staged });
  const modes = [
    ...Object.entries(now.modes).filter(([path]) => !paths.has(path)),
    ...Object.entries(before.modes).filter(([path]) => paths.has(path)),
  ];
  const { head, branch } = hasMovedSince ? before : now;
  const left = await recorder.write({
    ...now,
    files: await treeWith(repository, reversed(late), now.files),
    staged: await treeWith(
      repository,
      staged.filter(({ path }) => hasMovedSince || paths.has(path)),
      now.staged,
    ),
    modes: Object.fromEntries(modes),
    head,
    branch,
  });
  const names = [...paths].slice(0, 20).map(shown).join(', ');
  const told =
    late.length > 0
      ? [`These were changed after the run was interrupted, so they do not count as its changes: ${names}.`]
      : [];
  return { ...left, notices: [...now.notices, ...told] };
}
