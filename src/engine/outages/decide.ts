// What follows a turn that a provider would not serve: a fallback, a wait for its quota, or the node's failure.
import type { OnQuota } from '../../workflow/model.ts';
import { mayRetry } from '../attempts.ts';
import type { TurnOutcome } from '../effects.ts';
import type { NextTry } from '../events.ts';
import type { Problem } from '../failure.ts';
import type { Detour } from '../state.ts';
import type { Task } from '../task.ts';

const UNKNOWN_RESET_MS = 15 * 60_000;
const LONGEST_WAIT_DAYS = 8;
const DAY_MS = 86_400_000;
const SHORTEST_WAIT_MS = 100;

function soonestReset(refusals: Detour['refusals'], waits: number, now: number): Required<NextTry> | undefined {
  // A provider that keeps naming a time in the past, or a second ahead, is asked less and less often.
  const earliest = now + Math.min(SHORTEST_WAIT_MS * 2 ** waits, UNKNOWN_RESET_MS);
  const resets = refusals.flatMap(({ candidate, outage }) =>
    outage?.kind === 'quota' ? { candidate, at: Math.max(earliest, outage.resetsAt ?? now + UNKNOWN_RESET_MS) } : [],
  );
  return resets.sort((a, b) => a.at - b.at || a.candidate - b.candidate)[0];
}

/** Gives the next try, or else the problem with which the attempt fails. */
export function afterProblem(
  task: Task,
  outcome: TurnOutcome,
  problem: Problem,
  onQuota: OnQuota | undefined,
): { next: NextTry } | { next?: undefined; problem: Problem } {
  const { engine, workflow, stopping } = task.machine;
  const { outage, candidate = 0, candidates = 1 } = outcome;
  if (!outage || stopping || mayRetry(task, problem)) return { problem };

  const { detour, began } = task.state;
  const refused = { candidate, outage, error: problem.message };
  const refusals = [...(detour?.refusals ?? []), refused];
  const errors = [...new Set(refusals.map(({ error }) => error))];
  const fail = (...why: string[]): { problem: Problem } => ({
    problem: { ...problem, message: [...errors, ...why].join('\n') },
  });

  // Another candidate may start the task over, which an irreversible node must not once it has acted.
  const hasActed = began && (outcome.usedTools || detour?.usedTools);
  const untried = [...Array(candidates).keys()].find((each) => refusals.every((one) => one.candidate !== each));
  if (untried !== undefined && !hasActed) return { next: { candidate: untried } };

  const waits = (onQuota ?? workflow.onQuota ?? (engine.settings.waitsForQuota ? 'wait' : 'fail')) === 'wait';
  const awaited = !hasActed ? refusals : outcome.conversation ? [refused] : [];
  const next = waits && soonestReset(awaited, detour?.waits ?? 0, engine.now);
  if (!next)
    return untried === undefined ? fail() : fail('It is irreversible and has used a tool, so no fallback was tried.');
  if (next.at <= (detour?.waitingSince ?? engine.now) + LONGEST_WAIT_DAYS * DAY_MS) return { next };
  return fail(
    `A turn waits at most ${LONGEST_WAIT_DAYS} days for a quota, and that is not enough. Resume the run later.`,
  );
}
