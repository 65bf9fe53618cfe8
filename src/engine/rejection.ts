// A person's reason for sending work back always reaches that work, whether or not the file passes it on.
import type { Template } from '../expression/types.ts';
import type { Flow } from '../workflow/model.ts';
import { readsRejection, templatesOf } from './approval/units.ts';
import { labelled, stepsAfter, stepsBefore, stepsOf } from './flow/route.ts';
import { reach } from './graph/topology.ts';
import type { Task } from './task.ts';
import type { Value } from './value.ts';

/** The steps between a gate's REJECTED transition and its next visit get the reason, unless one of them reads it. */
function inFlow({ node, machine: { state } }: Task, flow: Flow): Value | undefined {
  const steps = stepsOf(flow);
  const gate = steps.get(state.flow.rejectedBy ?? '');
  const first = gate && labelled(gate, 'REJECTED')?.to;
  if (!gate || first === undefined) return undefined;
  const leadsBack = reach(stepsBefore(flow, gate.id), (id) => stepsBefore(flow, id));
  const onward = (id: string): string[] => (id === gate.id ? [] : stepsAfter(flow, id));
  const rework = [...reach([first], onward)].filter((id) => id !== gate.id && leadsBack.has(id));
  const parts = flow.steps.filter(({ id }) => rework.includes(id)).flatMap((step) => templatesOf(step).flat());
  const isRead = parts.some((part) => typeof part !== 'string' && 'node' in part.from && part.from.node === gate.id);
  return rework.includes(node) && !isRead ? state.nodes.get(gate.id)?.rejection : undefined;
}

/** The reason to add to a prompt, or with no prompt, to hand to a child for its prompts. */
export function rejectionToQuote(task: Task, prompt: Template = []): Value | undefined {
  const { workflow, state } = task.machine;
  const { quotesRejection, reworkDue, rejection } = task.state;
  const inGraph = quotesRejection || reworkDue ? rejection : undefined;
  const reason = (workflow.shape === 'flow' ? inFlow(task, workflow) : inGraph) ?? state.fromParent?.rejection;
  return reason && !readsRejection(prompt) ? reason : undefined;
}
