import type { JsonObject } from '../../expression/types.ts';
import type { Graph, GraphNode } from '../model.ts';
import { NODE_TRAITS } from '../traits.ts';

/** What references need to know of a node. It is known before any text is compiled, and a compiled node has it too. */
export interface Outline {
  id: string;
  localId: string;
  kind: GraphNode['kind'];
  parent?: string;
  /** Only ever nodes with the same parent. */
  dependsOn: string[];
  outputSchema?: JsonObject;
  returns?: string;
}

/** Looking through more dependencies than this is slower than the table of ancestors. */
const FEW = 16;

export function variableName(id: string): string {
  return id.replace(/[^A-Za-z0-9]/g, '_');
}

export function isAgent({ kind }: Outline): boolean {
  return NODE_TRAITS[kind].performer === 'agent';
}

/** Each node after its dependencies. Nodes in a cycle, or below one, are left out. */
function sorted<Node extends Outline>(nodes: readonly Node[]): Node[] {
  const waiting = new Map<string, { node: Node; unmet: number }[]>(nodes.map(({ id }) => [id, []]));
  for (const node of nodes) {
    const waiter = { node, unmet: node.dependsOn.length };
    for (const id of node.dependsOn) waiting.get(id)?.push(waiter);
  }
  const order = nodes.filter((node) => node.dependsOn.length === 0);
  for (const { id } of order) {
    for (const waiter of waiting.get(id) ?? []) if (--waiter.unmet === 0) order.push(waiter.node);
  }
  return order;
}

/** Which node a name means, and which nodes come before which. */
export class Topology<Node extends Outline = Outline> {
  readonly byId: ReadonlyMap<string, Node>;
  readonly order: Node[];
  private readonly rank: Map<string, number>;
  private byVariable?: Map<string, Node>;
  private edges?: number[][];
  private readonly columns = new Map<number, Int32Array>();

  constructor(nodes: readonly Node[]) {
    this.byId = new Map(nodes.map((node) => [node.id, node]));
    this.order = sorted(nodes);
    this.rank = new Map(this.order.map((node, index) => [node.id, index]));
  }

  parentOf(node: Outline): Node | undefined {
    return node.parent === undefined ? undefined : this.byId.get(node.parent);
  }

  /** The node and the groups around it, innermost first. */
  lineage(node: Outline): Outline[] {
    const parent = this.parentOf(node);
    return parent ? [node, ...this.lineage(parent)] : [node];
  }

  /** A member of a loop group sees the names around its group. A member of an include sees only its own file's. */
  private search(within: string | undefined, name: string, get: (id: string) => Node | undefined): Node | undefined {
    if (within === undefined) return get(name);
    const group = this.byId.get(within);
    return (
      get(`${within}__${name}`) ?? (group?.kind === 'loop_group' ? this.search(group.parent, name, get) : undefined)
    );
  }

  /** The node that a name means among the members of the group `within`, or at the top level. */
  find(name: string, within: string | undefined): Node | undefined {
    return this.search(within, name, (id) => this.byId.get(id));
  }

  /** The same, for the name in `TRAMLINE_NODE_<name>_OUTPUT`, which may also be that of a compiled id. */
  findVariable(name: string, within: string | undefined): Node | undefined {
    this.byVariable ??= new Map(Array.from(this.byId.values(), (node) => [variableName(node.id), node]));
    return this.search(within, name, (id) => this.byVariable?.get(variableName(id))) ?? this.byVariable.get(name);
  }

  /** The node whose schema describes this one's output. For a group with none, that is the member which it returns. */
  producerOf(node: Node): Node {
    const member = node.returns === undefined || node.outputSchema ? undefined : this.byId.get(node.returns);
    return member ? this.producerOf(member) : node;
  }

  /** Whether `earlier` has always settled when `later` starts. In a cycle it is true, since the cycle is the error. */
  isAncestor(earlier: Outline, later: Outline): boolean {
    const around = this.lineage(later);
    for (const outer of this.lineage(earlier)) {
      const sibling = around.find((node) => node.parent === outer.parent);
      if (sibling) return sibling.id !== outer.id && this.precedes(outer, sibling);
    }
    return false;
  }

  private precedes(earlier: Outline, later: Outline): boolean {
    if (later.dependsOn.length <= FEW && later.dependsOn.includes(earlier.id)) return true;
    const [from, to] = [this.rank.get(earlier.id), this.rank.get(later.id)];
    if (to === undefined) return true;
    if (from === undefined || from > to) return false;
    const first = from - (from % 32);
    return (((this.column(first)[to - first] ?? 0) >>> (from - first)) & 1) === 1;
  }

  /** For each node from `first` on in the order, a bit for each of the 32 nodes from `first` that is among its ancestors. */
  private column(first: number): Int32Array {
    let column = this.columns.get(first);
    if (column) return column;
    this.edges ??= this.order.map((node) => node.dependsOn.map((id) => this.rank.get(id) ?? -1));
    column = new Int32Array(this.order.length - first);
    for (let index = 0; index < column.length; index++) {
      let bits = index < 32 ? 1 << index : 0;
      for (const rank of this.edges[first + index] ?? []) if (rank >= first) bits |= column[rank - first] ?? 0;
      column[index] = bits;
    }
    this.columns.set(first, column);
    return column;
  }

  /** Cycles that share no node, each as a path of dependencies. */
  cycles(): Node[][] {
    const seen = new Set<string>();
    const cycles: Node[][] = [];
    for (const start of this.order.length === this.byId.size ? [] : this.byId.values()) {
      const path: Node[] = [];
      let node: Node | undefined = start;
      while (node && !this.rank.has(node.id) && !seen.has(node.id)) {
        seen.add(node.id);
        path.push(node);
        const next: string | undefined = node.dependsOn.find((id) => !this.rank.has(id));
        node = next === undefined ? undefined : this.byId.get(next);
      }
      if (node && path.includes(node)) cycles.push(path.slice(path.indexOf(node)));
    }
    return cycles;
  }
}

const topologies = new WeakMap<Graph, Topology<GraphNode>>();

export function topologyOf(graph: Graph): Topology<GraphNode> {
  const topology = topologies.get(graph) ?? new Topology(graph.nodes);
  topologies.set(graph, topology);
  return topology;
}
