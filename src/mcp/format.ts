// The file format, for a model that is to write a workflow. The keys come from the loader's own tables.
import { isObject } from '../expression/evaluate.ts';
import type { Json, JsonObject } from '../expression/types.ts';
import type { Shape } from '../record/record.ts';
import { AGENT_STEP, CONFIG, FLOW, STEP } from '../workflow/flow/keys.ts';
import { GRAPH, KIND_KEYS, NODE } from '../workflow/graph/keys.ts';
import { closed, type Keys } from '../workflow/key.ts';
import { AGENT } from '../workflow/shared-keys.ts';

/** Spellings and settings that only a file from another tool needs. */
const LEFT_OUT = /^(\$schema|dialect|The same as|Alone, the same as|Passed to Claude Code)/;

const objectOf = (data: Json | undefined): JsonObject => (isObject(data) ? data : {});

function typeOf(schema: JsonObject): string {
  const types = Array.isArray(schema.anyOf) ? schema.anyOf.map((one) => typeOf(objectOf(one))) : undefined;
  return [schema.enum ?? types ?? schema.type ?? []].flat().join('|');
}

/** A line for each key of a map, with the keys of its own maps below it. */
function linesOf(map: JsonObject, indent = ''): string[] {
  const required = [map.required].flat();
  return Object.entries(objectOf(map.properties)).flatMap(([name, given]) => {
    const schema = objectOf(given);
    const about = String(schema.description ?? '').replace(/ Milliseconds, or .*/, '');
    if (LEFT_OUT.test(name) || LEFT_OUT.test(about)) return [];
    const type = about === (schema.description ?? '') ? typeOf(schema) : 'duration';
    const line = `${indent}${name}${required.includes(name) ? '*' : ''}${type && ` (${type})`} ${about}`.trimEnd();
    const inner = [schema, schema.items, schema.additionalProperties].map(objectOf).find((one) => one.properties);
    return [line, ...(inner ? linesOf(inner, `${indent}  `) : [])];
  });
}

/** Each kind's own keys. Those of an agent are given once, and named where they apply. */
function kindLines(kinds: Record<string, Keys>, agent: Keys): string[] {
  return Object.entries(kinds).flatMap(([kind, table]) => {
    const isAgent = Object.keys(agent).every((name) => name in table);
    const own = Object.entries(table).filter(([name]) => !isAgent || !(name in agent));
    return [`## ${kind}${isAgent ? ', with the agent keys' : ''}`, ...linesOf(closed(Object.fromEntries(own)))];
  });
}

const PREAMBLE =
  'A workflow is YAML. Below, * marks a required key, and a duration is milliseconds or text such as 90s or 5m.';

const GRAPH_RULES = `# How a graph works
A node runs once all of its depends_on have succeeded, beside any other that is ready. It has exactly one kind's key.
Prompts, messages, env and with may hold $id.output and $id.output.field (of an ancestor only), $inputs.name, $ARGUMENTS and $ARTIFACTS_DIR.
bash, script and until_bash run as written, and read variables: "$TRAMLINE_NODE_<id>_OUTPUT", "$TRAMLINE_INPUTS_<name>", or one that the node's env sets.
A when compares outputs, not inputs: $scan.output.level == 'high' && $scan.status == 'succeeded'
To read a field of an agent's reply, give that node an output_schema.`;

const FLOW_RULES = `# How a flow works
One step runs at a time, from the start step to an end step, and steps may loop. A step's own keys go under config.
next is a step's id, or a map from labels to ids: a decision's branches, APPROVED and REVISE after a review, HAS_TASK and EMPTY after get_next_task, and FAILURE for a step that fails.
Text may hold {{input.name}}, {{steps.ID.output.field}}, {{steps.ID.summary}}, {{variable}} and {{currentTask.field}}. Quote a YAML value that starts with {{.
A shell step's output is {stdout, stderr, exitCode}, and each value is quoted for the shell where it stands.`;

const GRAPH_EXAMPLE = `name: mend
description: Make a change, test it, and commit it once approved.
inputs:
  goal: { required: true, description: What to change }
nodes:
  - id: plan
    prompt: "Plan this change, and edit nothing: $inputs.goal"
    output_schema: { type: object, required: [subject, steps], properties: { subject: { type: string }, steps: { type: string } } }
  - id: work
    depends_on: [plan]
    loop: { prompt: "Do this: $plan.output.steps", until_bash: npm test, max_iterations: 4 }
  - id: confirm
    depends_on: [work]
    approval: Commit as "$plan.output.subject"?
  - id: commit
    depends_on: [confirm]
    irreversible: true
    env: { SUBJECT: $plan.output.subject }
    bash: git commit --all --message "$SUBJECT"
`;

const FLOW_EXAMPLE = `name: mend
description: Make a change until the tests pass, and commit it once approved.
inputs:
  goal: { required: true, description: What to change }
maxSteps: 30
steps:
  - { id: begin, type: start, next: work }
  - id: work
    type: instruction
    config:
      prompt: |
        Do this, and give a commit subject as your summary: {{input.goal}}
        The last test run, if there was one: {{steps.test.output.stdout}}
    next: test
  - { id: test, type: shell, config: { command: npm test, verifyHash: true }, next: { PASS: confirm, FAILURE: work } }
  - { id: confirm, type: gate, config: { message: "Commit as {{steps.work.summary}}?" }, next: commit }
  - id: commit
    type: shell
    irreversible: true
    config: { command: "git commit --all --message {{steps.work.summary}}" }
    next: done
  - { id: done, type: end }
`;

function graphFormat(): string[] {
  return [
    GRAPH_RULES,
    '# The top level',
    ...linesOf(closed(GRAPH)),
    '# Every node',
    ...linesOf(closed(NODE)),
    '# The kinds of node',
    ...kindLines(KIND_KEYS, AGENT),
    '# The agent keys',
    ...linesOf(closed(AGENT)),
  ];
}

function flowFormat(): string[] {
  const { steps: _, ...top } = FLOW;
  return [
    FLOW_RULES,
    '# The top level, beside the list "steps"',
    ...linesOf(closed(top)),
    '# Every step',
    ...linesOf(closed(STEP)),
    "# Each type's config",
    ...kindLines(CONFIG, AGENT_STEP),
    '# The agent keys',
    ...linesOf(closed(AGENT_STEP)),
  ];
}

export function formatOf(shape: Shape): { format: string; example: string } {
  const [lines, example] = shape === 'graph' ? [graphFormat(), GRAPH_EXAMPLE] : [flowFormat(), FLOW_EXAMPLE];
  return { format: [PREAMBLE, ...lines].join('\n'), example };
}
