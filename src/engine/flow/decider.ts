import type { Flow, Step } from '../../workflow/model.ts';
import { STEP_TRAITS } from '../../workflow/traits.ts';
import { toAskBeforeEnding } from '../approval/check.ts';
import type { Reopening } from '../approval/gates.ts';
import type { NodeEnding } from '../events.ts';
import type { Machine } from '../machine.ts';
import type { Task, Work } from '../task.ts';
import { visit } from '../visit.ts';
import { along, stepsOf, succeeded, usualTransition } from './route.ts';
import { decision, instruction, review } from './steps/agent.ts';
import { executeTaskList, subWorkflow } from './steps/child.ts';
import { end, gate, setVariable, stop } from './steps/control.ts';
import { shell } from './steps/shell.ts';
import { completeTask, createTaskList, getNextTask } from './steps/tasks.ts';
import { ask, wait } from './steps/wait.ts';

/** A cycle of engine steps waits for nothing, so this often it lets the runtime commit and hear a cancel. */
const BREATHE_EVERY = 500;

function* byType(task: Task, step: Step, flow: Flow): Work<NodeEnding> {
  switch (step.type) {
    case 'start':
      return succeeded(step);
    case 'end':
      return yield* end(task, step);
    case 'stop':
      return yield* stop(task, step);
    case 'gate':
      return yield* gate(task, step);
    case 'wait':
      return yield* wait(task, step, flow);
    case 'ask':
      return yield* ask(task, step, flow);
    case 'set_variable':
      return yield* setVariable(task, step);
    case 'instruction':
      return yield* instruction(task, step, flow);
    case 'decision':
      return yield* decision(task, step, flow);
    case 'review':
      return yield* review(task, step, flow);
    case 'shell':
      return yield* shell(task, step, flow);
    case 'create_task_list':
      return yield* createTaskList(task, step);
    case 'get_next_task':
      return getNextTask(task, step);
    case 'complete_task':
      return completeTask(task, step);
    case 'sub_workflow':
      return yield* subWorkflow(task, step, flow);
    case 'execute_task_list':
      return yield* executeTaskList(task, step, flow);
  }
}

function* countStep(task: Task, step: Step, { maxSteps }: Flow): Work<Record<string, never>> {
  const { steps } = task.machine.state.flow;
  if (STEP_TRAITS[step.type].bookkeeping && steps % BREATHE_EVERY === 0) {
    yield* task.perform({ type: 'yield' });
  }
  if (steps >= maxSteps) {
    const error = `The flow reached its maxSteps of ${maxSteps}. Mend the cycle or raise maxSteps, then resume.`;
    task.machine.stop({ status: 'failed', error });
  }
  task.checkStop();
  return {};
}

/** The flow asks the gate and then comes straight back, so that no step in between is repeated. */
function turnAside(task: Task, [reopening]: Reopening[]): void {
  if (!reopening) return;
  const { gate, changed } = reopening;
  const { visit: last = 0 } = task.machine.state.nodes.get(gate) ?? {};
  task.record({ type: 'gate.outdated', changed, returnTo: task.node }, { node: gate, visit: last + 1, attempt: 0 });
}

/** A gate that the flow turned aside to leads back, once it is approved, to the step that was waiting. */
function leadingBack(task: Task, flow: Flow, ending: NodeEnding): NodeEnding {
  const { returnTo } = task.machine.state.flow;
  const isApproved = ending.status === 'succeeded' && task.state.answer?.approved !== false;
  return returnTo !== undefined && isApproved && stepsOf(flow).has(returnTo)
    ? { ...ending, next: { to: returnTo } }
    : ending;
}

/** Gives nothing if the step did not start because the run is stopping, or has turned aside to a gate. */
function* runStep(task: Task, step: Step, flow: Flow): Work<NodeEnding | undefined> {
  const outdated = step.type === 'end' && task.state.status !== 'running' ? toAskBeforeEnding(task.machine) : [];
  if (outdated.length > 0) {
    turnAside(task, outdated);
    return undefined;
  }
  const about = { kind: step.type, name: step.name };
  const number = task.state.visit + (task.state.status === 'running' ? 0 : 1);
  const visited = yield* visit(task, {
    unit: step,
    about,
    number,
    retry: 'retry' in step ? step.retry : undefined,
    takesSlot: true,
    consider: () => countStep(task, step, flow),
    passOver(excuse: NodeEnding): NodeEnding {
      // It counts towards maxSteps, so that a cycle of such steps ends.
      task.record({ type: 'node.started', ...about }, { visit: number, attempt: 1 });
      return { ...excuse, next: along(usualTransition(step) ?? step.transitions[0]) };
    },
    askFirst: (gates) => turnAside(task, gates),
    work: () => byType(task, step, flow),
  });
  if (!visited || (task.machine.stopping && task.state.status !== 'running')) return undefined;
  const ending = leadingBack(task, flow, visited);
  task.record({ type: 'node.ended', ...about, ...ending }, { visit: number });
  return ending;
}

function enter(machine: Machine<Flow>, id: string | undefined): void {
  const { workflow, state } = machine;
  const step = id === undefined ? workflow.steps.find(({ type }) => type === 'start') : stepsOf(workflow).get(id);
  if (!step) throw new Error(`The flow has no step "${id}".`);
  machine.spawn(
    step.id,
    (task) => runStep(task, step, workflow),
    (ending) => {
      if (machine.stopping) return;
      if (!ending || ending.next) enter(machine, state.flow.at);
      else if (ending.status !== 'succeeded')
        machine.end({ status: 'failed', error: `"${step.name}" failed: ${ending.error}` });
      else machine.end({ status: 'succeeded', output: ending.summary, result: state.flow.lastOutput });
    },
  );
}

export function wakeFlow(machine: Machine<Flow>): Machine {
  machine.wake(() => enter(machine, machine.state.flow.at));
  return machine;
}
