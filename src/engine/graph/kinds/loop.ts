import type { LoopNode } from '../../../workflow/model.ts';
import type { NodeEnding } from '../../events.ts';
import type { Task, Work } from '../../task.ts';
import { takeTurn } from '../../turn.ts';
import { EMPTY } from '../../value.ts';
import { afterWork } from '../../workspace/checkpoints.ts';
import type { GraphControl } from '../control.ts';
import { describeTurn } from './prompt.ts';
import { afterIteration, outputOfIteration, runUntilBash } from './until.ts';

export function* loop(task: Task, node: LoopNode, graph: GraphControl): Work<NodeEnding> {
  const { state } = task;
  const expects = { kind: 'text', schema: node.outputSchema, signal: node.until.signal } as const;
  for (;;) {
    const ending = yield* afterIteration(task, node.until, graph);
    if (ending) return ending;
    const conversation = node.freshContext || !state.iteration ? undefined : state.conversation;
    const turn = { prompt: node.prompt, agent: node.agent, expects, conversation };
    const { output: reply = EMPTY, signalled } = yield* takeTurn(task, () => describeTurn(task, node, turn));
    const isSignalled = node.until.signal !== undefined && signalled;
    const output = node.outputSchema && signalled ? reply : yield* outputOfIteration(task, node.until, reply);
    const tested = isSignalled ? { finished: true } : yield* runUntilBash(task, node, output, graph);
    yield* afterWork(task);
    task.record({ type: 'loop.iterated', iteration: (state.iteration?.number ?? 0) + 1, output, ...tested });
  }
}
