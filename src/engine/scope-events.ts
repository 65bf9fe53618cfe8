// How a scope starts and resumes, and what its end tells its parent.
import type { Program, Workflow } from '../workflow/model.ts';
import { answersOfChild, gatesOf } from './approval/check.ts';
import { inheritedIn } from './approval/inherited.ts';
import { hasAsking } from './approval/units.ts';
import type { ChildRequest, ToChild } from './effects.ts';
import type { ChildEnding, Choices } from './events.ts';
import { ResumeRefused } from './failure.ts';
import { allBegun, allBegunItems } from './irreversible.ts';
import { outlineOf } from './outline.ts';
import { admitResume, planResume } from './resume.ts';
import { nodeState, type ScopeState } from './state.ts';
import type { Engine } from './task.ts';

export function workflowOf(program: Program, call: string | undefined): Workflow {
  const workflow = call === undefined ? program.root : program.children[call];
  if (!workflow) throw new ResumeRefused(`The workflow no longer has the child "${call}".`);
  return workflow;
}

export function recordStart(
  engine: Engine,
  scope: string,
  call: string | undefined,
  given: ChildRequest['action'] & { kind: 'start' },
): void {
  const workflow = workflowOf(engine.program, call);
  const { name, shape, hash } = workflow;
  const choices = given.choices?.rerun.length || given.choices?.assumeDone.length ? given.choices : undefined;
  const about = {
    workflow: name,
    call,
    shape,
    hash,
    outline: outlineOf(workflow),
    inherited: inheritedIn(engine.program, scope),
    consent: choices,
    fromParent: given.fromParent,
  };
  engine.record({
    type: 'run.started',
    at: engine.now,
    scope,
    ...about,
    inputs: given.inputs,
    arguments: given.arguments,
  });
  if (given.assignment) engine.record({ type: 'workspace.assigned', at: engine.now, scope, ...given.assignment });
}

export function recordResume(
  engine: Engine,
  state: ScopeState,
  choices: Choices,
  how: { from?: string } & ToChild = {},
): void {
  const { from, fromParent } = how;
  const workflow = workflowOf(engine.program, state.call);
  const { plan, defaults } = admitResume(gatesOf(engine.program, workflow, state), workflow, choices, from);
  const here = { at: engine.now, scope: state.scope };
  const about = {
    hash: workflow.hash,
    outline: outlineOf(workflow),
    inherited: inheritedIn(engine.program, state.scope),
  };
  const given = { consent: choices, fromParent, from: plan.from ?? from, defaults };
  engine.record({ type: 'run.resumed', ...here, ...about, ...given });
  if (how.assignment) engine.record({ type: 'workspace.assigned', ...here, ...how.assignment });
  for (const message of plan.notices) engine.record({ type: 'run.notice', ...here, message });
  for (const { changed, ...reset } of plan.resets) {
    const key = { ...here, node: reset.node, visit: nodeState(state, reset.node).visit + 1, attempt: 0 };
    engine.record({ type: 'node.reset', ...reset, ...key });
    if (changed) engine.record({ type: 'gate.outdated', changed, ...key });
  }
}

export function endingOf(program: Program, state: ScopeState, refused?: string): ChildEnding {
  const own = refused === undefined && state.ending ? state.ending : { status: 'failed' as const, error: refused };
  const workflow = program.children[state.call ?? ''];
  const isSameShape = workflow?.shape === state.shape;
  const answers = isSameShape && hasAsking(program, workflow) && answersOfChild(gatesOf(program, workflow, state));
  const irreversible = allBegun(state);
  const ending = {
    ...own,
    ...answers,
    aside: state.workspace.aside,
    irreversible,
    items: irreversible.length > 0 ? allBegunItems(state) : undefined,
  };
  if (ending.status === 'succeeded' || irreversible.length === 0) return { ...ending, unfinished: [] };
  try {
    return { ...ending, unfinished: planResume(workflowOf(program, state.call), state).again };
  } catch (error) {
    if (!(error instanceof ResumeRefused)) throw error;
    return { ...ending, unfinished: irreversible };
  }
}
