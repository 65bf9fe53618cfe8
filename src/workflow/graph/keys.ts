// Every key of a graph and of its nodes. The loader, `tramline schema` and the types for packages all come from these.

import type { JsonObject } from '../../expression/types.ts';
import type { Fields } from '../fields.ts';
import {
  count,
  custom,
  type Definition,
  type Duration,
  filledText,
  flag,
  type Keys,
  keys,
  mapping,
  nested,
  oneOf,
  raw,
  required,
  requiredText,
  text,
  textOrMap,
  texts,
  type Written,
} from '../key.ts';
import { MEMORY } from '../memory-keys.ts';
import type { GraphNode } from '../model.ts';
import { CONFINEMENT } from '../sandbox-keys.ts';
import { AGENT, ATTEMPT, errexit, HEADER, OWN_WORKTREE, via } from '../shared-keys.ts';
import { ASK, answerTimeout, WAIT } from '../waiting.ts';

const NODE_LIST: JsonObject = { type: 'array', minItems: 1, items: { $ref: '#/definitions/node' } };
/** Read by layout.ts, whose message for a missing list depends on where it stands. */
const nodes: Definition<unknown[], Fields[] | undefined, true> = {
  schema: NODE_LIST,
  required: true,
  read: (fields, name) => fields.maps(name),
};

export const CONVERGE = keys({
  gate: required(
    text('This node and its ancestors repeat until it succeeds.'),
    'the id of the node whose success ends the rounds',
  ),
  max_rounds: count('3 by default.'),
  on_exhaust: oneOf('What follows the last round.', ['fail', 'approval']),
});

export const GRAPH = {
  ...HEADER,
  ...keys({
    nodes,
    scheduling: oneOf('With layered, each topological layer waits for the whole of the last.', ['eager', 'layered']),
    max_parallel: count('Nodes at once. 64 by default.'),
    returns: text("The node whose output is the run's."),
    converge: nested(CONVERGE),
    provider_required: flag("Refuse a run in which another provider would take the place of the file's."),
  }),
  thinking: AGENT.thinking,
};

export const ISOLATION = keys({
  isolation: oneOf("Archon's: worktree is `worktree: {merge: false}`, on a branch that is kept.", [
    'inherit',
    'worktree',
  ]),
});

/** What a node of any kind may have. Its traits say which of them the kind honours. */
export const NODE = {
  ...keys({
    id: requiredText('What other nodes know it by.', 'the node an id', ['string', 'number']),
    description: text('A note for readers.'),
    depends_on: texts('The ids of the nodes that it waits for.'),
    when: text("A comparison such as $check.output == 'ok'."),
    trigger_rule: oneOf('How its dependencies must have ended.', [
      'all_success',
      'one_success',
      'none_failed_min_one_success',
      'all_done',
    ]),
    always_run: flag('Run it again on resume.'),
    mutates_checkout: flag('With false, the node fails if it changes the files of its repository.'),
    irreversible: flag('It needs an approval above it, and never starts twice unasked.'),
    cwd: text('The folder that it runs in.'),
    env: custom<Record<string, string>, Fields | undefined>(
      { type: 'object', additionalProperties: { type: ['string', 'number', 'boolean'] }, description: 'Variables.' },
      (fields, name) => fields.map(name),
    ),
  }),
  ...ATTEMPT,
  ...OWN_WORKTREE,
  ...ISOLATION,
  ...MEMORY,
  ...CONFINEMENT,
};

export const UNTIL = keys({
  until: filledText('The signal that ends it: inside a tag pair, or alone on a line.', 'the word that ends the loop'),
  until_bash: filledText(
    'A command that exits 0 when the work is done.',
    'a command that exits 0 when the work is done',
  ),
  max_iterations: required(
    count('Reaching this many without finishing fails the node.'),
    'the most times that the loop may repeat',
  ),
  fresh_context: flag('Start a new conversation each time.'),
  interactive: flag('Ask a person after each iteration.'),
  signal_completes: flag('An interactive loop finishes without asking. It is then no approval.'),
  gate_message: text('What that person is asked.'),
});

const LOOP = {
  ...keys({ prompt: text('The prompt of each turn.'), command: text('A command in its place.') }),
  ...UNTIL,
};

export const ON_REJECT = keys({
  prompt: filledText('Run this, and ask again.', 'the text of the prompt'),
  rerun: text('Repeat this ancestor and the nodes between, and ask again.'),
  max_attempts: count('This rejection cancels the run. The third by default.'),
});

export const APPROVAL = keys({
  message: requiredText('What the person is asked.', 'the question to ask'),
  via,
  timeout: answerTimeout,
  on_reject: nested(ON_REJECT),
});

export const CANCEL = keys({
  reason: requiredText("The run's error.", 'the reason for stopping'),
  scope: oneOf('What is stopped.', ['run', 'branch']),
});

export const APPLY = keys({
  from: requiredText('A node above it that has worktree: {merge: false}.', 'the id of the node whose changes to apply'),
  item: custom<string | number, string | undefined>(
    { type: ['string', 'integer'], description: "Only this item of that node's fan-out, counting from 0." },
    (fields, name) => fields.text(name),
  ),
});

export const FAN_OUT = keys({
  items: required(
    raw<string | unknown[]>({ type: ['string', 'array'], description: 'A list, or a reference to a JSON array.' }),
    'a list, or a reference to a JSON array',
  ),
  as: text('The input that each item is given as.'),
  max_parallel: count('Children at once. 8 by default.'),
  join: oneOf('Whether a failed child fails the node.', ['all_success', 'all_done']),
});

const waitMap = textOrMap(
  'Waits for a time, an event or a command. A duration alone is short for {for: DURATION}.',
  WAIT,
);
const durationOrWait: Definition<Duration | Written<typeof WAIT>, Fields | undefined, true> = {
  ...waitMap,
  schema: { ...waitMap.schema, type: ['string', 'number', 'object'] },
};

const RUNTIMES = ['node', 'bun', 'uv'] as const;
export const WITH = keys({ with: mapping('The inputs of the child or included workflow.') });
export const SHELL = keys({ errexit });

/** For each kind: the key that makes a node that kind, and the others that only some kinds have. */
export const KIND_KEYS = {
  prompt: { ...keys({ prompt: requiredText('One agent turn.', 'the text of the prompt') }), ...AGENT },
  command: {
    ...keys({
      command: requiredText(
        'One agent turn, with the prompt in commands/<name>.md.',
        'the name of a file in commands/',
      ),
    }),
    ...WITH,
    ...AGENT,
  },
  loop: { ...keys({ loop: required(nested(LOOP), 'a map') }), ...AGENT, ...SHELL },
  bash: keys({
    bash: requiredText('Source that bash runs as written.', 'the commands to run', ['string', 'boolean']),
    errexit,
  }),
  script: {
    ...keys({
      script: requiredText(
        'Source, or the name of a file in scripts/.',
        'the source, or the name of a file in scripts/',
      ),
      runtime: required(oneOf('What runs the script.', RUNTIMES), `one of ${RUNTIMES.join(', ')}`),
      deps: texts('Packages that a uv script needs.'),
    }),
    ...WITH,
  },
  approval: { ...keys({ approval: textOrMap('Waits for a person.', APPROVAL), via }), ...AGENT },
  ask: keys({ ask: textOrMap('Asks a person for text, or to choose among options.', ASK), via }),
  wait: keys({ wait: durationOrWait, errexit }),
  cancel: keys({ cancel: textOrMap('Stops the run.', CANCEL) }),
  apply: keys({ apply: textOrMap("Merges the changes that a node kept aside into the run's files.", APPLY) }),
  workflow: {
    ...keys({
      workflow: requiredText('Runs this graph or flow as a child.', 'the name of a workflow'),
      input: text("The child's free text."),
      fan_out: nested(FAN_OUT),
    }),
    ...WITH,
  },
  include: {
    ...keys({ include: requiredText("Inlines this graph's nodes.", 'the name of a graph') }),
    ...SHELL,
    ...WITH,
    ...AGENT,
  },
  loop_group: {
    ...keys({ loop_group: required(nested({ ...keys({ nodes }), ...UNTIL }), 'a map') }),
    ...AGENT,
    ...SHELL,
  },
} satisfies { [Kind in GraphNode['kind']]: Keys & Record<Kind, unknown> };

export const KINDS = Object.keys(KIND_KEYS) as GraphNode['kind'][];
