import type { AskNode, WaitNode } from '../../../workflow/model.ts';
import type { NodeEnding } from '../../events.ts';
import type { Task, Work } from '../../task.ts';
import type { Value } from '../../value.ts';
import { askQuestion } from '../../waits/ask.ts';
import { waitFor } from '../../waits/node.ts';
import type { GraphControl } from '../control.ts';
import { describeProcess } from './process.ts';

/** A graph's outputs are text, whatever they encode. */
function succeededWith({ json: _, ...output }: Value): NodeEnding {
  return { status: 'succeeded', output };
}

export function* wait(task: Task, node: WaitNode, graph: GraphControl): Work<NodeEnding> {
  return succeededWith(yield* waitFor(task, node, (body) => describeProcess(task, node, body, graph)));
}

export function* ask(task: Task, node: AskNode): Work<NodeEnding> {
  return succeededWith((yield* askQuestion(task, node)).output);
}
