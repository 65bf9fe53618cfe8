import { isObject } from '../../expression/evaluate.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import { gitFoldersOf } from '../../workspace/repository.ts';
import type { Environment } from '../../workspace/types.ts';
import { queryAgent } from '../driver/own-records.ts';
import { fitsInArgument } from '../driver/program.ts';
import { type Turn, TurnError } from '../driver/types.ts';
import { writeLauncher } from '../driver/wrapper-script.ts';
import { fields, list, text } from '../json.ts';
import { allowsTool, toolsOfServer } from '../permissions/rules.ts';
import type { McpServer } from '../plan/mcp-file.ts';
import { strictSchema } from './schema.ts';

/** Each gives the model tools that no name in `allowed_tools` stands for. */
const FEATURES_OFF = [
  ...['apps', 'plugins', 'multi_agent', 'multi_agent_v2', 'goals', 'image_generation', 'tool_suggest', 'js_repl'],
  ...['browser_use', 'browser_use_external', 'computer_use', 'skill_mcp_dependency_install'],
].map((feature) => [feature, false]);

function toml(value: Json): string {
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${toml(item)}`)}}`;
}

function overrides(settings: JsonObject): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${toml(value)}`]);
}

/** Codex has no switch that leaves out the servers of the user's and the project's settings, so each is turned off by name. */
async function ownServers(turn: Turn, before: string[]): Promise<string[]> {
  const result = await queryAgent(turn, [...before, 'mcp', 'list', '--json']);
  if ('problem' in result) throw new TurnError('other', `"codex mcp list" failed: ${result.problem}`);
  return list(result.answer).flatMap((server) => text(fields(server).name) ?? []);
}

/** Secrets go by way of a private file or `env`, since anyone on the machine can read arguments. */
function serverSettings(turn: Turn, server: McpServer, env: Environment): JsonObject {
  const { name } = server;
  const common = {
    required: true,
    default_tools_approval_mode: 'approve',
    disabled_tools: toolsOfServer(turn.grant.denied, name),
    ...(!allowsTool(turn.grant, `mcp__${name}`) && { enabled_tools: toolsOfServer(turn.grant.allowed, name) }),
  };
  if (server.type === 'stdio')
    return { ...common, command: writeLauncher(turn, `mcp-${name}`, [server.command, ...server.args], server.env) };
  if (server.type === 'sse')
    throw new TurnError('fatal', `it cannot use the mcp server "${name}" over SSE. Use "http"`);
  const headers = Object.entries(server.headers).map(([header, value]) => {
    const variable = `TRAMLINE_MCP_SECRET_${Object.keys(env).length}`;
    env[variable] = value;
    return [header, variable];
  });
  return { ...common, url: server.url, env_http_headers: Object.fromEntries(headers) };
}

/** Its sandbox keeps git's folders read-only, even inside the working folder, unless they are named. */
function writableFolders(turn: Turn): string[] {
  const git = allowsTool(turn.grant, 'Bash') ? gitFoldersOf(turn.cwd, turn.context.env) : undefined;
  const folders = new Set([turn.artifactsDir, turn.stateDir, ...(git ? [git.own, git.common] : [])]);
  return [...folders].flatMap((folder) => ['--add-dir', folder]);
}

/** Its own sandbox cannot start inside Tramline's, which then also keeps a node without Write from writing. */
function sandboxArguments(turn: Turn): string[] {
  if (turn.sandbox) return ['-s', 'danger-full-access'];
  return allowsTool(turn.grant, 'Write') ? ['-s', 'workspace-write', ...writableFolders(turn)] : ['-s', 'read-only'];
}

export async function codexLaunch(turn: Turn): Promise<{ args: string[]; env: Environment; input: string }> {
  const has = (tool: string): boolean => allowsTool(turn.grant, tool);
  const features = [...FEATURES_OFF, ['shell_tool', has('Bash')], ['view_image', has('Read')]];
  const before = [
    ...(turn.provider.config.args ?? []),
    ...overrides(Object.fromEntries(features.map(([feature, on]) => [`features.${feature}`, on ?? false]))),
  ];
  const env: Environment = {};
  const others = await ownServers(turn, before);
  const servers = [
    ...others.map((name) => [name, { enabled: false }]),
    // Under a name that is taken, the two entries would be merged.
    ...turn.servers.map((server) => [
      others.includes(server.name) ? `${server.name}-node` : server.name,
      serverSettings(turn, server, env),
    ]),
  ];
  const schema = strictSchema(turn.schema);
  const continued = text(turn.session?.id);
  const { systemPrompt = '' } = turn.limits;
  const instructions = fitsInArgument(toml(systemPrompt)) ? systemPrompt : '';
  const input = systemPrompt === instructions ? turn.prompt : `${systemPrompt}\n\n${turn.prompt}`;
  const args = [
    ...before,
    ...overrides({
      approval_policy: 'never',
      // Its newer models get subagents whatever the features say.
      'agents.enabled': false,
      web_search: has('WebSearch') ? 'live' : 'disabled',
      ...(servers.length > 0 && { mcp_servers: Object.fromEntries(servers) }),
      ...(turn.effort && { model_reasoning_effort: turn.effort }),
      ...(instructions && { developer_instructions: instructions }),
    }),
    ...['exec', '--json', '--skip-git-repo-check'],
    ...(turn.model ? [`--model=${turn.model}`] : []),
    ...sandboxArguments(turn),
    ...(schema ? ['--output-schema', turn.writeFile('schema.json', JSON.stringify(schema))] : []),
    // Forked, so that a retry or a parallel node finds the conversation as it was left.
    ...(continued ? ['fork', continued] : []),
    '-',
  ];
  return { args, env, input };
}
