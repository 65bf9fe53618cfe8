import type { AgentLimits } from '../../workflow/model.ts';
import { own } from '../providers/find.ts';
import type { AgentContext, AgentDefaults } from '../types.ts';

/** The limits with Archon's alias or tier replaced by the provider and model that it stands for. */
export function withAlias(
  limits: AgentLimits,
  defaults: AgentDefaults,
  { config }: AgentContext,
): { limits: AgentLimits; problem?: string } {
  const written = limits.model ?? defaults.model;
  if (!limits.takesAliases || written === undefined) return { limits };
  const aliases = config.archon?.aliases ?? {};
  const alias = own(aliases, written);
  if (alias) {
    const effort = limits.effort ?? defaults.effort ?? alias.effort;
    return { limits: { ...limits, provider: alias.provider, model: alias.model, effort } };
  }
  if (!written.startsWith('@')) return { limits };
  const names = Object.keys(aliases).filter((name) => name.startsWith('@'));
  const known = names.length > 0 ? `, or use ${names.join(', ')}` : '';
  return {
    limits,
    problem: `the alias "${written}" is not defined. Add it to "aliases" in .archon/config.yaml${known}`,
  };
}
