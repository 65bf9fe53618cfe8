// Merges the work of nodes' worktrees into a workspace, in a way that can be taken back until the journal has it.

import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { editsBetween, reversed } from '../checkpoints/diff.ts';
import { type Contribution, planMerge } from '../checkpoints/merge.ts';
import { Conflict, makeMove, moveLeniently } from '../checkpoints/move.ts';
import type { Key } from '../engine/events.ts';
import type { WorkspaceAction, WorkspaceOutcome } from '../engine/workspace/types.ts';
import { digestOf, writeWhole } from '../workspace/files.ts';
import type { History } from './history.ts';
import type { RunFiles } from './run-files.ts';
import { readStretch } from './stretches.ts';

type Done = Omit<WorkspaceOutcome, 'type'>;

/** The file that holds the changes of a node's latest merge. */
function recordOf(files: RunFiles, history: History, { scope, node }: Key): string {
  const count = history.mergesOf({ scope, node });
  return join(files.run.folder, 'merges', `${digestOf(JSON.stringify([scope, node])).slice(0, 16)}-${count}.json`);
}

export function merge(
  files: RunFiles,
  workspace: string | undefined,
  key: Key,
  action: WorkspaceAction & { kind: 'merge' },
): Promise<Done> {
  return files.workspace(workspace).use(async (recorder) => {
    const { repository } = recorder;
    await files.run.exchange?.fetch(repository);
    const saying = (label: string) => (names: string) =>
      `The changes of ${label} conflict with other changes to ${names}, so none were applied. ${action.advice}`;
    const contributions: Contribution[] = [];
    for (const { base, result, label } of action.asides) {
      const { before, after } = await readStretch(repository, base, result);
      contributions.push({
        base: before.files,
        changes: await editsBetween(repository, before, after),
        say: saying(label),
      });
    }
    const now = await recorder.take();
    const changes = await planMerge(repository, now, contributions);
    const history = files.history();
    const record = recordOf(files, history, key);
    writeWhole(record, JSON.stringify(changes));
    const sources = history.worktreesWith(action.asides).map((name) => files.site(name).root);
    const notices = await makeMove(
      repository,
      { files: changes, sources },
      saying(action.asides[0]?.label ?? 'it'),
    ).catch((error: unknown) => {
      if (error instanceof Conflict) rmSync(record);
      throw error;
    });
    return { before: now.id, checkpoint: (await recorder.take(false)).id, notices: [...now.notices, ...notices] };
  });
}

export function unmerge(files: RunFiles, workspace: string | undefined, key: Key): Promise<Done> {
  return files.workspace(workspace).use(async ({ repository }) => {
    const record = recordOf(files, files.history(), key);
    if (!existsSync(record)) return {};
    const notices = await moveLeniently(repository, { files: reversed(JSON.parse(readFileSync(record, 'utf8'))) });
    rmSync(record);
    return { notices };
  });
}
