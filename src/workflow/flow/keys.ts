// Every key of a flow and of its steps. The loader, `tramline schema` and the types for packages all come from these.

import { rounded } from '../../expression/json.ts';
import { MAX_DURATION_MS } from '../duration.ts';
import type { Fields } from '../fields.ts';
import {
  count,
  custom,
  flag,
  type Keys,
  keys,
  mapping,
  nestedList,
  oneOf,
  raw,
  required,
  requiredText,
  text,
  texts,
} from '../key.ts';
import { MEMORY } from '../memory-keys.ts';
import type { Step } from '../model.ts';
import { CONFINEMENT } from '../sandbox-keys.ts';
import { AGENT, ATTEMPT, errexit, HEADER, OWN_WORKTREE, via } from '../shared-keys.ts';
import { ASK, answerTimeout, WAIT } from '../waiting.ts';

const isolation = oneOf('Whether the work is done in a conversation of its own.', ['subagent', 'inline']);
export const LIST = keys({ taskListName: text('The list to use. The latest by default.') });

export const AGENT_STEP = {
  ...keys({
    prompt: requiredText('What to ask of the agent.', 'what to ask of the agent'),
    instructionFileIds: texts('Files instructions/<id>.md that follow the prompt.'),
    isolation,
  }),
  ...AGENT,
  ...ATTEMPT,
  ...OWN_WORKTREE,
  ...MEMORY,
  ...CONFINEMENT,
};

export const CALL = keys({
  ...CONFINEMENT,
  worktree: OWN_WORKTREE.worktree,
  workflowId: requiredText("The child's name or id.", "the child's name or id"),
  inputMapping: mapping("The child's inputs. A lone placeholder keeps its value's type."),
});

export const BRANCH = keys({
  label: requiredText('The answer that chooses this branch.', 'the answer that chooses this branch'),
  transitionId: text('By default, the transition with the same label.'),
  isDefault: flag('Taken when the answer names no branch.'),
});

function readExitCodes(config: Fields, name: string): number[] | undefined {
  const written = rounded(config.raw(name));
  if (written === undefined) return undefined;
  const codes = Array.isArray(written) ? written : [written];
  const isCode = (code: unknown): code is number => Number.isInteger(code) && Number(code) >= 0 && Number(code) <= 255;
  if (codes.length > 0 && codes.every(isCode)) return codes;
  const message = `"${name}" must list one or more whole numbers from 0 to 255, such as [0, 1].`;
  return config.error(name, 'invalid-value', message);
}

/** Read as milliseconds. */
function readSeconds(config: Fields, name: string): number | undefined {
  const seconds = config.quantity(name);
  if (seconds === undefined) return undefined;
  if (typeof seconds === 'number' && seconds > 0 && seconds * 1000 <= MAX_DURATION_MS) return Math.ceil(seconds * 1000);
  return config.wrong(name, 'a number of seconds above 0, up to 100 years');
}

function readCapture(config: Fields, name: string): boolean | string | undefined {
  const capture = config.raw(name);
  if (capture === undefined || typeof capture === 'boolean') return capture;
  if (typeof capture === 'string' && capture.trim()) return capture;
  return config.wrong(name, 'true, false or the path of a file');
}

/** For each type of step, the keys of its `config`. */
export const CONFIG = {
  start: {},
  end: keys({ summaryTemplate: text("The run's completion message.") }),
  stop: keys({ message: text('Why the run is cancelled.') }),
  instruction: AGENT_STEP,
  decision: {
    ...AGENT_STEP,
    ...keys({
      branches: required(
        nestedList(BRANCH, { minItems: 1 }),
        'a list such as [{label: PASS}, {label: FAIL, isDefault: true}]',
      ),
      allowSummaryFallback: flag('Look for a label in the summary, just before taking the default.'),
    }),
  },
  gate: keys({ message: requiredText('The question to ask.', 'the question to ask'), via, timeout: answerTimeout }),
  ask: ASK,
  wait: { ...WAIT, timeout: ATTEMPT.timeout },
  shell: keys({
    ...MEMORY,
    ...CONFINEMENT,
    worktree: OWN_WORKTREE.worktree,
    command: requiredText('Each {{value}} is quoted for its position.', 'the command to run'),
    expectedExitCodes: custom<number[]>(
      { type: ['array', 'integer'], minItems: 1, items: { type: 'integer', minimum: 0, maximum: 255 } },
      readExitCodes,
    ),
    timeoutSeconds: custom<number>({ type: 'number', exclusiveMinimum: 0 }, readSeconds),
    captureStdout: flag('Keep stdout in the result. True by default.'),
    stdoutMaxBytes: count('65,536 by default; 0 keeps none.', 0),
    stderrMaxBytes: count('65,536 by default; 0 keeps none.', 0),
    captureToFile: custom<boolean | string>(
      { type: ['boolean', 'string'], description: 'Keep the output in a file: true, or its path.' },
      readCapture,
    ),
    verifyHash: flag("Check a host agent's report against the captured file."),
    errexit,
    isolation,
  }),
  review: {
    ...AGENT_STEP,
    ...keys({ maxIterations: count('A revise on this run of the review approves. 3 by default.') }),
  },
  set_variable: keys({
    variableName: requiredText('Read as {{name}}.', 'the name that {{…}} reads it by'),
    valueTemplate: required(
      raw<string>({ description: 'Kept parsed if it is JSON.' }),
      'the value, as text with placeholders',
    ),
  }),
  create_task_list: keys({
    source: required(
      raw<string>({ type: ['string', 'array'], description: 'A JSON array of objects.' }),
      'a JSON array of objects, such as "{{steps.plan.output.tasks}}"',
    ),
    name: text("The step's id by default."),
  }),
  get_next_task: LIST,
  complete_task: {},
  sub_workflow: CALL,
  execute_task_list: {
    ...CALL,
    ...LIST,
    ...keys({ maxParallel: count('How many children run at once. 1 by default.') }),
  },
} satisfies Record<Step['type'], Keys>;

export const STEP_TYPES = Object.keys(CONFIG) as Step['type'][];

/** What stands beside a step's `config`. */
export const STEP = keys({
  id: requiredText('What transitions know the step by.', 'the id that transitions know the step by'),
  name: text('The id by default.'),
  description: text('A note for readers.'),
  type: required(oneOf('What the step does.', STEP_TYPES), `one of ${STEP_TYPES.join(', ')}`),
  config: custom<unknown, Fields | undefined>({ type: 'object' }, (fields, name) => fields.map(name)),
  next: raw<string | Record<string, string>>({
    type: ['string', 'object'],
    additionalProperties: { type: 'string' },
    description: "The next step's id, or a map from labels to ids.",
  }),
  worktree: OWN_WORKTREE.worktree,
  irreversible: flag('Marks a deploy, a send or a delete, which must be behind a gate.'),
  via,
});

export const TRANSITION = keys({
  id: text('What a branch knows the transition by.'),
  from: requiredText('The id of the step that it leaves.', 'the id of the step that it leaves'),
  to: requiredText('The id of the step that it leads to.', 'the id of the step that it leads to'),
  label: text("A branch's label, or FAILURE, APPROVED, REVISE, HAS_TASK or EMPTY."),
});

export const FLOW = {
  ...HEADER,
  ...keys({
    id: text('Another name that the flow is found by.'),
    maxSteps: count('Fail the run after this many steps. 100,000 by default.'),
    steps: required(nestedList(STEP), 'a list of steps, from a start step to an end step'),
    transitions: nestedList(TRANSITION),
  }),
};
