import { existsSync, readdirSync } from 'node:fs';
import { type Turn, TurnError } from '../driver/types.ts';
import { isWorktreeOfTrustedProject } from './gemini-trust.ts';
import { ownTools, type Profile } from './profile.ts';

const TOOLS = {
  Read: ['read_file', 'read_many_files'],
  Glob: ['glob', 'list_directory'],
  Grep: ['grep_search'],
  Edit: ['replace'],
  Write: ['write_file'],
  Bash: ['run_shell_command', 'list_background_processes', 'read_background_output'],
  WebFetch: ['web_fetch'],
  WebSearch: ['google_web_search'],
};

const SYSTEM_POLICIES =
  process.platform === 'darwin' ? '/Library/Application Support/GeminiCli/policies' : '/etc/gemini-cli/policies';

function rule(match: string, decision: string, priority: number): string {
  return `[[rule]]\n${match}\ndecision = "${decision}"\npriority = ${priority}\n`;
}

/** An administrator's policy outranks the user's and the project's, and a tool that it denies is not offered. */
export function geminiProfile(turn: Turn): Profile {
  if (existsSync(SYSTEM_POLICIES) && readdirSync(SYSTEM_POLICIES).some((name) => name.endsWith('.toml')))
    throw new TurnError(
      'fatal',
      `it ignores a node's tools while ${SYSTEM_POLICIES} has policies. Use another provider`,
    );
  if (turn.scratchDir.includes(','))
    throw new TurnError(
      'fatal',
      `it would split the path ${turn.scratchDir} at the comma, and lose the node's tools. Move TRAMLINE_HOME`,
    );
  const servers = turn.servers.map((server) => server.name);
  const policy = [
    rule('toolName = "*"', 'deny', 998),
    ...ownTools(turn, TOOLS).map((tool) => rule(`toolName = "${tool}"`, 'allow', 999)),
    // Only the node's servers are started, and a rule that names one is not matched under this protocol.
    ...(servers.length > 0 ? [rule('toolName = "mcp_*"', 'allow', 999)] : []),
  ];
  return {
    args: [
      '--acp',
      '--approval-mode=default',
      `--admin-policy=${turn.writeFile('policy.toml', policy.join('\n'))}`,
      `--allowed-mcp-server-names=${servers.join(',') || 'no-server'}`,
      // The state folder is named after the project, and this option too is split at a comma.
      ...[turn.artifactsDir, turn.stateDir]
        .filter((folder) => !folder.includes(','))
        .map((folder) => `--include-directories=${folder}`),
      // It starts no server in a folder that it does not trust.
      ...(servers.length > 0 || isWorktreeOfTrustedProject(turn) ? ['--skip-trust'] : []),
      ...(turn.model ? [`--model=${turn.model}`] : []),
    ],
    settled: ['model'],
  };
}
