import type { CaseReport, EvalReport, EvalSummary, Tally, TrialResult, VariantReport } from '../record/evals.ts';
import { type Ledger, type PinnedVariant, type Plan, trialCount } from './ledger.ts';
import { compare, type Score, wilson } from './statistics.ts';

/** Null if none is known. */
function totalCost(costs: (number | null | undefined)[]): number | null {
  const known = costs.filter((cost) => typeof cost === 'number');
  return known.length > 0 ? Number(known.reduce((total, cost) => total + cost).toFixed(10)) : null;
}

export function costOf(results: TrialResult[]): number | null {
  return totalCost(results.flatMap(({ costUsd, judge }) => [costUsd, judge?.costUsd]));
}

const scoreOf = ({ trials, passed, errors }: Pick<Tally, 'trials' | 'passed' | 'errors'>): Score => ({
  passed,
  graded: trials - errors,
});

function tally(results: TrialResult[]): Tally {
  const count = (wanted: TrialResult['outcome']): number => results.filter(({ outcome }) => outcome === wanted).length;
  const counts = { trials: results.length, passed: count('pass'), errors: count('error') };
  const score = scoreOf(counts);
  return {
    ...counts,
    passRate: score.graded > 0 ? score.passed / score.graded : null,
    interval: wilson(score),
    costUsd: totalCost(results.map(({ costUsd }) => costUsd)),
    wallMs: results.reduce((total, { wallMs }) => total + wallMs, 0),
  };
}

function variantReport(plan: Plan, variant: PinnedVariant, all: TrialResult[]): VariantReport {
  const { name, workflow, definitionHash, definition, ref } = variant;
  const own = all.filter((result) => result.variant === name).sort((a, b) => a.repeat - b.repeat);
  const cases = plan.cases.map((given): CaseReport => {
    const results = own.filter((result) => result.case === given.name);
    return { ...given, ...tally(results), results };
  });
  const models = [...new Set(own.flatMap((result) => result.models))].sort();
  const pinned = { name, workflow, definitionHash, filesHash: definition.filesHash ?? null, ref, models };
  return { ...pinned, ...tally(own), verdict: null, pValue: null, moved: [], cases };
}

function against(baseline: VariantReport, variant: VariantReport): VariantReport {
  const pairs = variant.cases.map((own, index) => [baseline.cases[index] ?? own, own] as const);
  const moved = pairs.flatMap(([{ passRate: from }, { name, passRate: to }]) =>
    from === null || to === null || from === to ? [] : { name, from, to },
  );
  return { ...variant, ...compare(pairs.map(([before, after]) => [scoreOf(before), scoreOf(after)])), moved };
}

export function reportOf(ledger: Ledger): EvalReport {
  // Asked first, so that an evaluation that finishes in between does not look stopped.
  const { plan, isRunning } = ledger;
  const results = ledger.results();
  const variants = plan.variants.map((variant) => variantReport(plan, variant, results));
  const planned = trialCount(plan);
  return {
    id: plan.id,
    file: plan.source.file,
    workflow: variants[0]?.workflow ?? '',
    project: plan.project,
    startedAt: plan.startedAt,
    status: isRunning ? 'running' : results.length < planned ? 'stopped' : 'finished',
    planned,
    costUsd: costOf(results),
    variants: variants.map((variant, index) => (index > 0 && variants[0] ? against(variants[0], variant) : variant)),
  };
}

export function summaryOf(ledger: Ledger): EvalSummary {
  const report = reportOf(ledger);
  return { ...report, variants: report.variants.map(({ cases: _cases, ...summary }) => summary) };
}
