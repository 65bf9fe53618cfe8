// `turn.failed` has only a message. The kind of error, its status and what the turn used are in the thread's own log.
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import type { JsonObject } from '../../expression/types.ts';
import { agentHome, readLog } from '../driver/own-records.ts';
import { CUT_OFF, errorOfStatus, quotaError, type Turn, TurnError } from '../driver/types.ts';
import { count, fields } from '../json.ts';
import type { ErrorClass } from '../types.ts';

const ERROR_CLASSES = new Map<string, ErrorClass>([
  ['unauthorized', 'fatal'],
  ['rate_limit_exceeded', 'transient'],
  ['server_overloaded', 'transient'],
  ['internal_server_error', 'transient'],
  ['http_connection_failed', 'transient'],
  ['response_stream_connection_failed', 'transient'],
  ['response_stream_disconnected', 'transient'],
  ['response_too_many_failed_attempts', 'transient'],
]);

export async function threadLog(turn: Turn, thread: string): Promise<JsonObject[]> {
  const cwd = join(agentHome(turn, 'CODEX_HOME', '.codex'), 'sessions');
  const [file] = /^[\w-]+$/.test(thread) ? await glob(`**/*${thread}.jsonl`, { cwd, absolute: true }) : [];
  return readLog(file).map((entry) => fields(entry.payload));
}

/** When the last of the plan's full windows opens again. */
function resetOf(log: JsonObject[]): number | undefined {
  const { primary, secondary } = fields(log.findLast((entry) => entry.rate_limits)?.rate_limits);
  const full = [primary, secondary].map(fields).filter((window) => (count(window.used_percent) ?? 0) >= 100);
  return Math.max(0, ...full.map((window) => count(window.resets_at) ?? 0)) * 1000 || undefined;
}

export function failureOf(log: JsonObject[], message: string): TurnError {
  const info = log.map((entry) => fields(entry.error).codex_error_info).findLast(Boolean);
  const [kind = '', detail] = typeof info === 'string' ? [info] : (Object.entries(fields(info))[0] ?? []);
  if (kind === 'usage_limit_exceeded') return quotaError(message, resetOf(log));
  const status = count(fields(detail).http_status_code);
  if (status !== null) return errorOfStatus(status, message);
  // It files both a cut reply and a lost connection under "other", as a stream that was disconnected.
  if (message.includes('max_output_tokens')) return new TurnError('other', CUT_OFF);
  const isLost = /^(stream disconnected before completion|Connection failed)/.test(message);
  return new TurnError(isLost ? 'transient' : (ERROR_CLASSES.get(kind) ?? 'other'), message);
}
