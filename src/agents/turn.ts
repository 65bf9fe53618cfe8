import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../errors/refusal.ts';
import type { JsonObject } from '../expression/types.ts';
import { watchActivity } from './driver/activity.ts';
import { type Driver, noUsage, type Report, TurnError } from './driver/types.ts';
import { fields } from './json.ts';
import { type Plan, planTurn } from './plan/plan.ts';
import type { ProviderType } from './providers/capabilities.ts';
import type { Provider } from './providers/find.ts';
import type { TurnRequest, TurnResult } from './types.ts';

const IDLE_TIMEOUT_MS = 600_000;

async function loadDriver(type: ProviderType): Promise<Driver> {
  switch (type) {
    case 'claude':
      return (await import('./claude/drive.ts')).driveClaude;
    case 'openai-compatible':
      return (await import('./builtin/drive.ts')).driveEndpoint;
    case 'codex':
      return (await import('./codex/drive.ts')).driveCodex;
    case 'gemini':
    case 'opencode':
    case 'copilot':
    case 'pi':
    case 'acp':
      return async (turn) => (await import('./acp/drive.ts')).driveAcp(turn, type);
  }
}

function sessionFor(provider: Provider, request: TurnRequest): JsonObject | undefined {
  if (request.session === undefined || request.session === null) return undefined;
  const { provider: owner, state } = fields(request.session);
  if (owner === provider.name) return fields(state);
  request.onNotice(`"${provider.name}" cannot continue another provider's conversation, so it starts a new one.`);
  return undefined;
}

async function drive(provider: Provider, plan: Plan, request: TurnRequest, report: Report): Promise<void> {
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
    mkdirSync(request.artifactsDir, { recursive: true });
    await driver({
      ...request,
      provider,
      model: plan.model.model,
      effort: plan.effort,
      grant: plan.grant,
      servers: plan.servers,
      session: sessionFor(provider, request),
      signal: stop.signal,
      activity,
      report,
      writeFile(name: string, content: string): string {
        const file = join(folder, name);
        mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
        writeFileSync(file, content, { mode: 0o600 });
        return file;
      },
    });
    stop.signal.throwIfAborted();
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    activity.stop();
    request.signal.removeEventListener('abort', cancel);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Takes one agent turn within the node's limits and the floor. It never rejects. */
export async function takeTurn(request: TurnRequest): Promise<TurnResult> {
  const report: Report = { text: '', model: null, usage: noUsage() };
  let name = 'none';
  let error: TurnResult['error'];
  try {
    // Planned again for every turn: the floor, the config and the mcp file may have changed since the run began.
    const plan = planTurn(request.limits, request.defaults, request.context);
    name = plan.providerName ?? name;
    const refusals = plan.problems.filter((problem) => problem.level !== 'warning' || problem.code === 'mcp-file');
    if (!plan.provider || refusals.length > 0)
      throw new TurnError('fatal', refusals.map((problem) => problem.message).join('; '));
    await drive(plan.provider, plan, request, report);
    const [cost, budget] = [report.usage.costUsd, request.limits.maxCostUsd];
    if (cost !== null && budget !== undefined && cost > budget)
      throw new TurnError('fatal', `the turn cost $${cost}, over its max_cost_usd of $${budget}. Raise the limit`);
    if (report.text.trim() === '') throw new TurnError('other', 'the turn ended with an empty reply');
  } catch (thrown) {
    const message = name === 'none' ? messageOf(thrown) : `${name}: ${messageOf(thrown)}`;
    error = { message, class: thrown instanceof TurnError ? thrown.class : 'other' };
  }
  const { session, ...rest } = report;
  return {
    provider: name,
    ...rest,
    ...(session && !error && { session: { provider: name, state: session } }),
    ...(error && { error }),
  };
}
