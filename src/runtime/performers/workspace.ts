// Performs what the engine asks about a run's files.

import { existsSync } from 'node:fs';
import { gateEdits } from '../../changes/gate-edits.ts';
import type { Mark } from '../../changes/history.ts';
import { takeAsOf } from '../../changes/lost-work.ts';
import { merge, unmerge } from '../../changes/merging.ts';
import { close, open, revive } from '../../changes/own-worktree.ts';
import { resetTo, restoreSince } from '../../changes/restore.ts';
import { RunFiles } from '../../changes/run-files.ts';
import { touchedBy } from '../../changes/touched.ts';
import { Views } from '../../changes/views.ts';
import { type Change, diffOf } from '../../checkpoints/diff.ts';
import type { Repository } from '../../checkpoints/repository.ts';
import type { WorkspaceAction, WorkspaceOutcome } from '../../engine/workspace/types.ts';
import { expectDeath, timeOfDeath } from '../../process/death.ts';
import type { Job, RunContext } from '../context.ts';

type Lend = (use: (repository: Repository) => Promise<Buffer>) => Promise<Buffer>;
type Done = Omit<WorkspaceOutcome, 'type'>;

const known = new WeakMap<RunContext, RunFiles>();

function filesOf({ whole: run }: RunContext): RunFiles {
  const { id, setup, values, events, exchange } = run;
  const files = known.get(run) ?? new RunFiles(run.place, { id, setup, folder: values.folder, events, exchange });
  known.set(run, files);
  return files;
}

/** Makes a node's worktree again if it has gone with a worker. */
export async function reach(run: RunContext): Promise<void> {
  const files = filesOf(run);
  if (run.workspace !== undefined && !existsSync(files.site(run.workspace).root)) await revive(files, run.workspace);
}

const lastSearched = new WeakMap<RunContext, string>();

/** A credential that a node puts in a file is stored in a checkpoint, where a reader who lacks it must find it too. */
async function noteCredentials({ whole: run }: RunContext, id: string | undefined, lend: Lend): Promise<void> {
  if (!id || run.runSecrets.isEmpty) return;
  const marks = (): Mark[] => filesOf(run).history().marks;
  const last = lastSearched.get(run) ?? marks().findLast((mark) => mark.id)?.id ?? id;
  const difference = ['-c', 'core.quotePath=false', 'diff-tree', '-r', '--patch', last, id];
  // Another worker's checkpoint may be missing here. The new one has been taken all the same.
  const patch = last !== id && (await lend((repository) => repository.bytes(difference)).catch(() => undefined));
  if (patch) run.runSecrets.noteBytes(patch);
  lastSearched.set(run, id);
}

async function checkpoint(
  { run }: Job,
  { afterRest, lostSince }: WorkspaceAction & { kind: 'checkpoint' },
): Promise<Done> {
  const workspace = filesOf(run).workspace(run.workspace);
  // Only in the user's own checkout can a change that is made after the death be somebody else's.
  const isShared = !workspace.site.owner && !run.exchange;
  const { id, notices } =
    lostSince && isShared
      ? await workspace.use((recorder) => takeAsOf(recorder, lostSince, timeOfDeath(run.values.folder)))
      : await workspace.checkpoint(afterRest === true);
  if (isShared && !lostSince) expectDeath(run.values.folder);
  await noteCredentials(run, id, (use) => workspace.use(({ repository }) => use(repository)));
  return { checkpoint: id, notices };
}

async function patch({ run, key, hider }: Job, node: string): Promise<Done> {
  const files = filesOf(run);
  return files.read(async (repository) => {
    const { changes, items, overlaps } = await new Views(files, files.history(), repository).ofNode({
      scope: key.scope,
      node,
    });
    const textOf = async (list: Change[]): Promise<string> => (await diffOf(repository, list)).patch.toString();
    const texts: string[] = [];
    for (const list of items ?? [changes]) texts.push(await textOf(list));
    // Git passes over text that stands before a patch.
    const caution =
      overlaps.length > 0 && texts[0]
        ? `This may include changes of ${overlaps.join(', ')}, which ran at the same time.\n\n`
        : '';
    const text = items ? JSON.stringify(texts) : caution + texts[0];
    run.runSecrets.note(text);
    return { value: run.values.write(hider?.hide(text) ?? text) };
  });
}

async function secretWarning({ run, hider }: Job, id: string): Promise<string | undefined> {
  const files = filesOf(run);
  const mark = { seq: Number.POSITIVE_INFINITY, id, workspace: run.workspace ?? run.exchange?.apart };
  const holders = await files.read(async (repository) => {
    const { changes } = await new Views(files, files.history(), repository).atGate({ mark });
    const { files: changed, patch } = await diffOf(repository, changes);
    const parts = patch.toString().split(/^(?=diff --git )/m);
    const holding = parts.filter((part) => hider && hider.hide(part) !== part);
    return holding.map(
      (part) => changed.find(({ path }) => part.split('\n', 1)[0]?.endsWith(` b/${path}`))?.path ?? 'a file',
    );
  });
  if (holders.length === 0) return undefined;
  return `Warning: the changes hold a secret, in ${hider?.hide(holders.slice(0, 10).join(', '))}. The diff masks it, and the files do not.`;
}

async function byKind(job: Job, action: WorkspaceAction): Promise<Done> {
  const { run, key } = job;
  switch (action.kind) {
    case 'checkpoint':
      return checkpoint(job, action);
    case 'open':
      return open(filesOf(run), action);
    case 'close': {
      const closed = await close(filesOf(run), action);
      await noteCredentials(run, closed.checkpoint, (use) => filesOf(run).read(use));
      return closed;
    }
    case 'merge':
      return merge(filesOf(run), run.workspace, key, action);
    case 'unmerge':
      return unmerge(filesOf(run), run.workspace, key);
    case 'restore': {
      const files = filesOf(run);
      const { saved, notices } = await (action.to
        ? resetTo(files, action.to)
        : restoreSince(files, files.history(), action.since));
      return { before: saved, notices };
    }
    case 'patch':
      return patch(job, action.node);
    case 'secrets':
      return { warning: await secretWarning(job, action.checkpoint) };
    case 'touched':
      return { touched: await touchedBy(filesOf(run), key, run.workspace ?? run.exchange?.apart) };
    case 'edits':
      return { edits: await gateEdits(filesOf(run), key) };
  }
}

export async function performWorkspace(job: Job, action: WorkspaceAction): Promise<WorkspaceOutcome> {
  const { workspace, exchange } = job.run;
  return { type: 'workspace', ...(await byKind(job, action)), workspace: workspace ?? exchange?.apart };
}
