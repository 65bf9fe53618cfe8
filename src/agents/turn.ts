import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../errors/refusal.ts';
import { quoteFor } from '../expression/quote.ts';
import { watchActivity } from './driver/activity.ts';
import { type Driver, LostConversation, noUsage, type Report, type Turn, TurnError } from './driver/types.ts';
import { type Plan, planTurn } from './plan/plan.ts';
import type { ProviderType } from './providers/capabilities.ts';
import type { Provider } from './providers/find.ts';
import { keptSession, type Start, startOver, startUnfinished } from './session.ts';
import type { TurnRequest, TurnResult } from './types.ts';

const IDLE_TIMEOUT_MS = 600_000;

const shellWord = (word: string): string => (/^[\w./-]+$/.test(word) ? word : quoteFor('bare', word));

async function loadDriver(type: ProviderType): Promise<Driver> {
  switch (type) {
    case 'claude':
      return (await import('./claude/drive.ts')).driveClaude;
    case 'openai-compatible':
      return (await import('./builtin/drive.ts')).driveEndpoint;
    case 'codex':
      return (await import('./codex/drive.ts')).driveCodex;
    default:
      return async (turn) => (await import('./acp/drive.ts')).driveAcp(turn, type);
  }
}

async function drive(provider: Provider, plan: Plan, request: TurnRequest & Start, report: Report): Promise<void> {
  const driver = await loadDriver(provider.type);
  const stop = new AbortController();
  const cancel = (): void => stop.abort(new TurnError('other', 'the turn was stopped'));
  const idleMs = request.limits.idleTimeoutMs ?? IDLE_TIMEOUT_MS;
  const activity = watchActivity(idleMs, () =>
    stop.abort(new TurnError('transient', `no progress for ${idleMs} ms. Raise idle_timeout if that is too short`)),
  );
  const folder = join(request.scratchDir, `turn-${randomUUID()}`);
  request.signal.addEventListener('abort', cancel);
  if (request.signal.aborted) cancel();
  try {
    stop.signal.throwIfAborted();
    // An agent refuses to be given a folder that is not there.
    for (const given of [request.artifactsDir, request.stateDir]) mkdirSync(given, { recursive: true });
    const turn: Turn = {
      ...request,
      provider,
      model: plan.model.model,
      effort: plan.effort,
      grant: plan.grant,
      servers: plan.servers,
      signal: stop.signal,
      activity,
      report,
      writeFile(name: string, content: string): string {
        const file = join(folder, name);
        mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
        writeFileSync(file, content, { mode: 0o600 });
        return file;
      },
    };
    const { openSandbox } = request;
    const inside = openSandbox ? await (await import('./driver/enclose.ts')).enclose(turn, openSandbox, folder) : turn;
    try {
      await driver(inside);
    } finally {
      await inside.sandbox?.close();
    }
    stop.signal.throwIfAborted();
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    activity.stop();
    request.signal.removeEventListener('abort', cancel);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Goes on from a failed attempt if there is one, and starts over if the agent no longer has its conversation. */
async function continueOrStart(provider: Provider, plan: Plan, request: TurnRequest, report: Report): Promise<void> {
  const unfinished = startUnfinished(provider, request);
  if (unfinished) {
    request.onNotice('It goes on with the conversation of the attempt that failed.');
    try {
      return await drive(provider, plan, { ...request, ...unfinished }, report);
    } catch (error) {
      if (!(error instanceof LostConversation)) throw error;
      request.onNotice(`The turn starts over, because ${error.message}`);
    }
  }
  await drive(provider, plan, { ...request, ...startOver(provider, request) }, report);
}

/** Takes one agent turn within the node's limits and the floor. It never rejects. */
export async function takeTurn(request: TurnRequest): Promise<TurnResult> {
  const { hide } = request;
  if (!hide) return planAndDrive(request);
  // Text is streamed, and is hidden where it is stored.
  const { text, error, ...rest } = await planAndDrive({
    ...request,
    onTool: (name, input, id) => request.onTool(hide(name), hide(input), id),
    onToolResult: (id, output, isError) => request.onToolResult(id, hide(output), isError),
    onToolDenied: (name, input) => request.onToolDenied(hide(name), hide(input)),
    onNotice: (message) => request.onNotice(hide(message)),
  });
  return { ...rest, text: hide(text), ...(error && { error: { ...error, message: hide(error.message) } }) };
}

async function planAndDrive(request: TurnRequest): Promise<TurnResult> {
  const report: Report = { text: '', model: null, usage: noUsage() };
  let name = 'none';
  let error: TurnResult['error'];
  let outage: TurnResult['outage'];
  let provider: Provider | undefined;
  let hasWorked = false;
  const onTool: TurnRequest['onTool'] = (...call) => {
    hasWorked = true;
    request.onTool(...call);
  };
  try {
    // Planned again for every turn: the floor, the config and the mcp file may have changed since the run began.
    const plan = planTurn(request.limits, request.defaults, request.context);
    name = plan.providerName ?? name;
    const refusals = plan.problems.filter((problem) => problem.level !== 'warning' || problem.code === 'mcp-file');
    provider = plan.provider;
    if (!provider || refusals.length > 0)
      throw new TurnError('fatal', refusals.map((problem) => problem.message).join('; '));
    await continueOrStart(provider, plan, { ...request, onTool }, report);
    const [cost, budget] = [report.usage.costUsd, request.limits.maxCostUsd];
    if (cost !== null && budget !== undefined && cost > budget)
      throw new TurnError('fatal', `the turn cost $${cost}, over its max_cost_usd of $${budget}. Raise the limit`);
    if (report.text.trim() === '') throw new TurnError('other', 'the turn ended with an empty reply');
  } catch (thrown) {
    const message = name === 'none' ? messageOf(thrown) : `${name}: ${messageOf(thrown)}`;
    const known = thrown instanceof TurnError ? thrown : undefined;
    error = { message, class: known?.class ?? 'other' };
    outage = known?.outage;
  }
  const { session: state, sessionId: id, cannotBeTakenOver, ...rest } = report;
  const session = keptSession(request, state && { provider: name, state }, error, hasWorked);
  const takeOver = !cannotBeTakenOver && provider?.capabilities.takeOver;
  return {
    provider: name,
    ...rest,
    ...(session && { session }),
    ...(id && {
      agentSession: {
        id,
        ...(takeOver && { command: `cd ${shellWord(request.cwd)} && ${takeOver} ${shellWord(id)}` }),
      },
    }),
    ...(error && { error }),
    ...(outage && { outage }),
  };
}
