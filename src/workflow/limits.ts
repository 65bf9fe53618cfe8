// Reads the keys of an agent node, which a flow's agent steps take in their config.

import type { Template } from '../expression/types.ts';
import { type Fields, present } from './fields.ts';
import { readAll } from './key.ts';
import type { AgentLimits, AgentMarker, Fallback, Retry } from './model.ts';
import { AGENT, ATTEMPT, FALLBACK, OUTAGE, RETRY } from './shared-keys.ts';

const DEFAULT_DELAY_MS = 3000;
/** What an agent gets when it has no `retry`. */
export const AGENT_RETRY: Retry = { maxAttempts: 2, delayMs: DEFAULT_DELAY_MS, onError: 'transient' };

function readFallback(fields: Fields): Fallback {
  if (fields.raw('provider') === undefined && fields.raw('model') === undefined)
    fields.error([], 'invalid-value', 'A fallback names a "provider", a "model" or both.');
  return present(readAll(FALLBACK, fields));
}

export function readOutage(fields: Fields): Pick<AgentLimits, 'fallback' | 'onQuota'> {
  const listed = OUTAGE.fallback.read(fields)?.map(readFallback);
  const model = OUTAGE.fallbackModel.read(fields);
  return { fallback: model ? [...(listed ?? []), { model }] : listed, onQuota: OUTAGE.on_quota.read(fields) };
}

export function readLimits(fields: Fields): AgentLimits {
  return present({
    provider: AGENT.provider.read(fields),
    model: AGENT.model.read(fields),
    modelByProvider: AGENT.model_by_provider.read(fields),
    effort: AGENT.effort.read(fields),
    ...readOutage(fields),
    systemPrompt: AGENT.systemPrompt.read(fields),
    allowedTools: AGENT.allowed_tools.read(fields),
    deniedTools: AGENT.denied_tools.read(fields),
    requiredTools: AGENT.require_tool_call.read(fields),
    failsOnToolError: AGENT.fail_on_tool_error.read(fields),
    idleTimeoutMs: AGENT.idle_timeout.read(fields),
    maxCostUsd: AGENT.max_cost_usd.read(fields) ?? AGENT.maxBudgetUsd.read(fields),
    mcp: AGENT.mcp.read(fields),
    hooks: AGENT.hooks.read(fields),
    skills: AGENT.skills.read(fields),
    agents: AGENT.agents.read(fields),
    thinking: AGENT.thinking.read(fields),
    settingSources: AGENT.settingSources.read(fields),
  });
}

/** Adds the markers of its `model` and `provider`, or of the workflow's where it gives none. */
export function withMarkers(
  limits: AgentLimits,
  defaults: Pick<AgentLimits, 'model' | 'provider'>,
  compile: (text: string, key: string) => Template,
): AgentLimits {
  const markers = (['model', 'provider'] as const).flatMap((key): AgentMarker[] => {
    const text = limits[key] ?? defaults[key] ?? '';
    const template = /[${]/.test(text) ? compile(text, key) : [];
    const isDefault = limits[key] === undefined || undefined;
    return template.some((part) => typeof part !== 'string') ? [present({ key, isDefault, template })] : [];
  });
  return markers.length > 0 ? { ...limits, markers } : limits;
}

/** The `retry` that is written, else `byDefault`. Undefined means one attempt. */
export function readRetry(fields: Fields, byDefault?: Retry): Retry | undefined {
  const retry = ATTEMPT.retry.read(fields);
  if (!retry) return byDefault;
  const { max_attempts = AGENT_RETRY.maxAttempts, delay_ms = DEFAULT_DELAY_MS, on_error } = readAll(RETRY, retry);
  if (max_attempts === 0) return undefined;
  return { maxAttempts: max_attempts, delayMs: delay_ms, onError: on_error ?? 'transient' };
}
