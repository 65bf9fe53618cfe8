// A workflow graph, restated for the gate proof. Each node becomes a vertex that ends in one outcome (outcomes.ts), and
// an edge passes that outcome on. For example, `deploy` with `depends_on: [ask, test]` has an edge from each of the two.
// A vertex sees only which outcomes arrived, joined into one number that is called what it "read". That number alone
// decides how the vertex can end. Groups, rescued failures and rework get extra vertices here, so that the search
// (search.ts) needs no rule about any of them.
import type { Graph, GraphNode, GroupNode } from '../model.ts';
import { convergingOf, reworksOf } from '../repeats.ts';
import { postOrder, reversed } from '../walk.ts';
import { ANY, BLOCKED, CUT, FAILED, isGate, OUTCOMES, outcomesOf, SKIPPED, SUCCEEDED, skipFor } from './outcomes.ts';
import type { ChildIsOpen } from './prover.ts';

/** Passes on the outcome of `from` if it is among `keep`. A `shift` moves it to other bits, apart from the dependencies'. */
export interface Edge {
  from: Vertex;
  keep: number;
  shift: number;
}

export interface Vertex {
  /**
   * `node`: a node's outcome, or whether a group starts. `end`: how a group ends. `rework`: it succeeds if its approval
   * is ever rejected. `inner`: a step of the calculation, which examples do not mention.
   */
  role: 'node' | 'end' | 'rework' | 'inner';
  node?: GraphNode;
  edges: Edge[];
  /** The outcomes that it can have after reading this. None means that only an approval lets the run go on. */
  outcomes(read: number): number;
  /** All that it might read. This ignores that two edges can share an ancestor, so some may be impossible. */
  reads: number[];
  /** The outcomes that `reads` allow. */
  possible: number;
  /** The vertex or one of its ancestors is a gate or a cancel. Without one, there is nothing to search for. */
  guarded: boolean;
}

export interface OutcomeGraph {
  starts: Map<string, Vertex>;
  /** Stands for the whole run. Only failures reach it, so it reads 0 when the run succeeds. */
  run: Vertex;
}

// What a vertex reads has three parts of five bits each. The lowest holds the outcomes of the node's dependencies.
/** The outcome of what else the node waits for: its group's start, or the node that `converge` repeats until. */
const HOLDER = 5;
/** Whether an approval whose rework repeats the node has been rejected. */
const REJECTED = 10;
const UNSUCCESSFUL = ANY & ~SUCCEEDED;

export const passedAlong = (edge: Edge, outcome: number): number => (outcome & edge.keep) << edge.shift;

/** How a node is skipped after reading this, or 0 if nothing stops it before its `when`. */
export function skipOf(node: GraphNode, read: number): number {
  const holder = (read >> HOLDER) & ANY;
  const held = holder && !(read & CUT) && (node.parent !== undefined || node.triggerRule !== 'all_done');
  if (held) return holder & (FAILED | BLOCKED) ? BLOCKED : SKIPPED;
  return skipFor(node.triggerRule, read & ANY);
}

export function outcomeGraphOf(graph: Graph, childIsOpen: ChildIsOpen): OutcomeGraph {
  const starts = new Map<string, Vertex>();
  const ends = new Map<string, Vertex>();
  for (const node of graph.nodes) {
    const own = outcomesOf(node, childIsOpen);
    // After a rejection an approval is never skipped: it asks again, or fails.
    const start = vertex('node', node, [], (read) =>
      read >> REJECTED ? (skipOf(node, read) ? FAILED : own & FAILED) : skipOf(node, read) || own,
    );
    const end = 'members' in node ? vertex('end', node, [], groupOutcomes(node, childIsOpen)) : start;
    end.guarded = node.kind === 'cancel' || isGate(node, childIsOpen);
    starts.set(node.id, start);
    ends.set(node.id, end);
  }

  // Under `on_exhaust: approval`, the run passes this node only if it succeeds or a person approves.
  const check = graph.converge && ends.get(graph.converge.check);
  const converging = convergingOf(graph);
  if (check && graph.converge?.onExhaust === 'approval') {
    const { outcomes } = check;
    check.outcomes = (read: number): number => outcomes(read) & SUCCEEDED;
    check.guarded = true;
  }

  const reworks = reworksOf(graph).map((rework) => ({
    ...rework,
    rejected: vertex('rework', rework.approval, [], () => SKIPPED | SUCCEEDED),
  }));
  const reworksOver = reversed(reworks, ({ repeated }) => repeated);
  /**
   * The outcome of `id` as `reader` sees it. After a rejection, `rerun` runs `id` again, and it may end differently.
   * A reader that does not wait for the approval may have started on an earlier outcome, so any of them counts.
   */
  function seenBy(reader: GraphNode, id: string): Vertex | undefined {
    const latest = ends.get(id);
    const others = reworksOver(id).filter((rework) => !rework.repeated.has(reader.id) && !rework.precedes(reader.id));
    if (!latest || others.length === 0) return latest;
    // The ancestors of the node that `rerun` names do not run again. If they let it run once, it is never skipped.
    const varying = reworksOver(id).every(({ first }) => first === id) ? SUCCEEDED | FAILED : ANY;
    const edges = [...edge(latest, ANY), ...others.flatMap(({ rejected }) => edge(rejected, SUCCEEDED, REJECTED))];
    const outcomes = (read: number): number =>
      read >> REJECTED && read & varying ? latest.possible & varying : read & ANY;
    return vertex('inner', undefined, edges, outcomes);
  }

  const dependants = reversed(graph.nodes, (node) => node.dependsOn);
  /** Edges that pass on FAILED if the node failed and no dependant rescued it. */
  function failureOf(id: string): Edge[] {
    const rescuers = dependants(id).filter(({ triggerRule, rescuedBy = graph.rescuedBy }) =>
      rescuedBy.includes(triggerRule),
    );
    const edges = [...edge(ends.get(id), FAILED), ...rescuers.flatMap((each) => edge(ends.get(each.id), SUCCEEDED))];
    if (rescuers.length === 0) return edges;
    const verdict = vertex('inner', undefined, edges, (read) => (read === FAILED ? FAILED : SUCCEEDED));
    return edge(verdict, FAILED);
  }

  for (const node of graph.nodes) {
    const start = starts.get(node.id);
    const end = ends.get(node.id);
    if (!start || !end) continue;
    const holder = node.parent === undefined ? (converging.has(node.id) ? undefined : check) : starts.get(node.parent);
    start.edges = edge(holder, UNSUCCESSFUL, HOLDER).concat(
      node.dependsOn.flatMap((id) => edge(seenBy(node, id), ANY)),
    );
    if ('members' in node) end.edges = edge(start, UNSUCCESSFUL, HOLDER).concat(node.members.flatMap(failureOf));
    if (node.kind === 'include') end.edges.push(...node.members.flatMap((id) => edge(ends.get(id), CUT)));
  }

  for (const { approval, rejected } of reworks)
    starts.get(approval.id)?.edges.push(...edge(rejected, SUCCEEDED, REJECTED));

  const failures = graph.nodes.flatMap((node) => (node.parent === undefined ? failureOf(node.id) : []));
  const run = vertex('inner', undefined, edge(check, UNSUCCESSFUL).concat(failures), () => SUCCEEDED);
  for (const each of above(run)) estimate(each);
  return { starts, run };
}

/** The vertex and all its ancestors, each after the vertices that it reads. */
export function above(goal: Vertex): Vertex[] {
  return postOrder([goal], ({ edges }) => edges.map(({ from }) => from));
}

function vertex(
  role: Vertex['role'],
  node: GraphNode | undefined,
  edges: Edge[],
  outcomes: Vertex['outcomes'],
): Vertex {
  return { role, node, edges, outcomes, reads: [], possible: 0, guarded: false };
}

function edge(from: Vertex | undefined, keep: number, shift = 0): Edge[] {
  return from ? [{ from, keep, shift }] : [];
}

function groupOutcomes(group: GroupNode, childIsOpen: ChildIsOpen): Vertex['outcomes'] {
  const own = (isGate(group, childIsOpen) ? 0 : SUCCEEDED) | (group.until || group.outputSchema ? FAILED : 0);
  // A group that did not start ends as its start did. Otherwise a member's failure comes first, and then its cancel.
  return (read: number): number => read >> HOLDER || read & FAILED || read || own;
}

/** Fills in `reads`, `possible` and `guarded` from those of the vertices that it reads. */
function estimate(target: Vertex): void {
  let reads = [0];
  for (const each of target.edges) {
    const next = new Set<number>();
    for (const outcome of OUTCOMES) {
      if (each.from.possible & outcome) for (const read of reads) next.add(read | passedAlong(each, outcome));
    }
    reads = [...next];
    target.guarded ||= each.from.guarded;
  }
  target.reads = reads;
  target.possible = reads.reduce((all, read) => all | target.outcomes(read), 0);
}
