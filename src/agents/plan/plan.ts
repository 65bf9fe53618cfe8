import { closest, distance } from 'fastest-levenshtein';
import type { AgentLimits } from '../../workflow/model.ts';
import { hooksProblem } from '../claude/hooks.ts';
import { fields } from '../json.ts';
import { extraToolsOf, fitGrant, grantOf, impliedTools, usesServer } from '../permissions/grant.ts';
import {
  allowsTool,
  covers,
  DEFAULT_TOOLS,
  deniesAll,
  type Grant,
  isMcp,
  parseRule,
  parseRules,
  SUBJECTS,
  TOOL_NAMES,
} from '../permissions/rules.ts';
import { FEATURES } from '../providers/capabilities.ts';
import { findProvider, firstInstalled, missingFrom, type Provider } from '../providers/find.ts';
import type { AgentContext, AgentDefaults } from '../types.ts';
import { withAlias } from './alias.ts';
import { type McpServer, readMcpFile } from './mcp-file.ts';
import { chooseModel, type ModelChoice } from './model.ts';
import { whyNotRequired } from './required-tools.ts';

export interface Problem {
  code: string;
  /** `invalid` is a fault of the file, `refusal` stops a run, and `absent` is a refusal that only this machine causes. */
  level: 'invalid' | 'refusal' | 'absent' | 'warning';
  /** Reads on from the node's name. */
  message: string;
  /** The node's key that it is about. */
  key?: string;
}

/** Everything that is decided about a turn before it starts. */
export interface Plan {
  providerName: string | null;
  providerFrom: string;
  provider?: Provider;
  model: ModelChoice;
  effort?: string;
  grant: Grant;
  servers: McpServer[];
  /** Those of `require_tool_call` that the turn is held to. */
  requiredTools?: string[];
  problems: Problem[];
}

interface Subject {
  limits: AgentLimits;
  defaults: AgentDefaults;
  context: AgentContext;
  report(code: string, level: Problem['level'], message: string, key?: string): void;
}

const CLAUDE_KEYS = ['hooks', 'skills', 'agents', 'thinking'] as const;

const NO_PROVIDER =
  'no agent is set up. Install one (such as npm install -g @anthropic-ai/claude-code), add an endpoint under "providers" in config.json, or try the workflow with --answers FILE';

/** One who has written an entry needs to hear what it lacks, and not how to write one. */
function noProvider(context: AgentContext): string {
  const [name] = Object.keys(context.config.providers);
  if (name === undefined) return NO_PROVIDER;
  const provider = findProvider(name, context);
  const fault = typeof provider === 'string' ? provider : missingFrom(provider, context);
  const choose = `no provider is chosen. Set "defaultProvider": "${name}" in config.json, or pass --provider ${name}`;
  return `${fault ?? choose}. To call no agent, use --answers FILE`;
}

export function planTurn(written: AgentLimits, defaults: AgentDefaults, context: AgentContext): Plan {
  const { limits, problem: ofAlias } = withAlias(written, defaults, context);
  const problems: Problem[] = [];
  const subject: Subject = {
    limits,
    defaults,
    context,
    report: (code, level, message, key) => void problems.push({ code, level, message, key }),
  };
  if (ofAlias) subject.report('unknown-alias', 'invalid', ofAlias, 'model');
  const { provider, ...origin } = pickProvider(subject);
  checkToolNames(subject);
  const declared = readServers(subject);
  const floor = parseRules(context.floor.deniedTools);
  const names = declared.map((server) => server.name);
  const asked = grantOf(limits, floor, names, defaults.lenientLimits, extraToolsOf(limits, provider, context));
  const servers = declared.filter((server) => usesServer(asked, server.name));
  checkFloor(subject, declared);
  checkGrant(subject, asked, names);
  checkClaudeKeys(subject, provider);
  if (!provider) return { ...origin, model: { model: null, from: 'no provider' }, grant: asked, servers, problems };

  const model = chooseModel(provider, limits, defaults, context);
  if (model.warning) subject.report('model-replaced', 'warning', model.warning, 'model');
  if (provider.type === 'openai-compatible' && model.model === null) {
    const message = `the provider "${provider.name}" has no default model. Set providers.${provider.name}.model in config.json`;
    subject.report('provider-missing', 'absent', message);
  }
  const { honours, extraTools } = provider.capabilities;
  const used = honours.includes('mcp') ? servers : [];
  const usedNames = used.map((server) => server.name);
  const { grant, shortfalls } = fitGrant(asked, provider, limits, floor, usedNames);
  for (const { message, floor } of shortfalls) {
    if (floor)
      subject.report('floor-unenforceable', 'refusal', `${message}. The operator's floor needs another provider`);
    else unenforceable(subject, message, limits.allowedTools ? 'allowed_tools' : 'denied_tools');
  }
  const effort = limits.effort ?? defaults.effort;
  const wanted = { effort, maxCostUsd: limits.maxCostUsd, mcp: limits.mcp, settingSources: limits.settingSources };
  for (const feature of Object.keys(wanted) as (keyof typeof wanted)[]) {
    if (wanted[feature] === undefined || honours.includes(feature)) continue;
    unenforceable(subject, `the provider "${provider.name}" cannot enforce ${FEATURES[feature]}`, FEATURES[feature]);
  }
  for (const rule of parseRules(limits.allowedTools ?? limits.allTools?.named ?? [])) {
    if (!honours.includes('tools') || isMcp(rule) || [...DEFAULT_TOOLS, ...extraTools].includes(rule.name)) continue;
    const message = `the provider "${provider.name}" has no tool like ${rule.name}, so the node goes without it`;
    subject.report('tool-unavailable', 'warning', message, 'allowed_tools');
  }
  const requiredTools = limits.requiredTools?.filter((tool) => {
    const why = whyNotRequired(tool, { provider, grant, servers: usedNames });
    if (why) unenforceable(subject, `require_tool_call cannot ask for ${tool}, because ${why}`, 'require_tool_call');
    return !why;
  });
  const honoured = honours.includes('effort') ? effort : undefined;
  return { ...origin, provider, model, effort: honoured, grant, servers: used, requiredTools, problems };
}

function unenforceable({ defaults, report }: Subject, message: string, key: string): void {
  if (defaults.lenientLimits) report('limit-unenforceable', 'warning', `${message}, so that limit will not hold`, key);
  else report('limit-unenforceable', 'refusal', `${message}. Change the limit, or use another provider`, key);
}

function pickProvider(subject: Subject): Pick<Plan, 'providerName' | 'providerFrom' | 'provider'> {
  const { limits, defaults, context, report } = subject;
  const inFile = limits.provider ?? defaults.provider;
  const [providerName, providerFrom] = (
    [
      [context.floor.provider, "the operator's pin"],
      [context.flags.provider, '--provider'],
      [limits.provider, 'the node'],
      [defaults.provider, 'the workflow'],
      [context.config.defaultProvider, 'defaultProvider'],
    ] as const
  ).find(([name]) => name) ?? [firstInstalled(context), 'the PATH'];
  if (!providerName) {
    report('provider-missing', 'absent', noProvider(context));
    return { providerName: null, providerFrom: 'none was found' };
  }
  if (limits.providerRequired && inFile !== undefined && inFile !== providerName) {
    const message = `the workflow has provider_required for "${inFile}", and ${providerFrom} names "${providerName}"`;
    report('provider-required', 'refusal', message, 'provider');
  }
  const replaced = inFile !== undefined && inFile !== providerName ? findProvider(inFile, context) : undefined;
  if (typeof replaced === 'string') report('unknown-provider', 'warning', replaced, 'provider');
  const provider = findProvider(providerName, context);
  if (typeof provider === 'string') {
    const message = providerName === inFile ? provider : `${provider} (it comes from ${providerFrom})`;
    report('unknown-provider', 'refusal', message, 'provider');
    return { providerName, providerFrom };
  }
  const missing = missingFrom(provider, context);
  if (missing) report('provider-missing', 'absent', missing, 'provider');
  return { providerName, providerFrom, provider };
}

function unknownTool(written: string, where: string): string {
  const word = written.replace(/\(.*/s, '').trim();
  const rule = parseRule(word);
  if (rule && !SUBJECTS.has(rule.name)) return `"${written}" in ${where} has a pattern, and ${rule.name} takes none`;
  if (rule) return `"${written}" in ${where} is not a whole pattern. Write it like Bash(git log:*)`;
  const near = closest(word, TOOL_NAMES);
  const advice =
    distance(word.toLowerCase(), near.toLowerCase()) <= 2
      ? `Did you mean ${near}?`
      : `Use ${DEFAULT_TOOLS.join(', ')}, WebFetch, WebSearch or mcp__<server>__<tool>`;
  return `"${written}" in ${where} is not a known tool. ${advice}`;
}

function checkToolNames({ limits, defaults, context, report }: Subject): void {
  const level = defaults.lenientLimits ? 'warning' : 'invalid';
  const lists = { allowed_tools: limits.allowedTools, denied_tools: limits.deniedTools };
  for (const [key, names = []] of Object.entries(lists))
    for (const name of names) if (!parseRule(name)) report('unknown-tool', level, unknownTool(name, key), key);
  for (const name of context.floor.deniedTools)
    if (!parseRule(name)) report('unknown-tool', 'refusal', unknownTool(name, "the operator's denylist"));
}

function readServers({ limits, defaults, context, report }: Subject): McpServer[] {
  if (limits.mcp === undefined) return [];
  const file = readMcpFile(limits.mcp, defaults.file, context);
  if ('servers' in file) return file.servers;
  // Files for other engines name an optional mcp file on a node that `when` skips without it.
  report('mcp-file', defaults.lenientLimits ? 'warning' : 'refusal', file.problem, 'mcp');
  return [];
}

/** A command that the file brings along would do whatever the denied tools may not. */
function checkFloor({ limits, context, report }: Subject, servers: McpServer[]): void {
  if (context.floor.deniedTools.length === 0) return;
  const refuse = (what: string, key: string): void =>
    report('floor-forbids', 'refusal', `the operator's tool denylist forbids ${what}. Take that out of the file`, key);
  if (Object.keys(fields(limits.hooks)).length > 0) refuse('hooks', 'hooks');
  for (const server of servers)
    if (server.type === 'stdio') refuse(`the mcp server "${server.name}", which runs a command`, 'mcp');
  for (const [name, agent] of Object.entries(fields(limits.agents)))
    if (fields(agent).hooks || fields(agent).mcpServers)
      refuse(`hooks and mcpServers on the agent "${name}"`, 'agents');
}

function checkGrant({ limits, report }: Subject, grant: Grant, servers: string[]): void {
  const hasShell = grant.allowed.some((rule) => rule.name === 'Bash' && rule.pattern === undefined);
  const denied = ['Write', 'Edit'].filter((name) => deniesAll(grant.denied, name));
  if (hasShell && denied.length > 0) {
    const message = `denying ${denied.join(' and ')} does not stop Bash from writing files. Deny Bash too`;
    report('bash-can-write', 'warning', message, 'denied_tools');
  }
  for (const rule of impliedTools(limits, servers)) {
    if (allowsTool(grant, rule.name) || deniesAll(grant.denied, rule.name)) continue;
    if (grant.allowed.some((other) => covers(rule, other.name))) continue;
    const message = `allowed_tools leaves out ${rule.name}, which the node's other keys need. Add it to the list`;
    report('tool-unavailable', 'warning', message, 'allowed_tools');
  }
}

function checkClaudeKeys({ limits, defaults, report }: Subject, provider: Provider | undefined): void {
  const problem =
    limits.hooks !== undefined && provider?.capabilities.honours.includes('hooks') && hooksProblem(limits.hooks);
  if (problem) report('limit-unenforceable', defaults.lenientLimits ? 'warning' : 'refusal', problem, 'hooks');
  for (const key of CLAUDE_KEYS) {
    if (limits[key] === undefined || provider?.capabilities.honours.includes(key)) continue;
    const ignored = provider ? `the provider "${provider.name}" ignores ${key}` : `most providers ignore ${key}`;
    report('key-not-honoured', 'warning', `${ignored}, which only Claude Code honours`, key);
  }
}
