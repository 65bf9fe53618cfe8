// Works through the trials that an evaluation has left.
import { setMaxListeners } from 'node:events';
import type { Runs } from '../app/api.ts';
import type { Core } from '../app/core.ts';
import type { EvalHandle, EvalRunOptions, TrialResult } from '../record/evals.ts';
import { type Ledger, trialCount } from './ledger.ts';
import type { Prepared } from './prepare.ts';
import { costOf, reportOf } from './report.ts';
import { type Trial, TrialRunner } from './trial.ts';

const PARALLEL = 4;

/** The variants take turns, so that a provider's bad hour, or an early stop, falls on all of them alike. */
function* trialsLeft({ plan, arms }: Prepared, results: TrialResult[]): Generator<Trial> {
  const done = new Set(results.map((result) => JSON.stringify([result.variant, result.case, result.repeat])));
  for (let repeat = 1; repeat <= plan.repeat; repeat++) {
    for (const [index, { name, checkout }] of plan.cases.entries()) {
      for (const [variant, arm] of arms.entries()) {
        const given = arm.cases[index];
        if (given && !done.has(JSON.stringify([arm.pinned.name, name, repeat])))
          yield { key: `eval ${plan.id} ${variant} ${index} ${repeat}`, arm, given, checkout, repeat };
      }
    }
  }
}

async function workThrough(
  runner: TrialRunner,
  ledger: Ledger,
  prepared: Prepared,
  options: EvalRunOptions,
): Promise<void> {
  const { parallel = PARALLEL, maxCostUsd, onTrial } = options;
  const earlier = ledger.results();
  for (const { run } of earlier) await runner.clearUp(run);
  let spent = costOf(earlier) ?? 0;
  let dearest = earlier.reduce((most, result) => Math.max(most, costOf([result]) ?? 0), earlier.length > 0 ? 0 : -1);
  const running = new Set<Promise<void>>();
  const failures: unknown[] = [];
  // Each trial in flight is taken to cost as much as the dearest so far, and the first one goes alone.
  const isAffordable = (): boolean =>
    maxCostUsd === undefined ||
    ((dearest >= 0 || running.size === 0) && spent + running.size * dearest < maxCostUsd - 1e-9);
  async function perform(trial: Trial): Promise<void> {
    const result = await runner.run(trial);
    ledger.add(result);
    spent += costOf([result]) ?? 0;
    dearest = Math.max(dearest, costOf([result]) ?? 0);
    onTrial?.(result);
    await runner.clearUp(result.run);
  }
  for (const trial of trialsLeft(prepared, earlier)) {
    while (running.size >= parallel || (running.size > 0 && !isAffordable())) await Promise.race(running);
    if (failures.length > 0 || !isAffordable()) break;
    const work: Promise<void> = perform(trial)
      .catch((error: unknown) => void failures.push(error))
      .finally(() => running.delete(work));
    running.add(work);
  }
  await Promise.all(running);
  if (failures.length > 0) throw failures[0];
}

/** `closing` aborts when the API is closed. The trials that it cuts short are not graded. */
export function evaluate(
  core: Core,
  runs: Runs,
  ledger: Ledger,
  prepared: Prepared,
  options: EvalRunOptions,
  closing: AbortSignal,
): EvalHandle {
  const { plan, warnings } = prepared;
  const release = ledger.claim();
  const done = ledger.results().length;
  setMaxListeners(0, closing);
  const finished = workThrough(new TrialRunner(core, runs, plan, closing), ledger, prepared, options)
    .catch((error: unknown) => closing.aborted || Promise.reject(error))
    .finally(release)
    .then(() => reportOf(ledger));
  // Whoever waits for it hears of a failure. With nobody waiting, it is not a crash.
  finished.catch(() => {});
  return { id: plan.id, planned: trialCount(plan), done, warnings, finished: () => finished };
}
