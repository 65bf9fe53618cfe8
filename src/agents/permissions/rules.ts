import { CAPABILITIES } from '../providers/capabilities.ts';

export const DEFAULT_TOOLS = ['Read', 'Glob', 'Grep', 'Edit', 'Write', 'Bash'];

export const TOOL_NAMES = [
  ...new Set([...DEFAULT_TOOLS, ...Object.values(CAPABILITIES).flatMap((entry) => entry.extraTools)]),
];

/** Earlier names, and pi's, which files written for other engines still use. */
const ALIASES = {
  MultiEdit: 'Edit',
  LS: 'Glob',
  Find: 'Glob',
  NotebookRead: 'Read',
  Task: 'Agent',
  SlashCommand: 'Skill',
  BashOutput: 'TaskOutput',
  KillShell: 'TaskStop',
  TodoRead: 'TodoWrite',
};

const BY_LOWER_CASE = new Map(
  [...TOOL_NAMES.map((name) => [name, name] as const), ...Object.entries(ALIASES)].map(([written, name]) => [
    written.toLowerCase(),
    name,
  ]),
);

/** The tools that take a pattern, and the field of a call that it is matched against. */
export const SUBJECTS = new Map([
  ['Bash', 'command'],
  ['Read', 'file_path'],
  ['Edit', 'file_path'],
  ['Write', 'file_path'],
  ['WebFetch', 'url'],
  ['Agent', 'subagent_type'],
  ['Skill', 'skill'],
]);

/** A tool, or with `pattern` some of its calls. A whole MCP server is `mcp__<server>`, and all of them `mcp`. */
export interface Rule {
  name: string;
  pattern?: string;
}

/** What a turn may use: a call needs an allowed rule, and no denied one. */
export interface Grant {
  allowed: Rule[];
  denied: Rule[];
}

export function parseRule(written: string): Rule | undefined {
  const text = written.trim();
  const mcp = /^mcp__(\*|[\w.-]+?(?:__\*)?)$/i.exec(text)?.[1];
  if (mcp) return { name: mcp === '*' ? 'mcp' : `mcp__${mcp.replace(/__\*$/, '')}` };
  const [, word = '', pattern] = /^(\w+)(?:\((.+)\))?$/s.exec(text) ?? [];
  const name = BY_LOWER_CASE.get(word.toLowerCase());
  if (!name) return undefined;
  if (pattern === undefined || pattern.trim() === '*') return { name };
  return SUBJECTS.has(name) ? { name, pattern: pattern.trim() } : undefined;
}

export function parseRules(written: string[]): Rule[] {
  return written.flatMap((text) => parseRule(text) ?? []);
}

export function ruleText(rule: Rule): string {
  return rule.pattern === undefined ? rule.name : `${rule.name}(${rule.pattern})`;
}

export function isMcp(rule: Rule): boolean {
  return rule.name === 'mcp' || rule.name.startsWith('mcp__');
}

/** Whether `rule` is about the tool `name`, or about the MCP server that has it. */
export function covers(rule: Rule, name: string): boolean {
  const [whole, part] = [rule.name.toLowerCase(), name.toLowerCase()];
  return part === whole || part.startsWith(`${whole}__`);
}

export function deniesAll(rules: Rule[], name: string): boolean {
  return rules.some((rule) => rule.pattern === undefined && covers(rule, name));
}

/** Whether at least some calls of the tool are allowed. */
export function allowsTool(grant: Grant, name: string): boolean {
  return grant.allowed.some((rule) => covers(rule, name)) && !deniesAll(grant.denied, name);
}

/** The single tools of an MCP server that the rules name. */
export function toolsOfServer(rules: Rule[], server: string): string[] {
  const whole = { name: `mcp__${server}` };
  return rules.flatMap((rule) => (covers(whole, rule.name) && rule.name.slice(whole.name.length + 2)) || []);
}
