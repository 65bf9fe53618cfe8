// Runs a poll's command, and reads its items.

import { Refusal } from '../errors/refusal.ts';
import { endOf, startOf } from '../errors/shorten.ts';
import { parseJson } from '../expression/json.ts';
import { jsonFault } from '../expression/json-fault.ts';
import type { Json } from '../expression/types.ts';
import { exitWithin, LONGEST_WAIT_MS } from '../process/finish.ts';
import { launch, type Running } from '../process/launch.ts';
import { which } from '../process/which.ts';
import { maskText, secretsIn } from '../runtime/secrets.ts';
import { isFixed } from '../sandbox/environment.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { coversHost } from '../workflow/hosts.ts';
import type { Poll } from '../workflow/triggers/types.ts';
import { readConfig } from '../workspace/config.ts';
import { statOf } from '../workspace/files.ts';
import { resolveSecret } from '../workspace/named-secrets.ts';
import type { Config, Place } from '../workspace/types.ts';

const LARGEST_OUTPUT = 25 * 2 ** 20;

/** A poll that prints nothing has no items, as with `gh issue list --jq '.[]'` when there are no issues. */
export function itemsIn(printed: string): Json[] {
  const whole = parseJson(printed.trim());
  if (whole !== undefined) return Array.isArray(whole) ? whole : [whole];
  const lines = printed.split('\n').map((line) => line.trim());
  return lines.filter(Boolean).map((line, index) => {
    const item = parseJson(line);
    if (item !== undefined) return item;
    // A first line that is no value may begin one that has many lines.
    const fault = jsonFault(index === 0 ? printed : line);
    const found = `${startOf((index === 0 && lines[fault.line - 1]) || line, 200)} (${fault.cause})`;
    throw new Refusal('failed', `The poll must print a JSON array, or one JSON value a line, not: ${found}`);
  });
}

/** `failure` ends the sentence "The poll …". */
async function outputOf(
  running: Running,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<{ stdout: string; stderr: string; failure?: string }> {
  let [stdout, stderr] = ['', ''];
  let cut: string | undefined;
  const end = (why: string): void => {
    cut ??= why;
    void running.end();
  };
  const stop = (): void => end('was stopped');
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  running.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    if (stdout.length > LARGEST_OUTPUT) end('printed over 25 MiB');
    else stdout += chunk;
  });
  running.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    stderr = endOf(stderr + chunk, 100_000);
  });
  const exit = await exitWithin(running, Math.min(timeoutMs, LONGEST_WAIT_MS));
  if (exit.timedOut) cut ??= `took over ${timeoutMs / 1000}s`;
  signal?.removeEventListener('abort', stop);
  const ending =
    exit.code === 0 ? undefined : `ended with ${exit.error?.message ?? exit.signal ?? `code ${exit.code}`}`;
  return { stdout, stderr, failure: cut ?? ending };
}

/** With `floor.sandbox: "all"`, no command of a workflow's file runs outside. A poll only reads. */
async function sandboxOf(
  place: Place,
  { floor, outputDir }: Config,
  poll: Poll,
  refused: Set<string>,
): Promise<Sandbox | undefined> {
  if (floor.sandbox !== 'all') return undefined;
  const { network = [], read = [] } = poll.sandbox ?? {};
  const allowed = {
    network: network.filter((host) => !floor.network || coversHost(floor.network, host)),
    read,
    write: [],
  };
  return (await import('../sandbox/open.ts')).openSandbox({
    place,
    root: place.project,
    base: place.project,
    outputDir,
    protect: [],
    allowed,
    needs: { isReadOnly: true },
    run: {},
    onRefused: (host) => refused.size < 10 && refused.add(host),
    onNotice: () => {},
  });
}

export async function runPoll(place: Place, poll: Poll, signal?: AbortSignal): Promise<Json[]> {
  const shell = which('bash', place.env);
  if (!shell) throw new Refusal('failed', 'The poll needs bash, which is not on the PATH.');
  if (!statOf(place.project)) throw new Refusal('failed', `The project ${place.project} is gone.`);
  const config = await readConfig(place);
  const named: Record<string, string> = {};
  for (const name of poll.secrets) named[name] = await resolveSecret(name, place, config);
  const masked = (text: string): string => maskText(text, [...secretsIn(place.env), ...Object.values(named)]);

  const refused = new Set<string>();
  const sandbox = await sandboxOf(place, config, poll, refused);
  try {
    const own = Object.entries(place.env).filter(([name]) => !sandbox || isFixed(name));
    const policy = { cwd: place.project, env: { ...Object.fromEntries(own), ...named }, sandbox };
    const running = launch({ shell, source: poll.command, args: ['poll'] }, policy);
    const { stdout, stderr, failure } = await outputOf(running, poll.timeoutMs, signal);
    if (!failure) return itemsIn(masked(stdout));
    const hosts =
      refused.size > 0 ? `It was refused ${[...refused].join(', ')}: see the workflow's sandbox.network.` : '';
    const said = [`The poll ${failure}.`, masked(hosts), endOf(masked(stderr).trim(), 500)];
    throw new Refusal('failed', said.filter(Boolean).join(' '));
  } finally {
    await sandbox?.close();
  }
}
