// The gate proof for a graph.
import type { Graph, GraphNode } from '../model.ts';
import { outcomeGraphOf, skipOf } from './outcome-graph.ts';
import { CUT, FAILED, isGate, SKIPPED, SUCCEEDED } from './outcomes.ts';
import { abridged, type Breach, type ChildIsOpen, type Prover } from './prover.ts';
import { type Assumption, type Budget, search } from './search.ts';

const BUDGET = 3_000_000;
const MAX_EVENTS = 8;

export function graphProver(graph: Graph, childIsOpen: ChildIsOpen): Prover {
  const { starts, run } = outcomeGraphOf(graph, childIsOpen);
  const budget: Budget = { left: BUDGET };
  return {
    isOpen: (): boolean => !run.guarded || search(run, (read) => read === 0, budget) !== 'never',
    breachOf(id: string): Breach | undefined {
      const vertex = starts.get(id);
      const node = vertex?.node;
      if (!node) return undefined;
      const noApproval = { example: 'No approval is among its ancestors.' };
      if (!vertex.edges.some(({ from }) => from.guarded)) return noApproval;
      const assumptions = search(vertex, (read) => skipOf(node, read) === 0, budget);
      if (assumptions === 'never') return undefined;
      if (assumptions === 'unknown') {
        return { example: 'Its ancestors can end in too many ways to check them all.', unproved: true };
      }
      // The example tells of a rejection first, since the other outcomes follow from it.
      assumptions.sort((a, b) => Number(b.vertex.role === 'rework') - Number(a.vertex.role === 'rework'));
      const events = assumptions.flatMap((assumption) => eventOf(assumption, childIsOpen) ?? []);
      if (events.length === 0) return noApproval;
      const start =
        node.triggerRule === 'all_success' ? 'it starts' : `its trigger_rule ${node.triggerRule} lets it start`;
      return { example: `For example: ${abridged(events, MAX_EVENTS).join(', ')}, and ${start}.` };
    },
  };
}

/** What is worth telling of one outcome: a cause, a gate that was not given, or a rule that let something through. */
function eventOf({ vertex, read, outcome }: Assumption, childIsOpen: ChildIsOpen): string | undefined {
  const { node, role } = vertex;
  if (!node) return undefined;
  const name = `"${node.id}"`;
  if (role === 'rework') return outcome === SUCCEEDED ? `${name} is rejected and its rework begins` : undefined;
  if (role === 'end') return outcome === FAILED ? `${name} fails` : undefined;
  if (skipOf(node, read)) {
    if (outcome === FAILED) return `${name} cannot ask again`;
    return isGate(node, childIsOpen) ? `${name} is skipped` : undefined;
  }
  switch (outcome) {
    case SKIPPED:
      return `the "when" of ${name} is false`;
    case FAILED:
      return failureOf(node);
    case CUT:
      return `${name} cancels its branch`;
    default:
      if (read & ~SUCCEEDED) return `${name} runs under ${node.triggerRule}`;
      if (node.kind !== 'workflow') return undefined;
      return childIsOpen(node.call.workflow) ? undefined : `${name} succeeds with none of its children approved`;
  }
}

function failureOf(node: GraphNode): string {
  if (node.kind !== 'approval') return `"${node.id}" fails`;
  if (node.answerWithinMs) return `"${node.id}" times out`;
  return node.onReject && 'prompt' in node.onReject
    ? `the rework of "${node.id}" fails`
    : `"${node.id}" fails on a field that it cannot read`;
}
