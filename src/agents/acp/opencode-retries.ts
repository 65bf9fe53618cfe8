// opencode sleeps out a provider's `Retry-After`, however long, and says nothing of it over the protocol.
// It also serves its own API on loopback, and there a session's status gives the time of its next try.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../../expression/types.ts';
import { errorOfRequest } from '../driver/errors.ts';
import { LONGEST_RETRY_WAIT_MS, quotaError, type Turn, type TurnError } from '../driver/types.ts';
import { count, fields } from '../json.ts';
import type { Profile } from './profile.ts';

const LOOK_EVERY_MS = 1000;

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function spentQuota({ message, next }: JsonObject): TurnError | undefined {
  const resetsAt = count(next) ?? 0;
  if (resetsAt - Date.now() > LONGEST_RETRY_WAIT_MS) return quotaError(String(message), resetsAt);
  const error = errorOfRequest(429, String(message));
  return error.outage?.kind === 'quota' ? error : undefined;
}

export async function watchRetries(turn: Turn): Promise<Pick<Profile, 'args' | 'env' | 'watch'>> {
  // In a sandbox it serves on a loopback of its own. `idle_timeout` then ends a long sleep.
  if (turn.sandbox) return { args: [] };
  const [port, password] = [await freePort(), randomUUID()];
  const url = `http://127.0.0.1:${port}/session/status?${new URLSearchParams({ directory: turn.cwd })}`;
  const headers = { authorization: `Basic ${btoa(`tramline:${password}`)}` };
  async function statusOf(sessionId: string, signal: AbortSignal): Promise<JsonObject> {
    try {
      await sleep(LOOK_EVERY_MS, undefined, { signal });
      return fields(fields(await (await fetch(url, { headers, signal })).json())[sessionId]);
    } catch {
      // The turn goes on unwatched, and `idle_timeout` still ends a long sleep.
      return {};
    }
  }
  async function watch(sessionId: string, signal: AbortSignal): Promise<TurnError | undefined> {
    for (let told: unknown; !signal.aborted; ) {
      const status = await statusOf(sessionId, signal);
      if (status.type !== 'retry' || status.next === told) continue;
      told = status.next;
      const spent = spentQuota(status);
      if (spent) return spent;
      turn.onNotice(`A request failed, and is sent again: ${status.message}`);
    }
    return undefined;
  }
  return {
    args: ['--hostname=127.0.0.1', `--port=${port}`],
    env: { OPENCODE_SERVER_USERNAME: 'tramline', OPENCODE_SERVER_PASSWORD: password },
    watch,
  };
}
