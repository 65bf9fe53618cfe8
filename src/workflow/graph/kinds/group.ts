import { asText, isObject } from '../../../expression/evaluate.ts';
import { compact } from '../../../expression/text.ts';
import type { JsonObject, Template } from '../../../expression/types.ts';
import { checkInputs } from '../../calls.ts';
import { ON_KEY, present } from '../../fields.ts';
import type { Opened } from '../../library.ts';
import { readLimits } from '../../limits.ts';
import type { AgentLimits, GroupNode } from '../../model.ts';
import { GRAPH, UNTIL } from '../keys.ts';
import { INNER_LEFTOVERS, TOP_LEFTOVERS } from '../leftovers.ts';
import { type Inherited, type Reading, readErrexit } from '../reading.ts';
import { narrowed } from '../tools.ts';
import { readWith } from './child.ts';
import { readUntil } from './loop.ts';

/** Top-level keys about a whole run, which an included file does not have. */
const OF_A_RUN = [
  'scheduling',
  'max_parallel',
  'converge',
  'max_cost_usd',
  'maxBudgetUsd',
  'max_agent_turns',
  'worktree',
  'checkpoints',
  'locking',
  'mutates_checkout',
  'requiresProject',
  'snapshot',
];

/** The defaults that a file's top level gives its agent nodes, beyond those that the model keeps there. */
export function fileLimits({ top }: Opened): AgentLimits {
  return present({ thinking: GRAPH.thinking.read(top), providerRequired: GRAPH.provider_required.read(top) });
}

function includedInputs(reading: Reading, { header }: Opened): Inherited['inputs'] {
  const { fields } = reading.draft;
  const call = { workflow: header.name, ...readWith(reading) };
  checkInputs({ call, site: fields.at('include'), inputsKey: 'with' }, header, fields.findings);
  if (!header.inputs && !fields.has('with')) return reading.inherited.inputs;
  const values = [
    ...Object.entries(header.inputs ?? {}).map(([name, input]) => [name, input.default] as const),
    ...Object.entries(call.literals ?? {}),
  ];
  const literals = values.map(([name, value]): [string, Template] => [name, compact([asText(value)])]);
  return { ...Object.fromEntries(literals), ...call.inputs };
}

/** The defaults that an include's members get. They are written in no node, so no node's digest has them. */
export function defaultsTaken({ draft: { group, fields } }: Reading): JsonObject | undefined {
  const given = isObject(fields.data.with) ? fields.data.with : {};
  const taken = Object.entries(group?.included?.header.inputs ?? {}).flatMap(([name, input]) =>
    input.default === undefined || Object.hasOwn(given, name) ? [] : [[name, asText(input.default)]],
  );
  return taken.length > 0 ? Object.fromEntries(taken) : undefined;
}

function includedLimits({ draft }: Reading, included: Opened): AgentLimits {
  const { top, header } = included;
  const ignored = OF_A_RUN.filter((key) => top.raw(key) !== undefined && top.data[key] !== draft.file.top.data[key]);
  if (ignored.length > 0) {
    const message = `An include takes only the nodes of "${header.name}", so these keys of it are not honoured: ${ignored.join(', ')}. Use "workflow" to keep them.`;
    draft.fields.warn('include', 'unhonoured-key', message);
  }
  const limits = present({
    ...fileLimits(included),
    provider: header.provider,
    model: header.model,
    effort: header.effort,
    fallback: header.fallback,
    onQuota: header.onQuota,
  });
  top.finish(TOP_LEFTOVERS);
  return limits;
}

function readRounds(reading: Reading): GroupNode['until'] {
  const fields = reading.draft.group?.fields;
  if (!fields) return undefined;
  const until = readUntil(reading, fields);
  if (UNTIL.fresh_context.read(fields) === false) {
    const message =
      '"fresh_context: false" is not honoured on a loop_group: no conversation carries over between rounds.';
    fields.warn('fresh_context', 'unhonoured-key', message, ON_KEY);
  }
  fields.finish(INNER_LEFTOVERS);
  return until;
}

/** A group's own part of the model, and what it adds to what its members inherit. */
export function readGroup(reading: Reading): {
  group: Pick<GroupNode, 'members' | 'returns' | 'until' | 'includedSandbox'>;
  handed: Pick<Inherited, 'inputs' | 'limits' | 'errexit'>;
} {
  const { draft, inherited } = reading;
  const included = draft.group?.included;
  const { maxCostUsd, ...own } = readLimits(draft.fields);
  if (maxCostUsd !== undefined) {
    const key = draft.fields.has('max_cost_usd') ? 'max_cost_usd' : 'maxBudgetUsd';
    draft.fields.error(
      key,
      'limit-unenforceable',
      `"${key}" cannot be enforced on a group. Put it on the members, or on the workflow.`,
      ON_KEY,
    );
  }
  const limits = narrowed(inherited.limits, own);
  const errexit = readErrexit(reading);
  if (draft.kind === 'include' && !included) readWith(reading);
  return {
    group: present({
      members: draft.group?.members.map(({ id }) => id) ?? [],
      returns: draft.returns ?? '',
      until: draft.kind === 'loop_group' ? readRounds(reading) : undefined,
      includedSandbox: included?.header.sandbox,
    }),
    handed: included
      ? {
          inputs: includedInputs(reading, included),
          limits: narrowed(limits, includedLimits(reading, included)),
          errexit: included.header.errexit ?? errexit,
        }
      : { inputs: inherited.inputs, limits, errexit },
  };
}
