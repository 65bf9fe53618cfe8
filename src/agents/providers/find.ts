import { homedir } from 'node:os';
import { join } from 'node:path';
import { which } from '../../process/which.ts';
import type { ProviderConfig } from '../../workspace/types.ts';
import type { AgentContext } from '../types.ts';
import { CAPABILITIES, type Capabilities, PROVIDER_TYPES, type ProviderType } from './capabilities.ts';

export interface Provider {
  name: string;
  type: ProviderType;
  config: ProviderConfig;
  capabilities: Capabilities;
}

/** The agents that need no entry in the config. */
export const KNOWN_AGENTS = PROVIDER_TYPES.filter((type) => CAPABILITIES[type].program);

export function own<T>(table: Record<string, T> | undefined, key: string): T | undefined {
  return table && Object.hasOwn(table, key) ? table[key] : undefined;
}

export function providerNames(context: AgentContext): string[] {
  return [...new Set([...KNOWN_AGENTS, ...Object.keys(context.config.providers)])];
}

/** The provider of that name, or why there is none. */
export function findProvider(name: string, context: AgentContext): Provider | string {
  const config = own(context.config.providers, name);
  const type = (config ? PROVIDER_TYPES : KNOWN_AGENTS).find((known) => known === (config?.type ?? name));
  if (type) return { name, type, config: config ?? {}, capabilities: CAPABILITIES[type] };
  if (config) return `providers.${name} in config.json needs a "type", one of ${PROVIDER_TYPES.join(', ')}`;
  if (name === 'scripted') return 'the provider "scripted" is chosen with --answers FILE, not by name';
  const known = providerNames(context).join(', ');
  return `the provider "${name}" is unknown. Use one of ${known}, or add it under "providers" in config.json`;
}

/** Looked for in the operator's environment, so that a node's `env` cannot put another program in its place. */
export function programOf(provider: Provider, context: AgentContext): string | undefined {
  const command = provider.config.command ?? provider.capabilities.program?.name;
  if (command === undefined) return undefined;
  return which(command.startsWith('~/') ? join(context.env.HOME ?? homedir(), command.slice(2)) : command, context.env);
}

/** What keeps a provider from taking a turn on this machine, and how to mend it. */
export function missingFrom(provider: Provider, context: AgentContext): string | undefined {
  const { name, config, capabilities } = provider;
  if (provider.type === 'openai-compatible') {
    if (!/^https?:\/\//i.test(config.baseUrl ?? '') || !URL.canParse(config.baseUrl ?? ''))
      return `providers.${name} in config.json needs a "baseUrl" such as http://localhost:11434/v1`;
    if (config.apiKeyEnv && !context.env[config.apiKeyEnv])
      return `the provider "${name}" takes its key from ${config.apiKeyEnv}, which is not set for Tramline. In a shell, export it. In a chat, Codex and Gemini CLI withhold it until you run "tramline connect" again and restart them`;
    return undefined;
  }
  if (programOf(provider, context)) return undefined;
  if (config.command !== undefined)
    return `the provider "${name}" runs "${config.command}", which is not an executable here. Correct providers.${name}.command in config.json`;
  if (!capabilities.program) return `providers.${name} in config.json needs a "command"`;
  const { program } = capabilities;
  return `the provider "${name}" needs ${program.name}, which is not on the PATH. Install it (${program.install}), or set providers.${name}.command in config.json`;
}

export function firstInstalled(context: AgentContext): string | undefined {
  return KNOWN_AGENTS.find((name) => {
    const provider = findProvider(name, context);
    return typeof provider !== 'string' && programOf(provider, context) !== undefined;
  });
}
