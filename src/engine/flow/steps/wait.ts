import type { Template } from '../../../expression/types.ts';
import type { Flow, Step } from '../../../workflow/model.ts';
import { boundTo } from '../../binding.ts';
import type { ProcessRequest } from '../../effects.ts';
import type { NodeEnding } from '../../events.ts';
import { Failure } from '../../failure.ts';
import type { Task, Work } from '../../task.ts';
import { askQuestion } from '../../waits/ask.ts';
import { waitFor } from '../../waits/node.ts';
import { along, failed, labelled, succeeded } from '../route.ts';
import type { StepOf } from './control.ts';

/** The engine runs a check itself, even where a host agent has the flow's shell steps. */
function describeCheck(task: Task, command: Template): ProcessRequest {
  const { provenance, state } = task.machine;
  return {
    type: 'process',
    from: { file: provenance.file, dialect: provenance.dialect },
    runtime: 'bash',
    source: 'eval "$TRAMLINE_CHECK"',
    variables: [{ name: 'TRAMLINE_CHECK', value: task.bind(command) }],
    outputs: [],
    nearby: [],
    inputs: Object.entries(state.inputs).map(([name, value]) => [name, boundTo({ value }, task.node)]),
    arguments: state.arguments,
  };
}

/** A wait that times out, like any step that fails, follows its FAILURE transition. */
function* orFailure(task: Task, step: Step, flow: Flow, work: Work<NodeEnding>): Work<NodeEnding> {
  try {
    return yield* work;
  } catch (error) {
    if (!(error instanceof Failure) || task.machine.stopping) throw error;
    return failed(flow, step, error.message);
  }
}

function* sleep(task: Task, step: StepOf<'wait'>): Work<NodeEnding> {
  return succeeded(step, { output: yield* waitFor(task, step, (command) => describeCheck(task, command)) });
}

function* choose(task: Task, step: StepOf<'ask'>): Work<NodeEnding> {
  const { output, chosen } = yield* askQuestion(task, step);
  const [id = ''] = chosen;
  const onward = labelled(step, id) ?? step.transitions.find(({ label }) => label === undefined);
  if (!onward) throw new Failure(`It has no transition for the answer "${id}", and none without a label.`, 'fatal');
  return succeeded(step, { output, next: along(onward) });
}

export function wait(task: Task, step: StepOf<'wait'>, flow: Flow): Work<NodeEnding> {
  return orFailure(task, step, flow, sleep(task, step));
}

export function ask(task: Task, step: StepOf<'ask'>, flow: Flow): Work<NodeEnding> {
  return orFailure(task, step, flow, choose(task, step));
}
