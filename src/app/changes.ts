// Reading what a run did to the files, and bringing it into the user's checkout.
import { bringHome } from '../changes/bring-home.ts';
import { fetchBundles } from '../changes/bundles.ts';
import { RunFiles } from '../changes/run-files.ts';
import { digestOfChanges } from '../changes/seen.ts';
import { edits, type View, Views } from '../changes/views.ts';
import { type Change, diffOf } from '../checkpoints/diff.ts';
import type { Repository } from '../checkpoints/repository.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Applied, Changes, ChangesQuery, Patch, SeenChanges } from '../record/changes.ts';
import type { StoredRun } from '../store/store.ts';
import type { Runs } from './api.ts';
import { type Core, placeOf } from './core.ts';
import { findNode } from './find-node.ts';
import { Display } from './show-value.ts';

/** A run on a cluster has its checkpoints in the shared directory, and is read in whichever clone the reader has. */
export function filesOf(core: Core, run: StoredRun): RunFiles {
  const { store, backend } = core;
  const folder = store.folder(run.id);
  const facts = { id: run.id, setup: run.setup, folder, events: () => store.journal(run).events() };
  if (backend.isLocal) return new RunFiles(placeOf(core, run), facts);
  const fetch = (repository: Repository): Promise<void> => fetchBundles(repository, folder);
  return new RunFiles(core.place, { ...facts, exchange: { worktrees: folder, fetch } });
}

function presenter(
  core: Core,
  run: StoredRun,
  repository: Repository,
  encoding: ChangesQuery['encoding'],
): (...lists: Change[][]) => Promise<Patch> {
  const show = new Display(core, run);
  return async (...lists) => {
    const diffs = [];
    for (const changes of lists) diffs.push(await diffOf(repository, changes));
    const files = show.mask(diffs.flatMap((diff) => diff.files));
    if (encoding === 'none') return { files, patch: '' };
    const bytes = Buffer.concat(diffs.map(({ patch }) => patch));
    const patch = show.mask(bytes.toString());
    if (encoding !== 'base64') return { files, patch };
    return { files, patch: (patch === bytes.toString() ? bytes : Buffer.from(patch)).toString('base64') };
  };
}

async function viewOfNode(runs: Runs, run: StoredRun, views: Views, written: string): Promise<View> {
  const [, name = written, item] = /^(.+)\[(\d+)\]\/?$/s.exec(written) ?? [];
  const who = await findNode(runs, run.id, name);
  return item === undefined ? views.ofNode(who) : views.ofItem(who, Number(item));
}

export async function changesAtGate(
  core: Core,
  run: StoredRun,
  ticket: string,
  encoding?: ChangesQuery['encoding'],
): Promise<Changes> {
  const files = filesOf(core, run);
  return files.read(async (repository) => {
    const history = files.history();
    const views = new Views(files, history, repository);
    const gate = history.gates.findLast((opened) => opened.ticket === ticket);
    if (!gate)
      throw new Refusal('not-found', `No gate of the run ${run.id} has a checkpoint under the ticket "${ticket}".`);
    const present = presenter(core, run, repository, encoding);
    const since = await views.sinceLastAsked(gate);
    const { changes, overlaps } = await views.atGate(gate);
    return {
      ...(await present(changes)),
      ...(overlaps.length > 0 && { overlaps }),
      ...(since && { sinceLastAsked: await present(since) }),
    };
  });
}

export function changesOf(core: Core, runs: Runs, run: StoredRun, query: ChangesQuery = {}): Promise<Changes> {
  const { node, scope = '', ticket, encoding } = query;
  if (ticket !== undefined) return changesAtGate(core, run, ticket, encoding);
  const files = filesOf(core, run);
  return files.read(async (repository) => {
    const views = new Views(files, files.history(), repository);
    const present = presenter(core, run, repository, encoding);
    const { changes, items, overlaps } = node
      ? await viewOfNode(runs, run, views, scope + node)
      : await views.ofRun(true);
    const each: Patch[] = [];
    for (const item of items ?? []) each.push(await present(item));
    return {
      ...(await present(...(items ?? [changes]))),
      ...(overlaps.length > 0 && { overlaps }),
      ...(items && { items: each }),
      ...(query.digest && !node && { digest: digestOfChanges(changes) }),
    };
  });
}

/** The patch from the files that one run left to those of another. Null unless both have checkpoints in one repository. */
export async function compareFiles(core: Core, first: StoredRun, second: StoredRun): Promise<Patch | null> {
  const lastOf = (run: StoredRun): string | undefined =>
    filesOf(core, run)
      .history()
      .marks.findLast(({ workspace, id }) => id && workspace === undefined)?.id;
  try {
    const [a, b] = [lastOf(first), lastOf(second)];
    if (!a || !b) return null;
    await filesOf(core, first).read(async () => {});
    return await filesOf(core, second).read(async (repository) => {
      const present = presenter(core, second, repository, 'utf8');
      return new Display(core, first).mask(await present(await edits(repository, a, b)));
    });
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

export async function applyRun(core: Core, run: StoredRun, { digest }: SeenChanges = {}): Promise<Applied> {
  const files = filesOf(core, run);
  if (core.backend.isLocal && !run.setup.worktree) {
    throw new Refusal('usage', `The run ${run.id} worked in your checkout, so its changes are there already.`);
  }
  if (run.status === 'running') {
    throw new Refusal('conflict', `The run ${run.id} is still at work. Wait until it has ended or paused.`);
  }
  const { files: changed, notices } = await bringHome(files, digest);
  return new Display(core, run).mask({ files: changed, notices });
}
