// Which of a graph's nodes run again, for the gate proof and the plan.
import type { ApprovalNode, Graph, GraphNode } from './model.ts';
import { postOrder } from './walk.ts';

export interface Rework {
  approval: ApprovalNode;
  /** The node that `rerun` names, the approval, and those between. The members of a group go with it. */
  repeated: Set<string>;
  first: string;
  /** Whether a node starts only once the approval has ended, with all rework behind it. */
  precedes(id: string): boolean;
}

function lookUp(graph: Graph): (id: string) => GraphNode | undefined {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  return (id: string): GraphNode | undefined => nodes.get(id);
}

/** The nodes that `converge` repeats: the one that it names, and its ancestors. A group stands for its members. */
export function convergingOf(graph: Graph): Set<string> {
  if (!graph.converge) return new Set();
  const nodeOf = lookUp(graph);
  return new Set(postOrder([graph.converge.check], (id) => nodeOf(id)?.dependsOn ?? []));
}

export function reworksOf(graph: Graph): Rework[] {
  const nodeOf = lookUp(graph);
  /** A member of a group also waits for all that its group does. */
  function before(id: string | undefined): string[] {
    const node = id === undefined ? undefined : nodeOf(id);
    return node ? [...node.dependsOn, ...before(node.parent)] : [];
  }
  const ids = graph.nodes.map((node) => node.id);
  const rank = new Map(postOrder(ids, before).map((id, index) => [id, index]));
  /** A node and its ancestors, no further up than `top` can be. */
  function upTo(top: string, id: string): string[] {
    const isLater = (other: string): boolean => (rank.get(other) ?? 0) >= (rank.get(top) ?? 0);
    return postOrder([id], (each) => before(each).filter(isLater));
  }
  return graph.nodes.flatMap((approval) => {
    if (approval.kind !== 'approval' || !approval.onReject || !('rerun' in approval.onReject)) return [];
    const first = approval.onReject.rerun;
    const repeated = new Set([first]);
    for (const id of upTo(first, approval.id)) {
      if (before(id).some((dependency) => repeated.has(dependency))) repeated.add(id);
    }
    const precedes = (id: string): boolean => upTo(approval.id, id).includes(approval.id);
    return [{ approval, repeated, first, precedes }];
  });
}
