import type { GroupNode } from '../../../workflow/model.ts';
import type { NodeEnding } from '../../events.ts';
import { Failure } from '../../failure.ts';
import { lookUp } from '../../lookup.ts';
import type { Task, Work } from '../../task.ts';
import { EMPTY } from '../../value.ts';
import type { GraphControl } from '../control.ts';
import { describeFailures, unrescuedFailures } from '../trigger.ts';
import { afterIteration, outputOfIteration, runUntilBash } from './until.ts';

/** An include is a group with one round. */
export function* group(task: Task, node: GroupNode, graph: GraphControl): Work<NodeEnding> {
  const { state, machine } = task;
  const { until } = node;
  const failures = (): string[] => unrescuedFailures(graph.topology, machine.state, node.members);
  if (state.attempt > 1 && !graph.frontier.hasUnsettledMembers(node.id) && failures().length > 0) {
    const irreversible = [...graph.topology.above(node.members)].some(
      (id) => graph.stateOf(id).began && graph.topology.groupsOf(id).includes(node.id),
    );
    if (!irreversible) graph.repeat(node.members, 'resume');
  }
  for (;;) {
    graph.frontier.open(node.id);
    yield* task.until(() => !graph.frontier.hasUnsettledMembers(node.id));
    const failed = failures();
    if (failed.length > 0) throw new Failure(describeFailures(machine.state, failed));
    // What depends on an include lies below each of its members.
    const cut = until ? undefined : node.members.find((id) => graph.stateOf(id).status === 'cancelled');
    if (cut !== undefined) return { status: 'cancelled', reason: `"${cut}" cancelled its branch.` };
    const output = lookUp(task, { kind: 'output', node: node.returns }).value ?? EMPTY;
    if (!until) return { status: 'succeeded', output };

    if (!state.tested) {
      const signalled =
        until.signal !== undefined && (yield* task.read({ kind: 'signal', value: output, signal: until.signal }));
      const latest = yield* outputOfIteration(task, until, output);
      const tested = signalled ? { finished: true } : yield* runUntilBash(task, node, latest, graph);
      task.record({ type: 'loop.iterated', iteration: state.round, output: latest, ...tested });
    }
    const ending = yield* afterIteration(task, until, graph);
    if (ending) return ending;
    task.checkStop();
    task.record({ type: 'loop.repeated', round: state.round + 1 });
    graph.repeat(node.members, 'round', { group: node.id });
  }
}
