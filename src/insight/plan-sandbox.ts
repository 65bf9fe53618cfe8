// What `plan` says of a node's sandbox and secrets.
import { performs, type Use, usesOf } from '../workflow/confinement.ts';
import type { GraphNode, Program, Step } from '../workflow/model.ts';
import type { Floor } from '../workspace/types.ts';
import type { PlanNode } from './plan-types.ts';

/** A child's node that is started in several ways is shown with the most that any of them gives it. */
export function confinementPlanner(
  program: Program,
  floor: Floor,
): (unit: GraphNode | Step) => Pick<PlanNode, 'sandbox' | 'secrets'> {
  const uses = new Map<GraphNode | Step, Use[]>();
  for (const use of usesOf(program, floor)) uses.set(use.unit, [...(uses.get(use.unit) ?? []), use]);
  return (unit) => {
    if (!performs(unit) && !('call' in unit)) return {};
    const all = (uses.get(unit) ?? []).map(({ confinement }) => confinement);
    const secrets = [...new Set(all.flatMap((one) => one.secrets))];
    const [first] = all;
    if (!first || all.some(({ sandbox }) => !sandbox)) return { sandbox: null, secrets };
    const union = (key: 'network' | 'write' | 'read'): string[] => [
      ...new Set(all.flatMap(({ sandbox }) => sandbox?.[key] ?? [])),
    ];
    const from = first.byFloor ? "the operator's floor" : first.heldBy ? `"${first.heldBy}"` : 'the file';
    return { sandbox: { write: union('write'), read: union('read'), network: union('network'), from }, secrets };
  };
}
