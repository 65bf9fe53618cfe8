// A fallback is the same node with another provider or model, so it is planned, checked and driven as the first is.
import type { AgentLimits, Fallback } from '../../workflow/model.ts';
import { own } from '../providers/find.ts';
import type { AgentContext, AgentDefaults } from '../types.ts';
import { withAlias } from './alias.ts';
import { isTier } from './model.ts';
import { type Plan, type Problem, planTurn } from './plan.ts';

/** One who may take a node's turn. */
export interface Candidate {
  limits: AgentLimits;
  defaults: AgentDefaults;
  context: AgentContext;
  plan: Plan;
}

function candidate(limits: AgentLimits, defaults: AgentDefaults, context: AgentContext): Candidate {
  return { limits, defaults, context, plan: planTurn(limits, defaults, context) };
}

/** `--provider` and `--model` replace the first choice, and leave what a fallback names as it is. */
function standIn(first: Candidate, { provider, model }: Fallback): Candidate {
  const { limits, defaults, context, plan } = first;
  if (provider === undefined) {
    const flags = { provider: context.flags.provider };
    return candidate({ ...withAlias(limits, defaults, context).limits, model, modelByProvider: undefined }, defaults, {
      ...context,
      flags,
    });
  }
  // A model's name means nothing to another provider, and a tier does.
  const written = limits.model ?? defaults.model;
  const suits = isTier(written) || provider === (limits.provider ?? defaults.provider ?? plan.providerName);
  const chosen = model ?? own(limits.modelByProvider, provider) ?? (suits ? written : undefined);
  // A tier of Archon's config names a provider too, which would replace the fallback's.
  const takesAliases = chosen?.startsWith('@') ? limits.takesAliases : undefined;
  return candidate(
    { ...limits, provider, model: chosen, modelByProvider: undefined, takesAliases },
    { ...defaults, model: undefined },
    { ...context, flags: {} },
  );
}

/** The first choice and then its fallbacks, each once. `problems` are those that only a fallback has. */
export function candidatesFor(
  limits: AgentLimits,
  defaults: AgentDefaults,
  context: AgentContext,
): { first: Candidate; fallbacks: Candidate[]; problems: Problem[] } {
  const first = candidate(limits, defaults, context);
  const fallbacks: Candidate[] = [];
  const problems: Problem[] = [];
  const pin = context.floor.provider;
  for (const entry of limits.fallback ?? defaults.fallback ?? []) {
    const report = ({ code, level, message }: Problem): void => {
      const name = entry.provider ?? entry.model;
      problems.push({ code, level, key: 'fallback', message: `for its fallback "${name}", ${message}` });
    };
    if (pin && (entry.provider ?? pin) !== pin) {
      const message = `the operator pins the provider to "${pin}", so it is never tried`;
      report({ code: 'fallback-unused', level: 'warning', message });
      continue;
    }
    const next = standIn(first, entry);
    for (const problem of next.plan.problems)
      if (!first.plan.problems.some(({ message }) => message === problem.message)) report(problem);
    const isSame = ({ plan }: Candidate): boolean =>
      plan.providerName === next.plan.providerName && plan.model.model === next.plan.model.model;
    if (![first, ...fallbacks].some(isSame)) fallbacks.push(next);
  }
  return { first, fallbacks, problems };
}
