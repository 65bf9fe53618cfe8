import type { Flow } from '../../../workflow/model.ts';
import { type ChildSet, firstFailure, positionsBetween, runChildren } from '../../children.ts';
import type { NodeEnding } from '../../events.ts';
import type { Task, Work } from '../../task.ts';
import { gather } from '../../workspace/attempt.ts';
import { worktreeOf } from '../../workspace/worktrees.ts';
import { failed, succeeded } from '../route.ts';
import type { StepOf } from './control.ts';
import { taskList } from './tasks.ts';

export function* subWorkflow(task: Task, step: StepOf<'sub_workflow'>, flow: Flow): Work<NodeEnding> {
  const set: ChildSet = {
    call: step.call,
    positions: [0],
    maxParallel: 1,
    failFast: true,
    worktree: worktreeOf(task, step),
  };
  const endings = yield* runChildren(task, set);
  const failure = firstFailure(set, endings);
  if (failure) return failed(flow, step, failure, { summary: { text: failure } });
  const [ending] = endings;
  gather(task, set.worktree, [ending?.aside ?? null], false);
  return succeeded(step, { output: ending?.result ?? ending?.output, summary: ending?.output });
}

export function* executeTaskList(task: Task, step: StepOf<'execute_task_list'>, flow: Flow): Work<NodeEnding> {
  const { name, items, count, done, completed } = taskList(task, step.list);
  const positions = positionsBetween(done, count);
  const set: ChildSet = {
    call: step.call,
    items,
    positions: positions.filter((index) => !completed.has(index)),
    maxParallel: step.maxParallel,
    failFast: true,
    list: name,
    worktree: worktreeOf(task, step),
    each: (index) => ({ task: { value: items, index } }),
  };
  const endings = yield* runChildren(task, set);
  const failure = firstFailure(set, endings);
  if (failure) return failed(flow, step, failure, { summary: { text: failure } });
  const { asides } = taskList(task, step.list);
  gather(
    task,
    set.worktree,
    positions.map((index) => asides?.get(index) ?? null),
    true,
  );
  const output = yield* task.read({
    kind: 'collect',
    entries: positions.map((index) => ({ output: completed.get(index) })),
  });
  return succeeded(step, { output, change: { kind: 'tasks', name, done: count } });
}
