import { quoteFor } from '../../expression/quote.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import type { Environment } from '../../workspace/types.ts';
import { fitsInArgument } from '../driver/program.ts';
import type { Turn } from '../driver/types.ts';
import { count, fields, list, text } from '../json.ts';
import { isMcp, type Rule, ruleText } from '../permissions/rules.ts';
import { looksTyped } from './prompt.ts';
import { schemaArgument } from './schema.ts';

/** A hook is Claude Code's own entry, or Archon's `{matcher, response}`, which always gives the same answer. */
function hooksOf(turn: Turn): JsonObject {
  let files = 0;
  const entryOf = (entry: Json): Json => {
    const { response, timeout, ...rest } = fields(entry);
    if (response === undefined) return entry;
    const file = turn.writeFile(`hook-${files++}.json`, JSON.stringify(response));
    const command = `cat ${quoteFor('bare', file)}`;
    return { ...rest, hooks: [{ type: 'command', command, ...(timeout !== undefined && { timeout }) }] };
  };
  const events = Object.entries(fields(turn.limits.hooks));
  return Object.fromEntries(events.map(([event, entries]) => [event, list(entries).map(entryOf)]));
}

function thinkingArguments(thinking: Json | undefined): string[] {
  if (thinking === undefined) return [];
  const budget = count(thinking) ?? count(fields(thinking).budgetTokens ?? fields(thinking).budget_tokens);
  if (budget !== null) return ['--max-thinking-tokens', String(budget)];
  const mode = typeof thinking === 'boolean' ? (thinking ? 'enabled' : 'disabled') : thinking;
  return ['--thinking', text(mode) ?? text(fields(mode).type) ?? 'adaptive'];
}

function systemPrompt({ limits }: Turn): string {
  const skills = limits.skills?.length ? `Use these skills for this task: ${limits.skills.join(', ')}.` : undefined;
  return [limits.systemPrompt, skills].filter(Boolean).join('\n\n');
}

function toolArguments({ grant, servers }: Turn): string[] {
  const spell = (rule: Rule): Rule[] =>
    rule.name === 'mcp' ? servers.map((server) => ({ name: `mcp__${server.name}` })) : [rule];
  // A comma would split a rule in two, and each call is checked against the patterns in any case.
  const listed = (rules: Rule[]): string[] =>
    rules
      .flatMap(spell)
      .map(ruleText)
      .filter((rule) => !rule.includes(','));
  const [allowed, denied] = [listed(grant.allowed), listed(grant.denied)];
  const builtIn = new Set(grant.allowed.filter((rule) => !isMcp(rule)).map((rule) => rule.name));
  return [
    `--tools=${[...builtIn].join(',')}`,
    ...(allowed.length > 0 ? [`--allowedTools=${allowed.join(',')}`] : []),
    ...(denied.length > 0 ? [`--disallowedTools=${denied.join(',')}`] : []),
  ];
}

/** `checked` names the tools whose every call is put to Tramline. */
export function claudeArguments(turn: Turn, checked: string[]): string[] {
  const isChecked = checked.length > 0;
  const { limits, servers } = turn;
  const option = (name: string, value: string | undefined | null | false): string[] => (value ? [name, value] : []);
  const file = (name: string, content: Json): string => turn.writeFile(name, JSON.stringify(content));
  const mcpServers = Object.fromEntries(servers.map(({ name, ...server }) => [name, { ...server, alwaysLoad: true }]));
  const resumed = text(turn.session?.id);
  const system = systemPrompt(turn);
  const agents = limits.agents !== undefined && JSON.stringify(limits.agents);
  return [
    ...(turn.provider.config.args ?? []),
    ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
    ...option('--input-format', (isChecked || looksTyped(turn.prompt)) && 'stream-json'),
    ...option('--permission-prompt-tool', isChecked && 'stdio'),
    ...option('--model', turn.model),
    ...option('--effort', turn.effort),
    ...['--permission-mode', isChecked ? 'default' : 'dontAsk', ...toolArguments(turn), '--strict-mcp-config'],
    ...[turn.artifactsDir, turn.stateDir].map((folder) => `--add-dir=${folder}`),
    ...option('--mcp-config', servers.length > 0 && file('mcp.json', { mcpServers })),
    ...option(
      '--settings',
      (isChecked || limits.hooks !== undefined) &&
        file('settings.json', { hooks: hooksOf(turn), permissions: { ask: checked } }),
    ),
    ...option('--agents', agents && (fitsInArgument(agents) ? agents : turn.writeFile('agents.json', agents))),
    ...option('--append-system-prompt-file', system && turn.writeFile('system-prompt.md', system)),
    // Otherwise a continued conversation keeps the system prompt of the node that began it.
    ...option('--system-prompt-snapshot', Boolean(resumed && system) && 'off'),
    ...(limits.settingSources ? [`--setting-sources=${limits.settingSources.join(',')}`] : []),
    ...thinkingArguments(limits.thinking),
    ...option('--max-budget-usd', limits.maxCostUsd?.toString()),
    ...option('--json-schema', schemaArgument(turn.schema)),
    // Forked, so that a retry or a parallel node finds the conversation as it was left.
    ...(resumed ? ['--resume', resumed, '--fork-session'] : []),
  ];
}

// The turn ends with its result, which must not come before a subagent's.
export const CLAUDE_ENVIRONMENT: Environment = { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' };
