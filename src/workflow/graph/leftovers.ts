// The keys of a graph that need more than "unknown" said about them.
import type { Leftovers } from '../fields.ts';
import { AGENT, ATTEMPT, TOOL_KEYS } from '../shared-keys.ts';
import { KIND_KEYS, KINDS } from './keys.ts';

const GUARDED = ['depends_on', 'when', 'trigger_rule', 'irreversible', 'sandbox', 'secrets', ...TOOL_KEYS];

function table(rows: Record<string, string[]>): Map<string, string> {
  return new Map(Object.entries(rows).flatMap(([value, keys]) => keys.map((key) => [key, value] as const)));
}

const SYNONYMS = table({
  depends_on: ['needs', 'after', 'depends', 'dependencies', 'dependency'],
  when: ['if', 'condition'],
  trigger_rule: ['trigger'],
  allowed_tools: ['tools'],
  denied_tools: ['disallowed_tools', 'disallowedTools', 'deny_tools'],
});

/** Keys of keelson and Archon, under what happens instead. */
const FOREIGN = table({
  'it belongs on a node, beside "id"': ['memory', 'notebook'],
  'every run starts new conversations': ['persist_session', 'persist_sessions'],
  'no container is started; "sandbox" confines a node': ['container'],
  'write "effort" here': ['modelReasoningEffort'],
  "the agent's own settings decide this": ['betas', 'webSearchMode', 'additionalDirectories', 'pi'],
  'outputs are stored with the run, with no type': ['output_type'],
  "the run's status comes from its nodes alone": ['evidence_policy', 'outcome_field'],
  'nothing is checked before the run; test for it in a first node': ['requires'],
  'any run can pause for a person': ['interactive'],
});

/** The keys that one kind has to itself, such as `runtime`. */
const OF_ONE_KIND = KINDS.map((kind) => [
  `it is for "${kind}" nodes`,
  Object.keys(KIND_KEYS[kind]).filter((key) => key !== kind && key !== 'via'),
]);

/** Keys that mean something on other kinds of node. A later row outranks an earlier one. */
export const ELSEWHERE = table({
  ...Object.fromEntries(OF_ONE_KIND),
  'it is for nodes that an agent performs': Object.keys(AGENT),
  'it is for "workflow" and "include" nodes': ['with'],
  'it is for "bash" nodes, loops and groups': ['errexit'],
  'it does nothing on this kind of node': ['cwd', 'env', 'worktree', 'isolation', ...Object.keys(ATTEMPT)],
  'it does nothing on this kind of node, though "approval" and "ask" take it inside their maps': ['timeout'],
});

function isNodeKey(key: string): boolean {
  return (ELSEWHERE.has(key) || key === 'always_run') && !GUARDED.includes(key);
}

export const TOP_LEFTOVERS: Leftovers = {
  guarded: [...TOOL_KEYS, 'sandbox', 'secrets'],
  unhonoured: (key) => FOREIGN.get(key),
};
/** For the map under a node's kind, such as `loop`. */
export const INNER_LEFTOVERS: Leftovers = {
  guarded: GUARDED,
  unhonoured: (key) => FOREIGN.get(key) ?? (isNodeKey(key) ? 'it belongs on the node, beside "id"' : undefined),
};
export const NODE_LEFTOVERS: Leftovers = {
  guarded: GUARDED,
  synonyms: SYNONYMS,
  unhonoured: (key) => FOREIGN.get(key) ?? ELSEWHERE.get(key),
};
