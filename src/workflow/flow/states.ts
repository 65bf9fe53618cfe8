// Every state that a run of a flow can be in, and the moves between them. A state is a step together with the counts
// that limit where it can go. A review with `maxIterations: 3` is three states, and the third has no REVISE move.
import { literalLength } from '../literal.ts';
import type { Flow, Step } from '../model.ts';
import { type Exit, exitsOf } from './exits.ts';

/** Counting stops once the states outnumber the steps by this many. Each step is then one state. */
const MAX_EXTRA_STATES = 50_000;
/** It also stops once the counts of all states, written as text, are this long. */
const MAX_COUNTS_SIZE = 20_000_000;

export interface FlowState {
  step: Step;
  /** At a step that uses a list: its pending tasks, if the file fixes their number. */
  tasks?: number;
  moves: Move[];
}

export interface Move extends Exit {
  to: FlowState;
}

export interface FlowStates {
  /** The first is the start. */
  states: FlowState[];
  /** False when there were too many counts to follow, so that every exit is taken to be always open. */
  exact: boolean;
}

interface Counts {
  /** For each review, how often it has said "revise" since it last approved. */
  revised: [string, number][];
  /** For each list that is written out in the file, its pending tasks. */
  pending: [string, number][];
  latest?: string;
  /** The list that the current task is from. */
  current?: string;
}

const NO_COUNTS: Counts = { revised: [], pending: [] };

export function statesOf(flow: Flow): FlowStates {
  const counted = explore(flow, true);
  return { states: counted ?? explore(flow, false) ?? [], exact: counted !== undefined };
}

function explore(flow: Flow, counting: boolean): FlowState[] | undefined {
  const steps = new Map(flow.steps.map((step) => [step.id, step]));
  const found = new Map<string, { state: FlowState; counts: Counts }>();
  let size = 0;
  function reach(step: Step, counts: Counts): FlowState {
    const key = JSON.stringify([step.id, counts.revised, counts.pending, counts.latest, counts.current]);
    const entry = found.get(key) ?? { state: { step, tasks: tasksAt(step, counts), moves: [] }, counts };
    found.set(key, entry);
    size += key.length;
    return entry.state;
  }

  for (const step of flow.steps) if (step.type === 'start') reach(step, NO_COUNTS);
  for (const { state, counts } of found.values()) {
    if (counting && (found.size > steps.size + MAX_EXTRA_STATES || size > MAX_COUNTS_SIZE)) return undefined;
    for (const exit of exitsOf(state.step, steps)) {
      const target = steps.get(exit.transition.to);
      const after = counting ? countsAfter(state, exit, counts) : counts;
      if (target && after) state.moves.push({ ...exit, to: reach(target, after) });
    }
  }
  return [...found.values()].map(({ state }) => state);
}

function tasksAt(step: Step, counts: Counts): number | undefined {
  const usesList = step.type === 'get_next_task' || step.type === 'execute_task_list';
  return usesList ? countOf(counts.pending, step.list ?? counts.latest) : undefined;
}

/** The counts after taking an exit, or nothing if they rule it out, as an empty list rules out HAS_TASK. */
function countsAfter({ step, tasks }: FlowState, { transition, failed }: Exit, counts: Counts): Counts | undefined {
  const withPending = (list: string | undefined, count: number | undefined): Counts =>
    list === undefined ? counts : { ...counts, pending: withCount(counts.pending, list, count) };
  switch (step.type) {
    case 'review': {
      if (failed) return counts;
      const revised = transition.label === 'REVISE' ? (countOf(counts.revised, step.id) ?? 0) + 1 : undefined;
      if (revised !== undefined && revised >= step.maxIterations) return undefined;
      return { ...counts, revised: withCount(counts.revised, step.id, revised) };
    }
    case 'create_task_list':
      return { ...withPending(step.list, literalLength(step.source)), latest: step.list };
    case 'get_next_task': {
      const hasTask = transition.label === 'HAS_TASK';
      if (tasks !== undefined && hasTask !== tasks > 0) return undefined;
      return { ...counts, current: hasTask && tasks !== undefined ? (step.list ?? counts.latest) : undefined };
    }
    case 'complete_task': {
      const before = countOf(counts.pending, counts.current);
      return { ...withPending(counts.current, before && before - 1), current: undefined };
    }
    case 'execute_task_list':
      if (failed && tasks === 0) return undefined;
      // After a failure, any number of the tasks may be left.
      return withPending(step.list ?? counts.latest, failed || tasks === undefined ? undefined : 0);
    default:
      return counts;
  }
}

function countOf(counts: [string, number][], name: string | undefined): number | undefined {
  return counts.find(([key]) => key === name)?.[1];
}

/** Sorted, so that equal counts are equal as text. */
function withCount(counts: [string, number][], name: string, count: number | undefined): [string, number][] {
  const others = counts.filter(([key]) => key !== name);
  return count === undefined
    ? others
    : [...others, [name, count] as [string, number]].sort(([a], [b]) => (a < b ? -1 : 1));
}
