// The keys that graphs and flows share. Those of one shape are in graph/keys.ts and flow/keys.ts.

import { isObject } from '../expression/evaluate.ts';
import { rounded } from '../expression/json.ts';
import type { Json, JsonObject } from '../expression/types.ts';
import type { Fields } from './fields.ts';
import { schemaProblem } from './json-schema.ts';
import {
  amount,
  closed,
  count,
  custom,
  duration,
  filledText,
  flag,
  type Keys,
  keys,
  type Mapping,
  nested,
  nestedList,
  type Optional,
  oneOf,
  raw,
  readAll,
  requiredText,
  text,
  texts,
  type Values,
  type Written,
} from './key.ts';
import { CONFINEMENT } from './sandbox-keys.ts';
import { UNATTENDED } from './triggers/keys.ts';

const model = text('A model, a tier (fast, balanced, deep) or auto. It may hold markers.');
const effort = text('How hard the model thinks.');
const maxBudgetUsd = amount('The same as max_cost_usd.');
export const errexit = flag('Stop a shell at the first command that fails, in a pipeline too. False by default.');
export const via = oneOf('An answer that a host agent relays does not count.', ['person']);

export const FALLBACK = keys({
  provider: filledText("By default, the first choice's.", 'the name of a provider'),
  model: filledText('A model, a tier or auto.', 'a model or a tier'),
});

/** Of a file, and of a node or step that an agent performs. */
export const OUTAGE = keys({
  fallback: nestedList(FALLBACK, {
    description: 'Who is tried next when the quota is spent, or the provider is down after its retries.',
  }),
  fallbackModel: filledText('A last fallback, on the same provider.', 'a model or a tier'),
  on_quota: oneOf('With wait, sleep until a spent quota is reset, and then go on.', ['fail', 'wait']),
});

export const INPUT = keys({
  required: flag('Refuse a run that lacks it.'),
  default: raw({ description: 'Its value when none is given.' }),
  description: text('Shown when it is asked for.'),
  type: oneOf('Text is converted to this type.', ['string', 'number', 'integer', 'boolean', 'array', 'object']),
  enum: custom<unknown[], Json[] | undefined>(
    { type: 'array', description: 'The values that it can have.' },
    (fields, name) => fields.list(name),
  ),
});

const WORKTREE = keys({
  enabled: flag('Whether to make one.'),
  branch: text('The name of its branch.'),
  base: text('The commit or branch that it starts at. By default, the HEAD of the checkout.'),
  copy: texts('Patterns for ignored files to bring from the checkout, such as .env.'),
  setup: text('A command that is run once in each new worktree, such as npm ci.'),
});

/** `true` or `false`, or a map that has `enabled`. */
function switchOrMap<Table extends Keys>(
  description: string,
  table: Table,
): Optional<boolean | Written<Table>, Partial<Values<Table>>> {
  return custom({ ...closed(table), type: ['object', 'boolean'], description }, (fields, name) => {
    const map = isObject(fields.raw(name)) && fields.map(name);
    const enabled = map ? undefined : fields.flag(name);
    return map ? readAll(table, map) : enabled === undefined ? undefined : ({ enabled } as Partial<Values<Table>>);
  });
}

/** Of a node or step that works on files. */
export const OWN_WORKTREE = keys({
  worktree: switchOrMap(
    "Work in a private copy of the run's files, one for each child, and merge the changes back on success.",
    keys({ enabled: flag('Whether to.'), merge: flag('With false, the changes are kept aside for an apply node.') }),
  ),
});

/** The top level of a file. */
export const HEADER = keys({
  $schema: raw<string>({ type: 'string' }),
  name: requiredText('The name that the workflow is run by.', 'the name that the workflow is run by'),
  description: text('What it is for.'),
  dialect: oneOf("Read the file as another tool's.", ['native', 'keelson', 'archon']),
  status: oneOf('A draft runs only from the command line.', ['draft', 'published']),
  tags: texts('Labels for the catalog.'),
  inputs: custom<Record<string, Written<typeof INPUT>>, Fields | undefined>(
    {
      type: 'object',
      description: 'The inputs that a run takes, by name.',
      additionalProperties: { ...closed(INPUT), type: ['object', 'null'] },
    },
    (fields, name) => fields.map(name),
  ),
  provider: text('The provider of every agent turn that names none.'),
  model,
  effort,
  ...OUTAGE,
  max_cost_usd: amount('Stop the run, children included, once it has cost more.'),
  maxBudgetUsd,
  max_agent_turns: count('Stop the run after this many turns. 1,000 by default.', 0),
  worktree: switchOrMap('Run in a new git worktree.', WORKTREE),
  checkpoints: flag('Record the files around each node. By default, a run with an agent or a worktree does.'),
  requiresProject: flag('Refuse to run outside a git repository.'),
  locking: oneOf('Guards a run against others in the same checkout.', ['exclusive', 'shared']),
  mutates_checkout: flag('The same as locking: exclusive.'),
  ...UNATTENDED,
  snapshot: text("The key under which each successful run's output is published."),
  errexit,
  sandbox: CONFINEMENT.sandbox,
});

export const RETRY = keys({
  max_attempts: count('Attempts after the first.', 0),
  delay_ms: duration('The first delay, which then doubles.'),
  on_error: oneOf('Which failures to retry.', ['transient', 'all']),
});

function jsonSchema(description: string): Optional<Mapping, JsonObject> {
  return custom({ type: 'object', description }, (fields, name) => {
    const schema = rounded(fields.object(name));
    const problem = schema && schemaProblem(schema);
    if (problem) {
      fields.error([name, ...problem.path], 'invalid-schema', `"${name}" is not a JSON Schema: ${problem.message}.`);
    }
    return schema;
  });
}

/** Of a graph's node, and of a flow's agent step. */
export const ATTEMPT = keys({
  timeout: duration('How long an attempt may take.'),
  retry: nested(RETRY),
  output_schema: jsonSchema('A JSON Schema that the output must match.'),
  output_format: jsonSchema('Alone, the same as output_schema.'),
});

export const TOOL_KEYS = ['allowed_tools', 'denied_tools'] as const;

/** A list of tools, or one text with commas between them. A comma inside a pattern's brackets divides nothing. */
export function readTools(fields: Fields, name: string): string[] | undefined {
  const written = fields.data[name];
  if (name === 'allowed_tools' && written === null) fields.wrong(name, 'a list of tools', ' Write [] to allow none.');
  const tools = fields.texts(name);
  if (typeof written !== 'string') return tools;
  return (written.match(/(?:[^,(]|\([^)]*\)?)+/g) ?? []).map((tool) => tool.trim()).filter(Boolean);
}

const RESUME = keys({
  resume: requiredText('The id of the one to continue.', 'the id of the one whose conversation to continue'),
});

type ContextChoice = 'fresh' | 'shared' | { resume: string };

function readContext(fields: Fields, name: string): ContextChoice | undefined {
  const map = isObject(fields.raw(name)) && fields.map(name);
  if (!map) return fields.oneOf(name, ['fresh', 'shared']);
  const { resume } = readAll(RESUME, map);
  return resume ? { resume } : undefined;
}

/** Of a node or step that an agent performs. */
export const AGENT = keys({
  provider: text('Who takes the turn.'),
  model,
  model_by_provider: custom<Record<string, string>>(
    { type: 'object', additionalProperties: { type: 'string' }, description: 'A model for each.' },
    (fields, name) => fields.record(name, (models, provider) => models.text(provider)),
  ),
  effort,
  ...OUTAGE,
  systemPrompt: text("The agent's system prompt."),
  allowed_tools: { ...texts('The only tools that the agent has. [] means none.'), read: readTools } as Optional<
    string[]
  >,
  denied_tools: { ...texts('Tools that the agent does not have.'), read: readTools } as Optional<string[]>,
  require_tool_call: texts('The turn fails unless it has called each of these tools with success.'),
  fail_on_tool_error: flag('The turn fails if any call of a tool fails or is refused.'),
  idle_timeout: duration('How long a turn may make no progress.'),
  max_cost_usd: amount('The most that it may cost.'),
  maxBudgetUsd,
  mcp: text('The path of a file of MCP servers.'),
  context: custom<ContextChoice>(
    { description: 'Which conversation to continue.', anyOf: [{ enum: ['fresh', 'shared'] }, closed(RESUME)] },
    readContext,
  ),
  hooks: raw<Mapping>({ description: 'Passed to Claude Code.' }),
  skills: texts('Passed to Claude Code.'),
  agents: raw<Mapping>({ description: 'Passed to Claude Code.' }),
  thinking: raw({ description: 'Passed to Claude Code.' }),
  settingSources: texts("Which of the user's and the project's own agent settings are read."),
});
