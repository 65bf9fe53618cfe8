import { join } from 'node:path';
import { startOf } from '../../errors/shorten.ts';
import type { JsonObject } from '../../expression/types.ts';
import { agentHome, readLog } from '../driver/own-records.ts';
import { classOfStatus, sum, type Turn, TurnError } from '../driver/types.ts';
import { count, fields, text } from '../json.ts';
import { allowsTool } from '../permissions/rules.ts';
import type { ErrorClass } from '../types.ts';
import { ownTools, type Profile } from './profile.ts';

const TOOLS = {
  Read: ['view'],
  Glob: ['glob'],
  Grep: ['grep', 'rg'],
  Edit: ['edit'],
  Write: ['create'],
  Bash: ['bash', 'read_bash', 'stop_bash', 'list_bash'],
  WebFetch: ['web_fetch'],
};

const ERROR_CLASSES = new Map<string, ErrorClass>([
  ['authentication', 'fatal'],
  ['authorization', 'fatal'],
  ['quota', 'fatal'],
  ['rate_limit', 'transient'],
]);

/** Over the protocol its notices and errors look like the model's own words. Its event log tells them apart. */
async function review(turn: Turn, sessionId: string): Promise<undefined> {
  const log = readLog(join(agentHome(turn, 'COPILOT_HOME', '.copilot'), 'session-state', sessionId, 'events.jsonl'));
  const start = log.findLastIndex((event) => event.type === 'user.message');
  if (start < 0) {
    const said = turn.report.text.trim();
    throw new TurnError(
      'other',
      `it kept no event log, so its reply cannot be told from an error: ${startOf(said, 500)}`,
    );
  }
  const events = log.slice(start);
  const dataOf = (type: string): JsonObject[] =>
    events.filter((event) => event.type === type).map((event) => fields(event.data));
  const usages = dataOf('session.usage_record').map((data) => fields(data.usage));
  turn.report.usage = {
    inputTokens: sum(...usages.map((usage) => usage.inputTokens)),
    outputTokens: sum(...usages.map((usage) => usage.outputTokens)),
    costUsd: null,
  };
  turn.report.text = text(dataOf('assistant.message').at(-1)?.content) ?? '';
  const last = events.findLast((event) => event.type === 'session.error' || event.type === 'assistant.message');
  if (last?.type !== 'session.error') return;
  const { errorType, statusCode, message } = fields(last.data);
  throw new TurnError(ERROR_CLASSES.get(String(errorType)) ?? classOfStatus(count(statusCode)), String(message));
}

export function copilotProfile(turn: Turn): Profile {
  // Some models get this one tool in place of both.
  const patch = allowsTool(turn.grant, 'Edit') && allowsTool(turn.grant, 'Write') ? ['apply_patch'] : [];
  // One list names both tools and servers, so a server called "bash" would bring the shell back.
  const mcpServers = Object.fromEntries(
    turn.servers.map(({ name, ...server }) => [`mcp-${name}`, { ...server, tools: ['*'] }]),
  );
  const tools = [...ownTools(turn, TOOLS), ...patch, ...Object.keys(mcpServers)];
  return {
    args: [
      ...['--acp', '--no-auto-update', '--no-ask-user', '--disable-builtin-mcps'],
      // An empty list would mean every tool.
      `--available-tools=${tools.join(',') || 'no-tool'}`,
      `--add-dir=${turn.artifactsDir}`,
      `--additional-mcp-config=@${turn.writeFile('mcp.json', JSON.stringify({ mcpServers }))}`,
      ...(turn.model ? [`--model=${turn.model}`] : []),
      ...(turn.effort ? [`--reasoning-effort=${turn.effort}`] : []),
    ],
    settled: ['model', 'servers'],
    review: (sessionId) => review(turn, sessionId),
  };
}
