// What a graph supplies for a node's visit. What is particular to a kind is in kinds/.

import { mapOperands } from '../../expression/evaluate.ts';
import type { GraphNode, Retry } from '../../workflow/model.ts';
import { NODE_TRAITS } from '../../workflow/traits.ts';
import { mayApprove } from '../approval/units.ts';
import type { Comparison, NodeEnding } from '../events.ts';
import type { Task, Work } from '../task.ts';
import { visit } from '../visit.ts';
import type { GraphControl, GraphEnding } from './control.ts';
import { apply } from './kinds/apply.ts';
import { approval, overrule, standingApproval } from './kinds/approval.ts';
import { cancel } from './kinds/cancel.ts';
import { group } from './kinds/group.ts';
import { loop } from './kinds/loop.ts';
import { shell } from './kinds/process.ts';
import { prompt } from './kinds/prompt.ts';
import { ask, wait } from './kinds/wait.ts';
import { workflow } from './kinds/workflow.ts';

/** A rework prompt is an agent turn, and is retried as one. */
const REWORK_RETRY: Retry = { maxAttempts: 2, delayMs: 3000, onError: 'transient' };

export function takesSlot(node: GraphNode): boolean {
  return NODE_TRAITS[node.kind].takesSlot;
}

function byKind(task: Task, node: GraphNode, graph: GraphControl): Work<GraphEnding> {
  switch (node.kind) {
    case 'prompt':
    case 'command':
      return prompt(task, node);
    case 'loop':
      return loop(task, node, graph);
    case 'bash':
    case 'script':
      return shell(task, node, graph);
    case 'approval':
      return approval(task, node, graph);
    case 'apply':
      return apply(task, node);
    case 'wait':
      return wait(task, node, graph);
    case 'ask':
      return ask(task, node);
    case 'cancel':
      return cancel(task, node);
    case 'workflow':
      return workflow(task, node);
    case 'include':
    case 'loop_group':
      return group(task, node, graph);
  }
}

function* checked(task: Task, node: GraphNode, graph: GraphControl): Work<GraphEnding> {
  if (node.parent !== undefined && mayApprove(task.machine.engine.program, node)) yield* graph.awaitAncestors(task);
  if (task.state.why === 'exhausted') return yield* overrule(task);
  const ending = yield* byKind(task, node, graph);
  // A single turn's reply was checked when it came, so that the agent could be asked again.
  const { performer, repeats } = NODE_TRAITS[node.kind];
  const checksItself = performer === 'agent' && !repeats;
  if (!node.outputSchema || ending.status !== 'succeeded' || checksItself) return ending;
  const request = { type: 'check', value: ending.output ?? { text: '' }, schema: node.outputSchema } as const;
  return { ...ending, output: (yield* task.perform<'check'>(request)).value };
}

function describeComparisons(compared: Comparison[]): string {
  const told = compared
    .filter((comparison) => !comparison.holds)
    .map(
      ({ reference, value, operator, literal }) =>
        `${reference} is ${JSON.stringify(value)}, so ${operator} ${JSON.stringify(literal)} is false`,
    );
  return `Its when did not hold: ${told.join('; ')}.`;
}

/** Either how the node ends without starting, or what its `when` compared. */
function* consider(task: Task, node: GraphNode, graph: GraphControl): Work<NodeEnding | { compared?: Comparison[] }> {
  // A person who said no is asked again, whatever the rework has done to the `when`.
  if (task.state.why === 'exhausted' || task.state.reworkDue) return {};
  if (node.when?.kind === 'malformed') {
    const reason = `Its when is malformed: ${node.when.problem}`;
    return { status: 'skipped', reason, cause: { kind: 'when', compared: [] } };
  }
  const condition = node.when && mapOperands(node.when, (operand) => task.bind(operand));
  const { holds, compared } = condition
    ? yield* task.read({ kind: 'condition', condition })
    : { holds: true, compared: undefined };
  if (compared && !holds)
    return { status: 'skipped', reason: describeComparisons(compared), cause: { kind: 'when', compared } };
  return standingApproval(task, graph) ?? { compared };
}

export function runNode(task: Task, node: GraphNode, graph: GraphControl): Work<GraphEnding | undefined> {
  return visit(task, {
    unit: node,
    about: { kind: node.kind },
    number: task.state.visit,
    retry: node.retry ?? (node.kind === 'approval' ? REWORK_RETRY : undefined),
    takesSlot: takesSlot(node),
    consider: () => consider(task, node, graph),
    passOver: (ending) => ending,
    askFirst: (gates) => graph.askAgain(gates, node.id),
    work: () => checked(task, node, graph),
  });
}
