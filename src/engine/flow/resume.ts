import type { Flow } from '../../workflow/model.ts';
import { isGate } from '../approval/units.ts';
import { ResumeRefused } from '../failure.ts';
import { reach } from '../graph/topology.ts';
import { begunIn, everBegunIn, unfinishedIn } from '../irreversible.ts';
import type { ResumePlan } from '../resume-plan.ts';
import { nodeState, type ScopeState } from '../state.ts';
import { stepsAfter, stepsOf } from './route.ts';

/** Irreversible steps that ran on the latest approval, and that an edit has put ahead of the run with no gate between. */
function movedAhead(flow: Flow, state: ScopeState): string[] {
  const steps = stepsOf(flow);
  const approvedAt = Math.max(0, ...[...state.nodes.values()].map((node) => (node.approval ? node.endedAt : 0)));
  const ungated = reach(state.flow.at === undefined ? [] : [state.flow.at], (id) => {
    const step = steps.get(id);
    return !step || isGate(step) || 'call' in step ? [] : stepsAfter(flow, id);
  });
  return [...ungated].flatMap((id) => {
    const { beganEarlier = [], began, endedAt } = nodeState(state, id);
    const ranSince = steps.get(id)?.irreversible && !began && endedAt > approvedAt;
    return ranSince ? beganEarlier : [];
  });
}

export function planFlowResume(flow: Flow, state: ScopeState, from?: string): ResumePlan {
  const steps = stepsOf(flow);
  const onward = (id: string): string[] => stepsAfter(flow, id);
  if (from === undefined) {
    const { at, entered } = state.flow;
    if (at !== undefined && !steps.has(at)) {
      throw new ResumeRefused(
        `The run stopped at the step "${at}", which "${flow.name}" no longer has. Put it back, or resume with --from.`,
      );
    }
    const ahead = at === undefined ? [] : [...reach([at], onward)];
    const again = ahead.flatMap((id) =>
      (id === at && entered ? unfinishedIn : begunIn)(state, id, nodeState(state, id)),
    );
    return { resets: [], notices: [], again: [...again, ...movedAhead(flow, state)] };
  }
  const step = steps.get(from) ?? flow.steps.find(({ name }) => name === from);
  if (!step) throw new ResumeRefused(`"${flow.name}" has no step "${from}".`);
  // Entering anywhere else could pass round a gate.
  if (!state.nodes.get(step.id)?.visit)
    throw new ResumeRefused(`The run never reached "${from}", so it cannot resume from there.`);
  const ahead = reach([step.id], onward);
  return {
    resets: [],
    notices: [],
    from: step.id,
    again: [...ahead].flatMap((id) => everBegunIn(state, id, nodeState(state, id))),
  };
}
