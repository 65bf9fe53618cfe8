import type { Runs } from '../app/api.ts';
import type { Core } from '../app/core.ts';
import { Refusal } from '../errors/refusal.ts';
import type { EvalHandle, EvalStartOptions, Evals } from '../record/evals.ts';
import { mask } from '../runtime/secrets.ts';
import { evaluate } from './evaluate.ts';
import { writeEvalCase } from './from-run.ts';
import { Ledger } from './ledger.ts';
import { prepare, prepareAgain } from './prepare.ts';
import { reportOf, summaryOf } from './report.ts';

function checkOptions({ backend }: Core, { repeat = 1, parallel = 1, maxCostUsd = 1 }: EvalStartOptions): void {
  if (!backend.isLocal) throw new Refusal('usage', 'An evaluation runs on this machine, and not on Temporal.');
  if (![repeat, parallel].every((count) => Number.isSafeInteger(count) && count > 0))
    throw new Refusal('usage', '"repeat" and "parallel" are whole numbers from 1 up.');
  if (!(maxCostUsd > 0)) throw new Refusal('usage', '"maxCostUsd" is a number above 0.');
}

/** A diagnostic quotes its line, which may hold a credential. */
function masked({ secrets }: Core, error: unknown): never {
  if (!(error instanceof Refusal && error.diagnostics)) throw error;
  throw new Refusal(error.kind, error.message, mask(error.diagnostics, secrets));
}

export function evalsOf(core: Core, runs: Runs, closing: AbortSignal): Evals {
  const { place } = core;
  return {
    async start(target, options = {}): Promise<EvalHandle> {
      checkOptions(core, options);
      const prepared = await prepare(core, target, options).catch((error: unknown) => masked(core, error));
      return evaluate(core, runs, Ledger.create(place.home, prepared.plan), prepared, options, closing);
    },
    async resume(id, options = {}): Promise<EvalHandle> {
      checkOptions(core, options);
      const ledger = Ledger.find(place, id);
      const { project } = ledger.plan;
      const there = { ...core, place: { ...place, project, cwd: project } };
      const prepared = await prepareAgain(there, ledger.plan, options).catch((error: unknown) => masked(core, error));
      return evaluate(there, runs, ledger, prepared, options, closing);
    },
    report: async (id) => reportOf(Ledger.find(place, id)),
    list: async ({ workflow } = {}) =>
      Ledger.all(place.home)
        .filter(({ plan }) => plan.project === place.project)
        .filter(({ plan }) => workflow === undefined || plan.variants.some((variant) => variant.workflow === workflow))
        .map(summaryOf),
    writeCase: (run, file) => writeEvalCase(core, runs, run, file),
  };
}
