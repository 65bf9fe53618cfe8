// The `poll` trigger.
import type { Core } from '../app/core.ts';
import { messageOf, Refusal } from '../errors/refusal.ts';
import { endOf, startOf } from '../errors/shorten.ts';
import { parseJson } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';
import { isAlive, ownIdentity } from '../process/identity.ts';
import { launch } from '../process/launch.ts';
import { which } from '../process/which.ts';
import { maskText, secretsIn } from '../runtime/secrets.ts';
import type { Poll } from '../workflow/triggers/types.ts';
import { readConfig } from '../workspace/config.ts';
import { statOf } from '../workspace/files.ts';
import { resolveSecret } from '../workspace/named-secrets.ts';
import type { Place } from '../workspace/types.ts';
import { arrive, identityOf, refreshRuns } from './arrival.ts';
import { readEvent } from './event.ts';
import { noteFailure } from './failure.ts';
import type { NewOccasion } from './occasions.ts';
import { type Spec, type StoredTrigger, TriggerTables } from './tables.ts';
import { coreAt } from './workflow.ts';

const LARGEST_OUTPUT = 25 * 2 ** 20;

/** A poll that prints nothing has no items, as with `gh issue list --jq '.[]'` when there are no issues. */
export function itemsIn(printed: string): Json[] {
  const whole = parseJson(printed.trim());
  if (whole !== undefined) return Array.isArray(whole) ? whole : [whole];
  const lines = printed.split('\n').map((line) => line.trim());
  return lines.filter(Boolean).map((line) => {
    const item = parseJson(line);
    if (item !== undefined) return item;
    throw new Refusal(
      'failed',
      `The poll must print a JSON array, or one JSON value a line, not: ${startOf(line, 200)}`,
    );
  });
}

/** Runs the command in the project, and gives its items. */
export async function runPoll(place: Place, poll: Poll, signal?: AbortSignal): Promise<Json[]> {
  const shell = which('bash', place.env);
  if (!shell) throw new Refusal('failed', 'The poll needs bash, which is not on the PATH.');
  if (!statOf(place.project)) throw new Refusal('failed', `The project ${place.project} is gone.`);
  const config = await readConfig(place);
  if (config.floor.sandbox === 'all')
    throw new Refusal('forbidden', 'A poll runs outside the sandbox, and floor.sandbox is "all". Use a webhook.');
  const named: Record<string, string> = {};
  for (const name of poll.secrets) named[name] = await resolveSecret(name, place, config);
  const masked = (text: string): string => maskText(text, [...secretsIn(place.env), ...Object.values(named)]);

  const env = { ...place.env, ...named };
  const running = launch({ shell, source: poll.command, args: ['poll'] }, { cwd: place.project, env });
  let cut: string | undefined;
  const end = (why: string): void => {
    cut ??= why;
    void running.end();
  };
  const stop = (): void => end('was stopped');
  const timer = setTimeout(end, Math.min(poll.timeoutMs, 2 ** 31 - 1), `took over ${poll.timeoutMs / 1000}s`);
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  let [printed, said] = ['', ''];
  running.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    if (printed.length > LARGEST_OUTPUT) end('printed over 25 MiB');
    else printed += chunk;
  });
  running.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    said = endOf(said + chunk, 100_000);
  });
  const exit = await running.exited;
  clearTimeout(timer);
  signal?.removeEventListener('abort', stop);
  if (exit.code === 0 && !cut) return itemsIn(masked(printed));
  const how = cut ?? `ended with ${exit.error?.message ?? exit.signal ?? `code ${exit.code}`}`;
  throw new Refusal('failed', `The poll ${how}. ${endOf(masked(said).trim(), 500)}`.trim());
}

export function occasionOfItem(trigger: Parameters<typeof identityOf>[0], spec: Spec, item: Json): NewOccasion {
  const reading = readEvent(spec, item);
  return { ...reading, identity: identityOf(trigger, reading.state, reading.key) };
}

export function isPollDue({ poller, nextAt, setAt }: StoredTrigger, now: number): boolean {
  return poller ? !isAlive(poller) : setAt > now || (nextAt ?? 0) <= now;
}

/** Polls if no other process has just done so, and stores the items that are new. */
export async function passPoll(core: Core, number: number, signal?: AbortSignal): Promise<void> {
  const { db } = core.store;
  const tables = new TriggerTables(db);
  const claimed = db.transaction(() => {
    const trigger = tables.get(number);
    if (trigger?.spec.on.kind !== 'poll' || !isPollDue(trigger, Date.now())) return undefined;
    tables.setPoller(number, ownIdentity());
    return { trigger, poll: trigger.spec.on };
  });
  if (!claimed) return;
  const { trigger, poll } = claimed;
  const began = Date.now();
  try {
    const items = await runPoll(coreAt(core, trigger).place, poll, signal);
    await refreshRuns(core, trigger);
    db.transaction(() => {
      const current = tables.get(number);
      if (current?.spec.on.kind !== 'poll' || current.spec.on.command !== poll.command) return;
      for (const item of items) arrive(core, current, occasionOfItem(current, current.spec, item));
      tables.setError(number, 'source', undefined);
    });
  } catch (error) {
    if (!signal?.aborted) await noteFailure(core, trigger, 'source', messageOf(error));
  } finally {
    db.transaction(() => {
      tables.setPoller(number, undefined);
      if (!signal?.aborted && tables.get(number)?.nextAt === trigger.nextAt)
        tables.setNext(number, began + poll.everyMs, began);
    });
  }
}
