import type { Graph, GraphNode, GroupNode } from '../../workflow/model.ts';
import { NODE_TRAITS } from '../../workflow/traits.ts';

export function isGroup(node: GraphNode): node is GroupNode {
  return NODE_TRAITS[node.kind].performer === 'members';
}

/** All that can be reached from `start`, itself included, nearest first. */
export function reach(start: Iterable<string>, next: (id: string) => Iterable<string>): Set<string> {
  const seen = new Set(start);
  for (const id of seen) for (const other of next(id)) seen.add(other);
  return seen;
}

/** A graph's edges in both directions, worked out once for all the runs and children that share it. */
export class Topology {
  private static readonly known = new WeakMap<Graph, Topology>();
  readonly graph: Graph;
  /** The converge check and its ancestors. */
  readonly converging: Set<string>;
  private readonly nodes = new Map<string, GraphNode>();
  private readonly followers = new Map<string, string[]>();
  private layers?: Map<string, number>;

  static of(graph: Graph): Topology {
    const topology = Topology.known.get(graph) ?? new Topology(graph);
    Topology.known.set(graph, topology);
    return topology;
  }

  private constructor(graph: Graph) {
    this.graph = graph;
    for (const node of graph.nodes) this.nodes.set(node.id, node);
    this.converging = this.above(graph.converge ? [graph.converge.check] : []);
    for (const { id } of graph.nodes) {
      for (const before of this.waitsFor(id)) {
        if (!this.followers.get(before)?.push(id)) this.followers.set(before, [id]);
      }
    }
  }

  has(id: string): boolean {
    return this.nodes.has(id);
  }

  node(id: string): GraphNode {
    const node = this.nodes.get(id);
    if (!node) throw new Error(`The graph has no node "${id}".`);
    return node;
  }

  /** A node's dependencies and, if it is one of the rest, the converge check. */
  waitsFor(id: string): string[] {
    const { dependsOn, parent } = this.node(id);
    const check = this.graph.converge?.check;
    const waitsForCheck = check !== undefined && parent === undefined && !this.converging.has(id);
    return [...new Set(waitsForCheck ? [...dependsOn, check] : dependsOn)].filter((other) => this.nodes.has(other));
  }

  /** The nodes that wait for this one. */
  followersOf(id: string): string[] {
    return this.followers.get(id) ?? [];
  }

  dependantsOf(id: string): GraphNode[] {
    const followers = this.followersOf(id).map((other) => this.node(other));
    return id === this.graph.converge?.check ? followers.filter((node) => node.dependsOn.includes(id)) : followers;
  }

  membersOf(id: string): string[] {
    const node = this.nodes.get(id);
    return node && isGroup(node) ? node.members : [];
  }

  /** These nodes, and all that are inside them at any depth. */
  within(ids: Iterable<string>): Set<string> {
    return reach(ids, (id) => this.membersOf(id));
  }

  /** The groups that a node is inside, innermost first. */
  groupsOf(id: string): string[] {
    const { parent } = this.node(id);
    return parent === undefined ? [] : [parent, ...this.groupsOf(parent)];
  }

  /** What ends before a node starts, one step up: its own dependencies and those of its groups. */
  parentsOf(id: string): string[] {
    const { dependsOn, parent } = this.node(id);
    const own = dependsOn.filter((other) => this.nodes.has(other));
    return parent === undefined ? own : own.concat(this.parentsOf(parent));
  }

  /** These nodes, their members, and all that ends before them. */
  above(ids: Iterable<string>): Set<string> {
    return reach(ids, (id) => [...this.parentsOf(id), ...this.membersOf(id)]);
  }

  /** These nodes, their members, and all that starts after them. A group that one is inside is not below it. */
  below(ids: Iterable<string>): Set<string> {
    const idsOf = (nodes: GraphNode[]): string[] => nodes.map((node) => node.id);
    return reach(ids, (id) => [
      ...[id, ...this.groupsOf(id)].flatMap((level) => idsOf(this.dependantsOf(level))),
      ...this.membersOf(id),
    ]);
  }

  /** All that ends before a node starts. Unlike `above`, it counts the wait for a converge check. */
  before(id: string): Set<string> {
    const awaited = (one: string): string[] => [one, ...this.groupsOf(one)].flatMap((level) => this.waitsFor(level));
    return reach(awaited(id), (one) => [...awaited(one), ...this.membersOf(one)]);
  }

  /** All that starts after a node ends. Unlike `below`, it counts the wait for a converge check. */
  after(id: string): Set<string> {
    const waiting = (one: string): string[] => [one, ...this.groupsOf(one)].flatMap((level) => this.followersOf(level));
    return reach(waiting(id), (one) => [...waiting(one), ...this.membersOf(one)]);
  }

  /** Two nodes, and those that lie below the first and above the second. */
  between(first: string, last: string): string[] {
    const above = this.above([last]);
    return [...this.below([first])].filter((id) => above.has(id));
  }

  /** The length of the longest chain that leads to a node outside any group. */
  layerOf(id: string): number {
    this.layers ??= this.assignLayers();
    return this.layers.get(id) ?? 0;
  }

  private assignLayers(): Map<string, number> {
    const outermost = (id: string): string => this.groupsOf(id).at(-1) ?? id;
    const top = this.graph.nodes.filter((node) => node.parent === undefined).map((node) => node.id);
    const waiting = new Map(top.map((id) => [id, this.waitsFor(id).length]));
    const layers = new Map<string, number>();
    const ready = top.filter((id) => waiting.get(id) === 0);
    for (const id of ready) {
      layers.set(
        id,
        this.waitsFor(id).reduce((most, other) => Math.max(most, (layers.get(outermost(other)) ?? 0) + 1), 0),
      );
      for (const inside of this.within([id])) {
        for (const next of this.followersOf(inside)) {
          const left = waiting.get(next);
          if (left !== undefined) waiting.set(next, left - 1);
          if (left === 1) ready.push(next);
        }
      }
    }
    return layers;
  }
}
