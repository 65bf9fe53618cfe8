import type { ApplyNode } from '../../../workflow/model.ts';
import type { NodeEnding } from '../../events.ts';
import { Failure } from '../../failure.ts';
import type { Task, Work } from '../../task.ts';
import { confirmMerge, merge } from '../../workspace/worktrees.ts';

/** Merges the changes that another node kept aside, or those of one of its items. */
export function* apply(task: Task, { from, item }: ApplyNode): Work<NodeEnding> {
  const { state, engine } = task.machine;
  const written = item && (yield* task.message(item)).trim();
  const label = written === undefined ? `"${from}"` : `item ${written} of "${from}"`;
  const ending: NodeEnding = { status: 'succeeded', output: { text: `Applied the changes of ${label}.` } };
  if (!engine.settings.workspace) return ending;
  const source = state.nodes.get(from);
  const asides = source?.status === 'succeeded' ? source.workspace?.asides : undefined;
  if (!asides) throw new Failure(`"${from}" did not succeed in a worktree, so it has no changes to apply.`, 'fatal');
  if (written !== undefined && (!/^\d+$/.test(written) || Number(written) >= asides.length)) {
    throw new Failure(`Its item is "${written}", and "${from}" has the items 0 to ${asides.length - 1}.`, 'fatal');
  }
  const chosen = asides.flatMap((aside, at) => {
    if (written !== undefined && at !== Number(written)) return [];
    if (!aside && written !== undefined)
      throw new Failure(`Item ${at} of "${from}" failed, so it has no changes.`, 'fatal');
    return aside ? { ...aside, label: asides.length > 1 ? `item ${at} of "${from}"` : label } : [];
  });
  yield* merge(task, chosen, 'Move the other changes away, then resume the run.');
  // It need not wait for the node's end, because the same changes merge a second time to no effect.
  confirmMerge(task);
  return ending;
}
