import type { Flow } from '../../workflow/model.ts';
import { ResumeRefused } from '../failure.ts';
import { reach } from '../graph/topology.ts';
import { begunIn, unfinishedIn } from '../irreversible.ts';
import type { ResumePlan } from '../resume-plan.ts';
import { nodeState, type ScopeState } from '../state.ts';
import { stepsOf } from './route.ts';

export function planFlowResume(flow: Flow, state: ScopeState, from?: string): ResumePlan {
  const steps = stepsOf(flow);
  if (from === undefined) {
    const { at, entered } = state.flow;
    if (at !== undefined && !steps.has(at)) {
      throw new ResumeRefused(
        `The run stopped at the step "${at}", which "${flow.name}" no longer has. Put it back, or resume with --from.`,
      );
    }
    return {
      resets: [],
      notices: [],
      again: at !== undefined && entered ? unfinishedIn(state, at, nodeState(state, at)) : [],
    };
  }
  const step = steps.get(from) ?? flow.steps.find(({ name }) => name === from);
  if (!step) throw new ResumeRefused(`"${flow.name}" has no step "${from}".`);
  // Entering anywhere else could pass round a gate.
  if (!state.nodes.get(step.id)?.visit)
    throw new ResumeRefused(`The run never reached "${from}", so it cannot resume from there.`);
  const ahead = reach([step.id], (id) => steps.get(id)?.transitions.map(({ to }) => to) ?? []);
  return {
    resets: [],
    notices: [],
    from: step.id,
    again: [...ahead].flatMap((id) => begunIn(state, id, nodeState(state, id))),
  };
}
