import { join } from 'node:path';
import { startOf } from '../../errors/shorten.ts';
import type { JsonObject } from '../../expression/types.ts';
import { errorOfRequest } from '../driver/errors.ts';
import { agentHome, readLog } from '../driver/own-records.ts';
import { CUT_OFF, quotaError, sum, type Turn, TurnError } from '../driver/types.ts';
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
]);

const NOTICE = /^(Info|Warning|Error): /;

function failureOf({ errorType, statusCode, message }: JsonObject): TurnError {
  if (errorType === 'quota') return quotaError(String(message));
  const known = ERROR_CLASSES.get(String(errorType));
  if (known) return new TurnError(known, String(message));
  return errorOfRequest(errorType === 'rate_limit' ? 429 : count(statusCode), String(message));
}

/**
 * At the token limit it has the model go on, and logs the last part alone. The others are only in what it streamed,
 * after its opening notices. A notice among them may mean that a part was sent twice.
 */
function wholeReply(chunks: string[], lastPart: string): string {
  const parts = chunks.slice(chunks.findIndex((chunk) => !NOTICE.test(chunk)));
  const whole = parts.join('');
  if (parts.some((part) => NOTICE.test(part)) || !whole.trimEnd().endsWith(lastPart.trim()))
    throw new TurnError('other', CUT_OFF);
  return whole;
}

/** Over the protocol its notices and errors look like the model's own words. Its event log tells them apart. */
async function review(turn: Turn, sessionId: string, chunks: string[]): Promise<void> {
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
  if (last?.type === 'session.error') throw failureOf(fields(last.data));
  const [before, final] = [usages.at(-2)?.finishReason, usages.at(-1)?.finishReason];
  if (final === 'length') throw new TurnError('other', CUT_OFF);
  if (final === 'content_filter') throw new TurnError('other', `it stopped before it had finished (${final})`);
  if (before === 'length') turn.report.text = wholeReply(chunks, turn.report.text);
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
      ...[turn.artifactsDir, turn.stateDir].map((folder) => `--add-dir=${folder}`),
      `--additional-mcp-config=@${turn.writeFile('mcp.json', JSON.stringify({ mcpServers }))}`,
      ...(turn.model ? [`--model=${turn.model}`] : []),
      ...(turn.effort ? [`--reasoning-effort=${turn.effort}`] : []),
    ],
    settled: ['model', 'servers'],
    review: (sessionId, chunks) => review(turn, sessionId, chunks),
  };
}
