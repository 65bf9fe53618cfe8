// What a run, a node or a gate shows as its changes.
import { existsSync } from 'node:fs';
import { type Change, combine, editsBetween, entriesIn } from '../checkpoints/diff.ts';
import { sameContent } from '../checkpoints/disk.ts';
import { withoutOthers } from '../checkpoints/merge.ts';
import type { Repository } from '../checkpoints/repository.ts';
import { addressOf } from '../engine/scope.ts';
import type { Aside } from '../engine/workspace/types.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Gate, History, Span, Who } from './history.ts';
import type { RunFiles } from './run-files.ts';
import { idOf, overlapping, overlapsAmong, readStretch, stretchesOf } from './stretches.ts';

export interface View {
  changes: Change[];
  /** For a fan-out whose changes are kept aside: each item's, in place of `changes`. */
  items?: Change[][];
  /** The nodes that worked in the same tree at the same time, whose changes cannot be told apart. */
  overlaps: string[];
  /** For a run with a worktree, the checkpoint that the changes lead to. */
  at?: string;
}

const addresses = (spans: Who[]): string[] => [...new Set(spans.map(({ scope, node }) => addressOf(scope, node)))];

export async function edits(repository: Repository, from: string, to: string): Promise<Change[]> {
  if (from === to) return [];
  const { before, after } = await readStretch(repository, from, to);
  return editsBetween(repository, before, after);
}

async function editsOfEach(repository: Repository, spans: Span[]): Promise<Change[][]> {
  const lists: Change[][] = [];
  for (const { before, after } of await stretchesOf(repository, spans))
    lists.push(await editsBetween(repository, before, after));
  return lists;
}

export function requireCheckpoints(files: RunFiles, history: History): void {
  if (history.marks.length > 0 || history.worktrees.size > 0) return;
  const why = 'A run takes them if it has an agent or a worktree, or if its file says "checkpoints: true".';
  throw new Refusal('usage', `The run ${files.run.id} has no checkpoints of its files. ${why}`);
}

/** A node's worktree has been the node's alone, and so has the run's. In place, only the nodes' own spans count. */
export class Views {
  private readonly files: RunFiles;
  private readonly history: History;
  private readonly repository: Repository;

  constructor(files: RunFiles, history: History, repository: Repository) {
    requireCheckpoints(files, history);
    this.files = files;
    this.history = history;
    this.repository = repository;
  }

  private ownSpans(until = Number.POSITIVE_INFINITY): Span[] {
    return this.history.shown().filter(({ workspace, before }) => workspace === undefined && before.seq < until);
  }

  /** A worktree run's changes up to a checkpoint. Those of a fork begin with what it took over. */
  private async ofWorktree(to: string): Promise<Change[]> {
    const { start = this.history.marks[0] } = this.history;
    if (!start) return [];
    const inherited = await editsOfEach(this.repository, this.ownSpans(start.seq));
    return combine([...inherited, await edits(this.repository, idOf(start), to)]).changes;
  }

  /** With `live`, a worktree is read as it is now, so that what a person did there counts. */
  async ofRun(live: boolean): Promise<View> {
    const { files, history, repository } = this;
    const spans = this.ownSpans();
    const overlaps = addresses(overlapsAmong(spans));
    if (!files.run.setup.worktree)
      return { changes: await withoutOthers(repository, await editsOfEach(repository, spans)), overlaps };
    const last = history.marks.findLast(({ workspace }) => workspace === undefined);
    const isThere = live && existsSync(files.site().root);
    const to = isThere ? (await files.workspace().checkpoint()).id : last && idOf(last);
    return { changes: to ? await this.ofWorktree(to) : [], overlaps, at: to };
  }

  async ofNode(who: Who): Promise<View> {
    const { history, repository } = this;
    const ofAside = (aside?: Aside | null): Promise<Change[]> | Change[] =>
      aside ? edits(repository, aside.base, aside.result) : [];
    const gathered = history.gatheredBy(who);
    const within = history.shown().filter((span) => history.isWithin(span, who));
    // What was done in worktrees inside it counts once it has been merged, which is a span of its own.
    const spans = within.filter(({ workspace }) => workspace === undefined || !history.ownsWorktree(who, workspace));
    const isMerged = gathered && spans.some(({ before }) => before.seq > gathered.seq);
    if (gathered && !isMerged) {
      const items: Change[][] = [];
      for (const aside of gathered.asides) items.push(await ofAside(aside));
      return gathered.list && (gathered.keptAside || items.flat().length > 0)
        ? { changes: [], items, overlaps: [] }
        : { changes: items[0] ?? [], overlaps: [] };
    }
    // An attempt that failed in its own worktree changed nothing else, and is worth seeing.
    const failed = gathered ? undefined : history.worktreeOf(who)?.aside;
    if (failed) return { changes: await ofAside(failed), overlaps: [] };
    const changes = await withoutOthers(repository, await editsOfEach(repository, spans));
    return { changes, overlaps: gathered ? [] : addresses(overlapping(spans, history.spans)) };
  }

  /** One child of a fan-out, by its place in the list. */
  async ofItem(who: Who, item: number): Promise<View> {
    const { history, repository } = this;
    const aside = history.gatheredBy(who)?.asides[item];
    if (aside) return { changes: await edits(repository, aside.base, aside.result), overlaps: [] };
    const child = `${addressOf(who.scope, who.node)}[${item}]/`;
    const spans = history.shown().filter(({ scope }) => addressOf(scope, '').startsWith(child));
    const own = spans.filter(({ workspace }) => workspace === spans[0]?.workspace);
    const changes = await withoutOthers(repository, await editsOfEach(repository, own));
    return { changes, overlaps: addresses(overlapping(own, history.spans)) };
  }

  /** The run's files as they were when the gate opened, whoever had changed them. */
  async atGate({ mark }: Pick<Gate, 'mark'>): Promise<View> {
    const { files, history, repository } = this;
    const spans = history.spans.filter(
      (span) => span.workspace === mark.workspace && span.before.seq < mark.seq && !span.undone,
    );
    const bounded = spans.map((span) => (span.after && span.after.seq < mark.seq ? span : { ...span, after: mark }));
    const overlaps = addresses(overlapsAmong(bounded));
    const worktree = mark.workspace === undefined ? undefined : history.worktrees.get(mark.workspace);
    if (worktree) return { changes: await edits(repository, worktree.base, idOf(mark)), overlaps };
    if (files.run.setup.worktree) return { changes: await this.ofWorktree(idOf(mark)), overlaps };
    const lists = await editsOfEach(repository, bounded);
    const first = new Map<string, Change>();
    for (const change of lists.flat()) if (!first.has(change.path)) first.set(change.path, change);
    const changes = await withCurrent(repository, [...first.values()], idOf(mark));
    return { changes: changes.filter(({ from, to }) => !sameContent(from, to)), overlaps };
  }

  /** How the files at a gate differ from those at its last opening, if it has had one. */
  async sinceLastAsked(gate: Gate): Promise<Change[] | undefined> {
    const { scope, node, mark } = gate;
    const earlier = this.history.gates.findLast(
      (other) => other.mark.seq < mark.seq && addressOf(other.scope, other.node) === addressOf(scope, node),
    );
    if (!earlier) return undefined;
    const changes = await edits(this.repository, idOf(earlier.mark), idOf(mark));
    const counts = await this.counting(mark.workspace);
    return changes.filter(({ path }) => counts(path));
  }

  /** In place, only the files that the run has changed concern its approvals, so that the user can go on working. */
  async counting(workspace: string | undefined): Promise<(path: string) => boolean> {
    if (workspace !== undefined || this.files.run.setup.worktree) return () => true;
    const spans = this.history.spans.filter((span) => span.workspace === undefined && span.before.id && span.after?.id);
    const paths = new Set((await editsOfEach(this.repository, spans)).flat().map(({ path }) => path));
    return (path) => paths.has(path);
  }
}

async function withCurrent(repository: Repository, changes: Change[], checkpoint: string): Promise<Change[]> {
  if (changes.length === 0) return changes;
  const entries = await entriesIn(repository, { files: checkpoint });
  return changes.map(({ path, from }) => ({ path, from, to: entries.get(path) }));
}
