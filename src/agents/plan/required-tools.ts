// Which of the tools in `require_tool_call` a turn can be held to.
import {
  allowsTool,
  covers,
  DEFAULT_TOOLS,
  type Grant,
  isMcp,
  parseRule,
  toolsOfServer,
} from '../permissions/rules.ts';
import type { Provider } from '../providers/find.ts';

interface Equipment {
  provider: Provider;
  grant: Grant;
  servers: string[];
}

/** Whether a call of `tool` is what `required` asks for. A tool of an MCP server may be named without its server. */
export function meets(required: string, tool: string): boolean {
  const rule = parseRule(required);
  return rule ? covers(rule, tool) : isMcp({ name: tool }) && tool.endsWith(`__${required}`);
}

/** Codex reads and ACP's agents report a call by its kind, so that one of their own tools passes for another. */
function reportsByName({ type }: Provider, tool: string): boolean {
  if (type === 'claude' || type === 'openai-compatible' || tool === 'Bash') return true;
  return type === 'codex' && isMcp({ name: tool });
}

/** Why a call of this tool cannot be required, if it cannot. */
export function whyNotRequired(required: string, { provider, grant, servers }: Equipment): string | undefined {
  const rule = parseRule(required);
  if (rule?.pattern !== undefined) return 'it takes whole tools only';
  const names = rule ? [rule.name] : servers.map((server) => `mcp__${server}__${required}`);
  const exists = (name: string): boolean =>
    [...DEFAULT_TOOLS, ...provider.capabilities.extraTools].includes(name) ||
    servers.some((server) => name === `mcp__${server}` || toolsOfServer([{ name }], server).length > 0);
  const tool = names.find((name) => exists(name) && allowsTool(grant, name));
  if (tool === undefined) return 'the node has no such tool';
  return reportsByName(provider, tool)
    ? undefined
    : `the provider "${provider.name}" does not report its calls by name`;
}
