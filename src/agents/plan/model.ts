import type { AgentLimits } from '../../workflow/model.ts';
import type { Tier } from '../providers/capabilities.ts';
import { own, type Provider } from '../providers/find.ts';
import type { AgentContext, AgentDefaults } from '../types.ts';

const TIERS: [Tier, string][] = [
  ['fast', 'small'],
  ['balanced', 'medium'],
  ['deep', 'large'],
];

export function isTier(written: string | undefined): boolean {
  return TIERS.some((names) => names.some((name) => name === written));
}

export interface ModelChoice {
  model: string | null;
  from: string;
  warning?: string;
}

export function chooseModel(
  provider: Provider,
  limits: AgentLimits,
  defaults: AgentDefaults,
  context: AgentContext,
): ModelChoice {
  const { name, config, capabilities } = provider;
  const fallback: ModelChoice = config.model
    ? { model: config.model, from: `providers.${name}.model` }
    : { model: null, from: "the provider's default" };
  const candidates = [
    { written: context.flags.model, from: '--model', forThisProvider: true },
    { written: own(limits.modelByProvider, name), from: "the node's model_by_provider", forThisProvider: true },
    { written: limits.model, from: 'the node' },
    { written: defaults.model, from: 'the workflow' },
  ];
  const { written, from = '', forThisProvider } = candidates.find((candidate) => candidate.written) ?? {};
  if (!written || written === 'auto') return fallback;

  const tier = TIERS.find((names) => names.includes(written));
  if (tier) {
    const table = own(context.config.models, name) ?? own(context.config.models, provider.type);
    const model = [written, ...tier].map((key) => own(table, key)).find(Boolean) ?? capabilities.tiers?.[tier[0]];
    if (model) return model === 'auto' ? fallback : { model, from: `the tier "${written}", from ${from}` };
    const warning = `the tier "${written}" has no model on "${name}", so its default is used. Set models.${name}.${tier[0]} in config.json`;
    return { ...fallback, warning };
  }

  const named = limits.provider ?? defaults.provider;
  if (forThisProvider || named === undefined || named === name) return { model: written, from };
  const warning = `the model "${written}" was written for "${named}", so "${name}" uses its default. Use a tier or model_by_provider to suit both`;
  return { ...fallback, warning };
}
