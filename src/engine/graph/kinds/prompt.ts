import type { Template } from '../../../expression/types.ts';
import type { AgentSettings, GraphNode, PromptNode, PromptSource } from '../../../workflow/model.ts';
import type { AgentExpectation, Surroundings, TurnRequest } from '../../effects.ts';
import type { Conversation, NodeEnding } from '../../events.ts';
import { rejectionToQuote } from '../../rejection.ts';
import type { Task, Work } from '../../task.ts';
import { takeTurn } from '../../turn.ts';
import { Topology } from '../topology.ts';

export function surroundingsOf(task: Task, node: GraphNode): Surroundings {
  return { timeoutMs: node.timeoutMs, cwd: node.cwd && task.bind(node.cwd), env: node.env && task.bindAll(node.env) };
}

function* templateOf(task: Task, source: PromptSource): Work<Template> {
  if ('text' in source) return source.text;
  const { template } = yield* task.perform<'command'>({
    type: 'command',
    name: source.command,
    call: task.machine.state.call,
  });
  return template;
}

/** From the node's own loop, or else from the nearest loop group around it whose check has failed. */
function failedCheckFor({ machine: { workflow, state } }: Task, { id }: GraphNode): string | undefined {
  const groups = workflow.shape === 'graph' ? Topology.of(workflow).groupsOf(id) : [];
  return [id, ...groups].map((loop) => state.nodes.get(loop)?.failedCheck).find(Boolean);
}

export function* describeTurn(
  task: Task,
  node: GraphNode,
  turn: { prompt: PromptSource; agent: AgentSettings; expects: AgentExpectation; conversation?: Conversation },
): Work<TurnRequest> {
  const { provenance, state } = task.machine;
  const { limits, continues, requestSchema } = turn.agent;
  const template = yield* templateOf(task, turn.prompt);
  const upstream = continues
    ?.map((id) => state.nodes.get(id))
    .find((other) => other?.status === 'succeeded' && other.conversation);
  return {
    type: 'turn',
    from: provenance,
    name: node.localId,
    kind: node.kind,
    isolation: continues ? 'inline' : 'subagent',
    prompt: task.bind(template),
    rejection: rejectionToQuote(task, template),
    failedCheck: failedCheckFor(task, node),
    expects: turn.expects,
    requestSchema,
    limits,
    conversation: turn.conversation ?? upstream?.conversation,
    ...surroundingsOf(task, node),
  };
}

export function* prompt(task: Task, node: PromptNode): Work<NodeEnding> {
  const turn = {
    prompt: node.prompt,
    agent: node.agent,
    expects: { kind: 'text', schema: node.outputSchema },
  } as const;
  const { output } = yield* takeTurn(task, () => describeTurn(task, node, turn));
  return { status: 'succeeded', output };
}
