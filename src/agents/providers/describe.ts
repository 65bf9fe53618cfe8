import type { AgentContext } from '../types.ts';
import { FEATURES, type Feature } from './capabilities.ts';
import { findProvider, missingFrom, programOf, providerNames } from './find.ts';

export interface ProviderDescription {
  name: string;
  type: string;
  usable: boolean;
  /** Where it is, or what it lacks and how to mend that. */
  detail: string;
  enforces: string[];
  lacks: string[];
}

/** Starts no program and calls no endpoint, so it says nothing about whether a credential is good. */
export function describeProviders(context: AgentContext): ProviderDescription[] {
  return providerNames(context).map((name) => {
    const provider = findProvider(name, context);
    if (typeof provider === 'string')
      return { name, type: 'unknown', usable: false, detail: provider, enforces: [], lacks: [] };
    const missing = missingFrom(provider, context);
    const features = (honoured: boolean): string[] =>
      (Object.keys(FEATURES) as Feature[])
        .filter((feature) => provider.capabilities.honours.includes(feature) === honoured)
        .map((feature) => FEATURES[feature]);
    return {
      name,
      type: provider.type,
      usable: missing === undefined,
      detail: missing ?? programOf(provider, context) ?? new URL(provider.config.baseUrl ?? '').origin,
      enforces: features(true),
      lacks: features(false),
    };
  });
}
