import type { Draft } from './layout.ts';
import { isAgent, type Topology } from './topology.ts';

/** How many upstream agents are kept as fallbacks, for when the nearer ones were skipped. */
const KEPT = 8;

interface Upstream {
  id: string;
  distance: number;
  /** Another agent's node lies between the two, or one is inside a group and the other outside it. */
  indirect: boolean;
}

/** For each node, the agents before it, and whether it has its layer to itself. */
type Survey = Map<string, { before: Upstream[]; alone: boolean }>;

function merge(lists: Upstream[][]): Upstream[] {
  const byId = new Map<string, Upstream>();
  for (const { id, distance, indirect } of lists.flat()) {
    const other = byId.get(id) ?? { distance, indirect };
    byId.set(id, { id, distance: Math.min(distance, other.distance), indirect: indirect || other.indirect });
  }
  // In a → b → c, b's conversation is the later one for c, even if c also depends on a directly.
  const order = (a: Upstream, b: Upstream): number =>
    Number(a.indirect) - Number(b.indirect) || a.distance - b.distance;
  return [...byId.values()].sort(order).slice(0, KEPT);
}

const passing = (list: Upstream[], intervenes: boolean): Upstream[] =>
  list.map(({ id, distance, indirect }) => ({ id, distance: distance + 1, indirect: indirect || intervenes }));

/** Whose conversation a node can continue. It is worked out in one pass, the first time that it is asked. */
export class Conversations {
  private readonly topology: Topology<Draft>;
  private found?: Survey;

  constructor(topology: Topology<Draft>) {
    this.topology = topology;
  }

  /** The upstream agent nodes, nearest first. */
  shared(node: Draft): string[] {
    return (
      this.survey()
        .get(node.id)
        ?.before.map(({ id }) => id) ?? []
    );
  }

  /** The node's one agent predecessor, if it has just one and nothing runs beside it. */
  inSequence(node: Draft): string[] {
    const { before = [], alone } = this.survey().get(node.id) ?? {};
    const direct = before.filter(({ indirect }) => !indirect);
    return alone && direct.length === 1 ? direct.map(({ id }) => id) : [];
  }

  private survey(): Survey {
    if (this.found) return this.found;
    const found: Survey = new Map();
    const scopes = new Map<string | undefined, Draft[]>();
    for (const node of this.topology.order) {
      if (!scopes.has(node.parent)) scopes.set(node.parent, []);
      scopes.get(node.parent)?.push(node);
    }
    function visit(group: string | undefined, entry: Upstream[]): Upstream[] {
      const after = new Map<string, { upstream: Upstream[]; layer: number }>();
      const widths: number[] = [];
      const nodes = scopes.get(group) ?? [];
      for (const node of nodes) {
        const previous = node.dependsOn.flatMap((id) => after.get(id) ?? []);
        const before = previous.length > 0 ? merge(previous.map(({ upstream }) => upstream)) : entry;
        const layer = previous.reduce((deepest, { layer }) => Math.max(deepest, layer + 1), 0);
        const own = isAgent(node) ? [{ id: node.id, distance: 0, indirect: false }] : [];
        const upstream = node.group
          ? visit(node.id, passing(before, true))
          : [...own, ...passing(before, isAgent(node))];
        after.set(node.id, { upstream, layer });
        widths[layer] = (widths[layer] ?? 0) + 1;
        found.set(node.id, { before, alone: false });
      }
      for (const [id, { layer }] of after) Object.assign(found.get(id) ?? {}, { alone: widths[layer] === 1 });
      const needed = new Set(nodes.flatMap(({ dependsOn }) => dependsOn));
      return merge([...after].flatMap(([id, { upstream }]) => (needed.has(id) ? [] : [upstream])));
    }
    visit(undefined, []);
    this.found = found;
    return found;
  }
}
