// Who takes a turn, and when: its candidate, its place in the provider's queue, and the home's daily limit.
import { type Candidate, candidatesFor } from '../../agents/plan/fallbacks.ts';
import type { TurnResult } from '../../agents/types.ts';
import { NO_USAGE, type TurnOutcome, type TurnRequest } from '../../engine/effects.ts';
import { Failure } from '../../engine/failure.ts';
import { messageOf } from '../../errors/refusal.ts';
import type { Place } from '../../quota/queue.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Job, RunContext } from '../context.ts';

export type ServedTurn = TurnResult & Pick<TurnOutcome, 'candidate' | 'candidates' | 'usedTools'>;

function choose(run: RunContext, request: TurnRequest): { chosen: Candidate; candidate: number; candidates: number } {
  const { config, setup, place } = run;
  const context = { config, floor: setup.floor, flags: setup.flags, env: place.env, project: place.project };
  const { first, fallbacks } = candidatesFor(request.limits, request.from, context);
  const all = [first, ...fallbacks];
  // Only the provider that has a conversation can continue it.
  const wanted = request.candidate ?? all.findIndex(({ plan }) => plan.providerName === request.conversation?.provider);
  return { chosen: all[wanted] ?? first, candidate: all[wanted] ? wanted : 0, candidates: all.length };
}

async function placeFor(job: Job, { plan: { provider } }: Candidate, signal: AbortSignal): Promise<Place | undefined> {
  const limit = provider?.config.maxConcurrent;
  if (!provider || limit === undefined) return undefined;
  const { home, env } = job.run.place;
  const message = `It waits in the queue for "${provider.name}", whose maxConcurrent is ${limit}.`;
  const onQueued = (): void => job.report({ type: 'node.notice', message, queued: true });
  const { takePlace } = await import('../../quota/queue.ts');
  return takePlace(home, { provider: provider.name, limit, env, signal, onQueued }).catch((error: unknown) => {
    throw signal.aborted ? new Failure('It was cancelled.') : error;
  });
}

async function refusalByFloor({ config, place }: RunContext, provider: string): Promise<TurnResult | undefined> {
  if (config.maxCostUsdPerDay === undefined) return undefined;
  const over = (await import('../../quota/spending.ts')).overDailyLimit(place.home, config.maxCostUsdPerDay);
  if (!over) return undefined;
  const { message, resetsAt } = over;
  const error = { message, class: 'fatal' } as const;
  return { provider, text: '', model: null, usage: NO_USAGE, error, outage: { kind: 'quota', resetsAt } };
}

/** It is counted with no limit set too, so that a limit which is set at noon covers the morning. */
async function countCost(job: Job, { usage }: TurnResult): Promise<void> {
  try {
    if (usage.costUsd) (await import('../../quota/spending.ts')).addSpending(job.run.place.home, usage.costUsd);
  } catch (error) {
    job.report({ type: 'node.notice', message: `Its cost was not added to today's: ${messageOf(error)}` });
  }
}

/** `take` is given variables for the agent's processes. */
export async function serveTurn(
  job: Job,
  request: TurnRequest,
  signal: AbortSignal,
  take: (chosen: Candidate, env: Environment) => Promise<ServedTurn>,
): Promise<ServedTurn> {
  const { chosen, candidate, candidates } = choose(job.run, request);
  const provider = chosen.plan.providerName ?? 'none';
  const place = await placeFor(job, chosen, signal);
  try {
    const refusal = await refusalByFloor(job.run, provider);
    // The limit holds for every candidate, and the conversation stays as it was.
    const left = request.reask ? request.conversation : request.unfinished;
    if (refusal) return { ...refusal, session: left?.session, candidate, candidates: 0 };
    if (candidate > 0) {
      const name = [provider, chosen.plan.model.model].filter(Boolean).join('/');
      job.report({ type: 'node.notice', message: `The turn goes to the fallback ${name}.` });
    }
    const result = await take(chosen, place?.env ?? {});
    await countCost(job, result);
    return { ...result, candidate, candidates };
  } finally {
    place?.leave();
  }
}
