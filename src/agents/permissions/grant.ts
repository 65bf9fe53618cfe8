import type { AgentLimits } from '../../workflow/model.ts';
import type { Provider } from '../providers/find.ts';
import type { AgentContext } from '../types.ts';
import {
  allowsTool,
  covers,
  DEFAULT_TOOLS,
  deniesAll,
  type Grant,
  isMcp,
  parseRules,
  type Rule,
  ruleText,
  toolsOfServer,
} from './rules.ts';

/** The tools that a node's other keys bring with them. */
export function impliedTools(limits: AgentLimits, servers: string[]): Rule[] {
  return [
    ...servers.map((server) => `mcp__${server}`),
    ...(limits.skills?.length ? ['Skill'] : []),
    ...(limits.agents ? ['Agent'] : []),
  ].map((name) => ({ name }));
}

/** These ask a person, take the agent out of its folder, or hide its other tools. */
const ONLY_BY_NAME = [
  'AskUserQuestion',
  'EnterPlanMode',
  'ExitPlanMode',
  'EnterWorktree',
  'ExitWorktree',
  'ToolSearch',
];

/** The tools beyond the default six that a node has without naming them. */
export function extraToolsOf(limits: AgentLimits, provider: Provider | undefined, { node }: AgentContext): string[] {
  if (!limits.allTools || !provider) return [];
  // A search is made by the provider's own servers, where a sandbox's list of hosts does not hold.
  const left = node?.isSandboxed ? [...ONLY_BY_NAME, 'WebSearch'] : ONLY_BY_NAME;
  return provider.capabilities.extraTools.filter((tool) => !left.includes(tool));
}

/** What the file and the floor allow, whether or not the provider can enforce it. */
export function grantOf(
  limits: AgentLimits,
  floor: Rule[],
  servers: string[],
  lenient: boolean,
  extras: string[] = [],
): Grant {
  const implied = impliedTools(limits, servers);
  const listed = parseRules(limits.allowedTools ?? [...DEFAULT_TOOLS, ...extras]);
  // Archon adds the implied tools to any list, so that `allowed_tools: []` there means "only those".
  const added = implied.filter(
    (rule) => !limits.allowedTools || (lenient && !listed.some((other) => covers(rule, other.name))),
  );
  const denied = [...parseRules(limits.deniedTools ?? []), ...floor];
  const refused = new Set(denied.map(ruleText));
  const allowed = [...listed, ...added].filter((rule) => !deniesAll(denied, rule.name) && !refused.has(ruleText(rule)));
  return { allowed: [...new Map(allowed.map((rule) => [ruleText(rule), rule])).values()], denied };
}

export function usesServer(grant: Grant, server: string): boolean {
  return allowsTool(grant, `mcp__${server}`) || toolsOfServer(grant.allowed, server).length > 0;
}

/** The rules that cut into a tool that is allowed, so that each call has to be looked at. */
export function patternsOf(grant: Grant): Rule[] {
  const whole = grant.allowed.filter((rule) => rule.pattern === undefined);
  return [
    ...grant.allowed.filter((rule) => rule.pattern !== undefined && !whole.some((other) => other.name === rule.name)),
    ...grant.denied.filter(
      (rule) => rule.pattern !== undefined && reachedBy(rule).some((name) => allowsTool(grant, name)),
    ),
  ];
}

/** The tools that a denied pattern applies to: a path that is closed to one is closed to its like. */
export function reachedBy(rule: Rule): string[] {
  if (rule.name === 'Read') return ['Read', 'Grep'];
  return rule.name === 'Edit' || rule.name === 'Write' ? ['Edit', 'Write'] : [rule.name];
}

/** The rules that cut into an MCP server that is in use. */
export function serverPartsOf(grant: Grant, servers: string[]): Rule[] {
  return servers.flatMap((server) => {
    const isPart = (rule: Rule): boolean => toolsOfServer([rule], server).length > 0;
    const allowed = allowsTool(grant, `mcp__${server}`) ? [] : grant.allowed.filter(isPart);
    return [...allowed, ...grant.denied.filter(isPart)];
  });
}

export interface Shortfall {
  message: string;
  /** The floor is what cannot be enforced. */
  floor: boolean;
}

/** The nearest grant that the provider can enforce, and each way in which that is wider than the one asked for. */
export function fitGrant(
  asked: Grant,
  provider: Provider,
  limits: AgentLimits,
  floor: Rule[],
  servers: string[],
): { grant: Grant; shortfalls: Shortfall[] } {
  const { honours, ties = [] } = provider.capabilities;
  const shortfalls: Shortfall[] = [];
  const cannot = (what: string, isFloor: boolean): void => {
    shortfalls.push({ message: `the provider "${provider.name}" cannot ${what}`, floor: isFloor });
  };
  if (!honours.includes('tools')) {
    if (floor.length > 0) cannot('enforce a tool denylist', true);
    if (limits.allowedTools) cannot('enforce allowed_tools', false);
    if (limits.deniedTools?.length) cannot('enforce denied_tools', false);
    return { grant: asked, shortfalls };
  }

  let { allowed, denied } = asked;
  const tooFine = [
    ...(honours.includes('patterns') ? [] : patternsOf(asked)),
    ...(honours.includes('mcpTools') ? [] : serverPartsOf(asked, servers)),
  ];
  for (const rule of tooFine) {
    cannot(
      `enforce ${ruleText(rule)}, as it takes whole ${isMcp(rule) ? 'servers' : 'tools'} only`,
      floor.includes(rule),
    );
    const whole = { name: isMcp(rule) ? rule.name.split('__', 2).join('__') : rule.name };
    allowed = allowed.map((other) => (other === rule ? whole : other));
    denied = denied.filter((other) => other !== rule);
  }
  for (const { tools, needs, why } of ties) {
    const given = tools.filter((tool) => allowsTool(asked, tool));
    if (given.length === 0 || allowsTool(asked, needs)) continue;
    cannot(
      `give ${given.join(', ')} without ${needs}, because ${why}`,
      floor.some((rule) => rule.name === needs),
    );
    allowed = [...allowed, { name: needs }];
    denied = denied.filter((rule) => rule.name !== needs);
  }
  return { grant: { allowed, denied }, shortfalls };
}
