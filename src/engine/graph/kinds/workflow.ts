import type { WorkflowNode } from '../../../workflow/model.ts';
import { boundTo } from '../../binding.ts';
import { type ChildSet, firstFailure, positionsBetween, runChildren } from '../../children.ts';
import type { NodeEnding } from '../../events.ts';
import { Failure } from '../../failure.ts';
import type { Collected } from '../../query.ts';
import type { Task, Work } from '../../task.ts';
import { EMPTY } from '../../value.ts';
import { gather } from '../../workspace/attempt.ts';
import { worktreeOf } from '../../workspace/worktrees.ts';

function* childSetOf(task: Task, { call, fanOut, timeoutMs, id }: WorkflowNode): Work<ChildSet> {
  if (!fanOut) return { call, positions: [0], maxParallel: 1, failFast: true, timeoutMs };
  const { as, maxParallel, join } = fanOut;
  const query = { kind: 'list', source: task.bind(fanOut.items), label: 'fan_out.items', objects: false } as const;
  const { items, count } = yield* task.read(query);
  return {
    call,
    items,
    positions: positionsBetween(0, count),
    maxParallel,
    failFast: join === 'all_success',
    timeoutMs,
    each(index: number): ReturnType<NonNullable<ChildSet['each']>> {
      const item = boundTo({ value: items, index }, id);
      return as === undefined ? { arguments: item } : { inputs: [[as, item]] };
    },
  };
}

export function* workflow(task: Task, node: WorkflowNode): Work<NodeEnding> {
  const set = { ...(yield* childSetOf(task, node)), worktree: worktreeOf(task, node) };
  const endings = yield* runChildren(task, set);
  const failure = set.failFast && firstFailure(set, endings);
  if (failure) throw new Failure(failure);
  const asides = endings.map((ending) => (ending?.status === 'succeeded' && ending.aside) || null);
  gather(task, set.worktree, asides, node.fanOut !== undefined);
  if (!node.fanOut) return { status: 'succeeded', output: endings[0]?.output ?? EMPTY };
  const entries = endings.map(
    (ending): Collected =>
      ending?.status === 'succeeded'
        ? { output: ending.output ?? EMPTY }
        : { error: ending?.error ?? '', status: ending?.status ?? 'failed' },
  );
  // A graph's outputs are text, whatever they encode.
  const { json: _, ...output } = yield* task.read({ kind: 'collect', entries });
  return { status: 'succeeded', output };
}
