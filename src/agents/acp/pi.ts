import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { which } from '../../process/which.ts';
import { errorOfRequest } from '../driver/errors.ts';
import { readLog } from '../driver/own-records.ts';
import { CUT_OFF, LostConversation, sum, type Turn, TurnError } from '../driver/types.ts';
import { writeLauncher } from '../driver/wrapper-script.ts';
import { contentText, fields, list, text } from '../json.ts';
import { programOf } from '../providers/find.ts';
import { ownTools, type Profile } from './profile.ts';

const TOOLS = {
  Read: ['read'],
  Glob: ['find', 'ls'],
  Grep: ['grep'],
  Edit: ['edit'],
  Write: ['write'],
  Bash: ['bash'],
};

/** How pi's HTTP clients begin the message of a request that got no answer, or only part of one. */
const LOST_CONNECTION =
  /^(Connection error|Request timed out|fetch failed|terminated|socket hang up|WebSocket (closed|error))|stream ended (without|before)/i;

function logIn(folder: string): string | undefined {
  const log = readdirSync(folder, { withFileTypes: true }).find(
    (entry) => entry.isFile() && entry.name.endsWith('.jsonl'),
  );
  return log && join(folder, log.name);
}

/** The log is in the run's folder, where no file may hold a secret. */
function withoutSecrets({ hide }: Turn, log: string | undefined): string | undefined {
  if (log && hide) writeFileSync(log, hide(readFileSync(log, 'utf8')));
  return log;
}

/** The adapter passes on no error, usage or served model, and adds notices to the reply. pi's own log has them right. */
async function review(turn: Turn, log: string | undefined): Promise<void> {
  if (!log) return;
  const messages = readLog(log).map((entry) => fields(entry.message));
  const ofTurn = messages.slice(messages.findLastIndex((message) => message.role === 'user') + 1);
  const replies = ofTurn.filter((message) => message.role === 'assistant');
  // Under Node 24 the adapter drops each of pi's events that holds U+2028. A result that it did pass on is ignored here.
  for (const { role, toolCallId, content, isError } of ofTurn)
    if (role === 'toolResult') turn.onToolResult(String(toolCallId), contentText(content), isError === true);
  const usages = replies.map((reply) => fields(reply.usage));
  const last = replies.at(-1) ?? {};
  turn.report.usage = {
    inputTokens: sum(...usages.flatMap((usage) => [usage.input, usage.cacheRead, usage.cacheWrite])),
    outputTokens: sum(...usages.map((usage) => usage.output)),
    // It prices a model that it does not know at nothing.
    costUsd: sum(...usages.map((usage) => fields(usage.cost).total)) || null,
  };
  turn.report.model = text(last.responseModel) ?? null;
  turn.report.text = list(last.content)
    .map((part) => text(fields(part).text) ?? '')
    .join('');
  if (last.stopReason === 'stop') return;
  if (last.stopReason === 'length') throw new TurnError('other', CUT_OFF);
  const message = text(last.errorMessage) ?? `it stopped before it had finished (${last.stopReason ?? 'no reply'})`;
  if (LOST_CONNECTION.test(message)) throw new TurnError('transient', message);
  // It has no field for the status, which it puts at the head of the message.
  throw errorOfRequest(Number(/^\d{3}\b/.exec(message)?.[0]), message);
}

/** The adapter takes no arguments for pi, so it is given a script that adds them. */
export function piProfile(turn: Turn): Profile {
  const { env } = turn.context;
  const beside = join(dirname(programOf(turn.provider, turn.context) ?? ''), 'pi');
  const pi = which(env.PI_ACP_PI_COMMAND ?? 'pi', env) ?? which(beside, env);
  if (!pi)
    throw new TurnError('fatal', `pi is not on the PATH. Install it: ${turn.provider.capabilities.program?.install}`);
  const folder = join(turn.scratchDir, `pi-${randomUUID()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const tools = ownTools(turn, TOOLS);
  const earlier = text(turn.session?.log);
  if (earlier && !existsSync(earlier)) throw new LostConversation(`${earlier} is missing`);
  const command = [
    ...[pi, '--no-mcp', '--session-dir', folder],
    ...(tools.length > 0 ? ['--tools', tools.join(',')] : ['--no-tools']),
    ...(turn.model ? ['--model', turn.model] : []),
    ...(turn.effort ? ['--thinking', turn.effort] : []),
    ...(earlier ? ['--fork', earlier] : []),
  ];
  return {
    args: [],
    env: { PI_ACP_PI_COMMAND: writeLauncher(turn, 'pi', command) },
    paths: { write: [folder], read: earlier ? [earlier] : [] },
    settled: ['model', 'conversation'],
    log: () => withoutSecrets(turn, logIn(folder)),
    review: () => review(turn, logIn(folder)),
  };
}
