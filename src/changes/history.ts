// What a run's journal says about its files: who worked when, and between which checkpoints.
import type { Event, Key, OutlineNode } from '../engine/events.ts';
import { reach } from '../engine/graph/topology.ts';
import { enclosingScopes } from '../engine/scope.ts';
import type { Aside, WorkspaceFact } from '../engine/workspace/types.ts';

export type Who = Pick<Key, 'scope' | 'node'>;

/** A checkpoint, or why there is none. */
export interface Mark {
  seq: number;
  id?: string;
  missing?: string;
  workspace?: string;
}

/** One node's work between two checkpoints. */
export interface Span extends Key {
  workspace?: string;
  before: Mark;
  /** Absent while the node is at work. */
  after?: Mark;
  /** Its visit succeeded, or its loop's iteration was completed. */
  finished?: true;
  /** A restore has taken it back. */
  undone?: true;
}

export interface Gate extends Who {
  ticket: string;
  mark: Mark;
  approved?: boolean;
  viaPerson: boolean;
}

export interface Worktree {
  seq: number;
  base: string;
  /** The checkpoint after the last work in it that was finished. */
  finished?: string;
  isOpen: boolean;
  /** The node that it is for, or that started the child that it is for. */
  owner?: Who;
  aside?: Aside;
}

export type Gathered = Extract<WorkspaceFact, { type: 'changes.gathered' }> & { seq: number };

const keyOf = ({ scope, node }: Who): string => JSON.stringify([scope, node]);

export class History {
  /** Every checkpoint of every workspace, in order. */
  readonly marks: Mark[] = [];
  readonly spans: Span[] = [];
  readonly gates: Gate[] = [];
  readonly worktrees = new Map<string, Worktree>();
  /** The latest start of the run's own files, which for a fork is its own. */
  start?: Mark;
  /** While the run has ended: what has been undone since. */
  private wasUndone?: Span[];
  private readonly gathered = new Map<string, Gathered>();
  private readonly ownWorktrees = new Map<string, string>();
  private readonly unfinished = new Map<string, Span[]>();
  private readonly outlines = new Map<string, Map<string, OutlineNode>>();
  private readonly flows = new Set<string>();
  private readonly callers = new Map<string, Who>();
  private readonly mergeStarts = new Map<string, number>();
  private readonly starts = new Map<string, number>();
  private readonly gateMarks = new Map<string, Mark>();

  constructor(events: Iterable<Event>) {
    let seq = 0;
    for (const event of events) this.take(event, ++seq);
  }

  private take(event: Event, seq: number): void {
    if (event.type === 'run.started' && event.shape === 'flow') this.flows.add(event.scope);
    if ('outline' in event) this.outlines.set(event.scope, new Map(event.outline.map((node) => [node.id, node])));
    if (event.type === 'run.ended' && event.scope === '') this.wasUndone = [];
    else if (event.type === 'run.resumed') this.wasUndone = undefined;
    else if (event.type === 'run.forked') for (const span of this.spans) span.after ??= span.before;
    else if (event.type === 'files.restored') this.restored(event.since);
    else if (event.type === 'worktree.opened') {
      const owner = 'node' in event ? event : this.callers.get(event.scope);
      const finished = event.goesOn && this.worktrees.get(event.workspace)?.finished;
      this.worktrees.set(event.workspace, {
        seq,
        base: event.base,

        finished,
        isOpen: true,
        owner,
      });
      if ('node' in event) this.ownWorktrees.set(keyOf(event), event.workspace);
    } else if (event.type === 'worktree.closed') {
      Object.assign(this.worktrees.get(event.workspace) ?? {}, { isOpen: false, aside: event.aside });
    } else if (event.type === 'checkpoint.taken') this.taken(event, seq);
    else if ('node' in event) this.takeOfNode(event, seq);
  }

  /** The work in the run's own tree from `seq` on that has not been undone. */
  standingSince(seq: number): Span[] {
    return this.spans.filter(({ before, workspace, undone }) => before.seq >= seq && !workspace && !undone);
  }

  private restored(since: number): void {
    const spans = this.standingSince(since);
    for (const span of spans) span.undone = true;
    this.wasUndone &&= [...this.wasUndone, ...spans];
  }

  private taken(event: Extract<Event, { type: 'checkpoint.taken' }>, seq: number): void {
    const { id, missing, workspace, when } = event;
    const mark = { seq, id, missing, workspace };
    this.marks.push(mark);
    if (when === 'start') this.start = mark;
    if (!('node' in event)) return;
    const { scope, node, visit, attempt } = event;
    const own = this.unfinished.get(keyOf(event)) ?? [];
    if (when === 'gate') this.gateMarks.set(keyOf(event), mark);
    if (when === 'after') Object.assign(own.at(-1) ?? {}, { after: mark });
    if (when !== 'before') return;
    const span = { scope, node, visit, attempt, workspace, before: mark };
    this.spans.push(span);
    this.unfinished.set(keyOf(event), [...own, span]);
  }

  private takeOfNode(event: Extract<Event, { node: string }>, seq: number): void {
    const key = keyOf(event);
    const { scope, node } = event;
    const mark = this.gateMarks.get(key);
    if (event.type === 'node.started') this.starts.set(key, seq);
    if (event.type === 'child.started') this.callers.set(event.child, { scope, node });
    else if (event.type === 'child.ended' && event.status === 'succeeded') {
      for (const [inner, spans] of this.unfinished) if (spans[0]?.scope.startsWith(event.child)) this.finish(inner);
    } else if (event.type === 'changes.gathered') this.gathered.set(key, { ...event, seq });
    else if (event.type === 'merge.started') this.mergeStarts.set(key, (this.mergeStarts.get(key) ?? 0) + 1);
    else if (event.type === 'node.started') this.gathered.delete(key);
    else if (event.type === 'gate.opened' && mark)
      this.gates.push({ scope, node, ticket: event.ticket, mark, viaPerson: event.viaPerson });
    else if (event.type === 'gate.answered') {
      Object.assign(this.gates.findLast(({ ticket }) => ticket === event.ticket) ?? {}, { approved: event.approved });
    } else if (
      event.type === 'loop.iterated' ||
      (event.type === 'node.ended' && (event.status === 'succeeded' || event.next))
    ) {
      this.finish(key);
      const worktree = this.gathered.get(key)?.keptAside ? undefined : this.worktreeOf(event);
      // What it finished has been merged, so it starts from the run's files next time.
      if (event.type === 'node.ended' && worktree) worktree.finished = undefined;
    }
  }

  private finish(key: string): void {
    for (const span of this.unfinished.get(key) ?? []) {
      span.finished = true;
      const worktree = span.workspace === undefined ? undefined : this.worktrees.get(span.workspace);
      if (worktree && span.after?.id && span.before.seq > worktree.seq) worktree.finished = span.after.id;
    }
    this.unfinished.delete(key);
  }

  /** The work that counts as the run's. A run that was undone still shows what it did. */
  shown(): Span[] {
    const kept = new Set(this.wasUndone);
    return this.spans.filter((span) => span.after && (!span.undone || kept.has(span)));
  }

  gatheredBy(who: Who): Gathered | undefined {
    return this.gathered.get(keyOf(who));
  }

  /** The event at which a node's latest attempt started. */
  startOf(who: Who): number {
    return this.starts.get(keyOf(who)) ?? 0;
  }

  /** How many merges a node has started. */
  mergesOf(who: Who): number {
    return this.mergeStarts.get(keyOf(who)) ?? 0;
  }

  worktreesWith(asides: Aside[]): string[] {
    const results = new Set(asides.map(({ result }) => result));
    return [...this.worktrees].flatMap(([name, { aside }]) => (aside && results.has(aside.result) ? name : []));
  }

  worktreeOf(who: Who): Worktree | undefined {
    return this.worktrees.get(this.ownWorktrees.get(keyOf(who)) ?? '');
  }

  /** Whether a workspace is the worktree of this node, or of something within it. */
  ownsWorktree(who: Who, workspace: string): boolean {
    const owner = this.worktrees.get(workspace)?.owner;
    return owner !== undefined && this.isWithin(owner, who);
  }

  /** The node of `scope` that is `who`, or that started the child in which `who` is. */
  nodeIn(scope: string, who: Who): string | undefined {
    let at: Who | undefined = who;
    while (at && at.scope !== scope) at = this.callers.get(at.scope);
    return at?.node;
  }

  kindOf({ scope, node }: Who): string {
    return this.outlines.get(scope)?.get(node)?.kind ?? '';
  }

  private groupsAround(scope: string, id: string): Set<string> {
    return reach([id], (member) => [this.outlines.get(scope)?.get(member)?.parent ?? []].flat());
  }

  /** Whether `who` is that node, or is inside it as a member or in a child. */
  isWithin(who: Who, { scope, node }: Who): boolean {
    const id = this.nodeIn(scope, who);
    return id !== undefined && this.groupsAround(scope, id).has(node);
  }

  /** Whether `who` can run only after `gate`. In a flow, all that comes later does. */
  isBelow(who: Who, gate: Who): boolean {
    const scope = enclosingScopes(who.scope).find((level) => gate.scope.startsWith(level)) ?? '';
    const [lower, upper] = [this.nodeIn(scope, who), this.nodeIn(scope, gate)];
    if (lower === undefined || upper === undefined) return false;
    // Two children that one visit of a node started run side by side.
    if (lower === upper) return who.scope === scope || visitOf(who.scope, scope) !== visitOf(gate.scope, scope);
    if (this.flows.has(scope)) return true;
    const outline = this.outlines.get(scope);
    const above = reach([lower], (id) => [...(outline?.get(id)?.dependsOn ?? []), outline?.get(id)?.parent ?? id]);
    const repeats = (id: string): boolean => outline?.get(id)?.kind === 'loop_group';
    const around = this.groupsAround(scope, lower);
    return [...this.groupsAround(scope, upper)].some(
      (id) => above.has(id) && (id === upper || !around.has(id) || repeats(id)),
    );
  }
}

function visitOf(child: string, scope: string): string | undefined {
  return /@([\d.]+)\//.exec(child.slice(scope.length))?.[1];
}
