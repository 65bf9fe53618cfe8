// What each kind of node and each type of step is like. Other code asks here, and keeps no list of kinds of its own.
import type { GraphNode, Step } from './model.ts';

export type Kind = GraphNode['kind'] | Step['type'];

export interface Traits {
  /** Who does its work. The `members` are a group's, and the `engine` needs nobody else. */
  performer: 'agent' | 'process' | 'person' | 'child' | 'members' | 'engine';
  /** It succeeds only when a person approves, which makes it a gate. */
  approves?: true;
  /** It ends the run (or, for `cancel`, a branch of it) with this status. */
  ends?: 'succeeded' | 'cancelled';
}

export interface NodeTraits extends Traits {
  /** Which of the keys that all nodes share it honours. `surroundings` are `cwd` and `env`. */
  takes: readonly ('timeout' | 'retry' | 'surroundings' | 'output_schema')[];
  /** While it runs, it counts towards `max_parallel`. */
  takesSlot: boolean;
  /** It can change something outside the run, so it is irreversible inside an irreversible group. */
  acts: boolean;
  /** It goes round until a test passes. */
  repeats?: true;
}

export interface StepTraits extends Traits {
  /** What leads out of it: one transition, none, one for each of its own branches or options, or one for each of these labels. */
  exits: 'one' | 'none' | 'branches' | 'options' | readonly string[];
  /** It may have a FAILURE transition. */
  canFail?: true;
  /** It only steers the flow, which could not go on past it if `--answers` skipped it. So it is never irreversible. */
  steers?: true;
  /** It only changes the flow's variables or task lists. */
  bookkeeping?: true;
  /** Its success says nothing to a person, so the terminal's history leaves it out. */
  quiet?: true;
}

const ALL = ['timeout', 'retry', 'surroundings', 'output_schema'] as const;
const UNTIMED = ['retry', 'surroundings', 'output_schema'] as const;

export const NODE_TRAITS: Record<GraphNode['kind'], NodeTraits> = {
  prompt: { performer: 'agent', takes: ALL, takesSlot: true, acts: true },
  command: { performer: 'agent', takes: ALL, takesSlot: true, acts: true },
  loop: { performer: 'agent', takes: ALL, takesSlot: true, acts: true, repeats: true },
  bash: { performer: 'process', takes: ALL, takesSlot: true, acts: true },
  script: { performer: 'process', takes: ALL, takesSlot: true, acts: true },
  approval: { performer: 'person', takes: UNTIMED, takesSlot: false, acts: false, approves: true },
  ask: { performer: 'person', takes: [], takesSlot: false, acts: false },
  wait: { performer: 'engine', takes: ['timeout', 'retry', 'surroundings'], takesSlot: false, acts: false },
  cancel: { performer: 'engine', takes: [], takesSlot: false, acts: false, ends: 'cancelled' },
  apply: { performer: 'engine', takes: [], takesSlot: false, acts: true },
  workflow: { performer: 'child', takes: ['timeout', 'retry', 'output_schema'], takesSlot: true, acts: true },
  include: { performer: 'members', takes: UNTIMED, takesSlot: false, acts: true },
  loop_group: { performer: 'members', takes: UNTIMED, takesSlot: false, acts: true, repeats: true },
};

export const STEP_TRAITS: Record<Step['type'], StepTraits> = {
  start: { performer: 'engine', exits: 'one', steers: true, quiet: true },
  end: { performer: 'engine', exits: 'none', steers: true, ends: 'succeeded', quiet: true },
  stop: { performer: 'engine', exits: 'none', steers: true, ends: 'cancelled' },
  instruction: { performer: 'agent', exits: 'one', canFail: true },
  decision: { performer: 'agent', exits: 'branches', canFail: true, steers: true },
  gate: { performer: 'person', exits: 'one', steers: true, approves: true },
  ask: { performer: 'person', exits: 'options', canFail: true, steers: true },
  wait: { performer: 'engine', exits: 'one', canFail: true, steers: true },
  shell: { performer: 'process', exits: 'one', canFail: true },
  review: { performer: 'agent', exits: ['APPROVED', 'REVISE'], canFail: true, steers: true },
  set_variable: { performer: 'engine', exits: 'one', bookkeeping: true, quiet: true },
  create_task_list: { performer: 'engine', exits: 'one', bookkeeping: true },
  get_next_task: { performer: 'engine', exits: ['HAS_TASK', 'EMPTY'], steers: true, bookkeeping: true },
  complete_task: { performer: 'engine', exits: 'one', bookkeeping: true, quiet: true },
  sub_workflow: { performer: 'child', exits: 'one', canFail: true },
  execute_task_list: { performer: 'child', exits: 'one', canFail: true },
};

const BY_NAME = new Map<string, Traits & Partial<NodeTraits & StepTraits>>([
  ...Object.entries(NODE_TRAITS),
  ...Object.entries(STEP_TRAITS),
]);

/** For the `kind` in an event or a record, which is a node's kind or a step's type. An unknown one has no traits. */
export function traitsOf(kind: string): Partial<NodeTraits & StepTraits> {
  return BY_NAME.get(kind) ?? {};
}

/** Whether an agent, a process or a child does the work, so that its output is a result of the run. */
export function doesWork(kind: string): boolean {
  const { performer } = traitsOf(kind);
  return performer === 'agent' || performer === 'process' || performer === 'child';
}

/** Whether a failure with no FAILURE transition still goes on, when the next step is a decision that can inspect it. */
export function failsIntoDecision(type: Step['type']): boolean {
  const { canFail, exits } = STEP_TRAITS[type];
  return canFail === true && exits === 'one';
}
