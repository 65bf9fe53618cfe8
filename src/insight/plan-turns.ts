// The most agent turns that a run can take.
import { type FlowState, statesOf } from '../workflow/flow/states.ts';
import { cached } from '../workflow/gates/proof.ts';
import { abridged } from '../workflow/gates/prover.ts';
import { literalLength } from '../workflow/literal.ts';
import type { ChildCall, Flow, Graph, GraphNode, Program, Workflow } from '../workflow/model.ts';
import { convergingOf, reworksOf } from '../workflow/repeats.ts';
import { childNamed } from '../workflow/units.ts';
import { components, reversed } from '../workflow/walk.ts';

/** A number, or the reason why there is none. */
export type Turns = number | string;

type TurnsOfChild = (call: ChildCall) => Turns;

const NAMED_STEPS = 6;

export function turnCounter(program: Program): (workflow: Workflow) => Turns {
  const turnsOf = cached((workflow: Workflow): Turns => {
    const turns = workflow.shape === 'graph' ? graphTurns(workflow, ofChild) : flowTurns(workflow, ofChild);
    return typeof turns === 'string' || Number.isSafeInteger(turns) ? turns : 'It is too large to count.';
  });
  function ofChild(call: ChildCall): Turns {
    const child = childNamed(program, call.workflow);
    const turns = child ? turnsOf(child) : 0;
    return typeof turns === 'string' && !turns.startsWith('In "') ? `In "${call.workflow}": ${turns}` : turns;
  }
  return turnsOf;
}

/** One child for each item of a list, whose length may be unknown. */
function forEach(id: string, items: number | undefined, each: Turns): Turns {
  if (items === 0 || each === 0) return 0;
  if (items === undefined) return `"${id}" starts a child for each item of a list that is known only in the run.`;
  return typeof each === 'string' ? each : items * each;
}

/** Every `when` can hold, so the worst case is that each node runs as often as it may. */
function graphTurns(graph: Graph, ofChild: TurnsOfChild): Turns {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const converging = convergingOf(graph);
  const reworksOver = reversed(reworksOf(graph), ({ repeated }) => repeated);
  const groupOf = ({ parent }: GraphNode): GraphNode | undefined => (parent === undefined ? parent : nodes.get(parent));
  const roundsOf = (group: GraphNode): number => ('until' in group && group.until?.maxIterations) || 1;
  const outerVisits = ({ id }: GraphNode): number => (converging.has(id) && graph.converge?.maxRounds) || 1;

  /** How often an approval's count of rejections starts from nothing: in each round, but not on rework. */
  function freshStarts(node: GraphNode): number {
    const group = groupOf(node);
    return group ? freshStarts(group) + visitsOf(group) * (roundsOf(group) - 1) : outerVisits(node);
  }
  const reworksBy = (node: GraphNode): number =>
    node.kind === 'approval' && node.onReject ? freshStarts(node) * (node.onReject.maxAttempts - 1) : 0;
  const visitsOf = cached((node: GraphNode): number => {
    const group = groupOf(node);
    const visits = group ? visitsOf(group) * roundsOf(group) : outerVisits(node);
    return reworksOver(node.id).reduce((sum, { approval }) => sum + reworksBy(approval), visits);
  });

  function turnsPerVisit(node: GraphNode): Turns {
    if (node.kind === 'loop') return node.until.maxIterations;
    if (node.kind !== 'workflow') return 'agent' in node ? 1 : 0;
    return forEach(node.id, node.fanOut ? literalLength(node.fanOut.items) : 1, ofChild(node.call));
  }

  let total = 0;
  for (const node of graph.nodes) {
    const turns = turnsPerVisit(node);
    if (typeof turns === 'string') return turns;
    if (turns > 0) total += turns * visitsOf(node);
    if (node.kind === 'approval' && node.onReject && 'prompt' in node.onReject && reworksBy(node) > 0) {
      // A rework turn that failed is still owed when another approval's rework brings this one round again.
      total += reworksBy(node) + visitsOf(node) - freshStarts(node);
    }
  }
  return total;
}

/** The heaviest route through the flow's states. Reviews and literal lists are unrolled there, so a cycle has no bound. */
function flowTurns(flow: Flow, ofChild: TurnsOfChild): Turns {
  const { states, exact } = statesOf(flow);
  const next = ({ moves }: FlowState): FlowState[] => moves.map(({ to }) => to);
  function turnsAt({ step, tasks }: FlowState): Turns {
    if ('call' in step) return forEach(step.id, step.type === 'sub_workflow' ? 1 : tasks, ofChild(step.call));
    return 'prompt' in step ? 1 : 0;
  }

  const onward = new Map<FlowState, number>();
  for (const members of components(states, next).reverse()) {
    let own = 0;
    let after = 0;
    for (const state of members) {
      const turns = turnsAt(state);
      if (typeof turns === 'string') return turns;
      own += turns;
      for (const target of next(state)) after = Math.max(after, onward.get(target) ?? 0);
    }
    const isCycle = members.length > 1 || members.some((state) => next(state).includes(state));
    if (isCycle && own > 0) {
      return exact ? describeCycle(flow, members) : 'Its reviews and task lists combine in too many ways to count.';
    }
    for (const state of members) onward.set(state, own + after);
  }
  return (states[0] && onward.get(states[0])) ?? 0;
}

function describeCycle(flow: Flow, members: FlowState[]): string {
  const head = members.find(({ step, tasks }) => step.type === 'get_next_task' && tasks === undefined);
  if (head) return `"${head.step.id}" goes through a task list that is known only in the run.`;
  const inside = new Set(members.map(({ step }) => step));
  const ids = flow.steps.filter((step) => inside.has(step)).map(({ id }) => `"${id}"`);
  return `The cycle through ${abridged(ids, NAMED_STEPS).join(', ')} repeats for as long as its results say so.`;
}
