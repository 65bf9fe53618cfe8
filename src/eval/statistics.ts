import type { Verdict } from '../record/evals.ts';

/** The 97.5th percentile of the normal distribution. */
const Z = 1.959963984540054;
const SIGNIFICANCE = 0.05;

export interface Score {
  passed: number;
  graded: number;
}

/** The 95% Wilson score interval. With nothing graded, any rate is possible. */
export function wilson({ passed, graded }: Score): [number, number] {
  if (graded === 0) return [0, 1];
  const centre = passed + Z ** 2 / 2;
  const reach = Z * Math.sqrt((passed * (graded - passed)) / graded + Z ** 2 / 4);
  const scale = graded + Z ** 2;
  return [passed === 0 ? 0 : (centre - reach) / scale, passed === graded ? 1 : (centre + reach) / scale];
}

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

/** If the two are alike, the chance that the variant has each number of a case's passes. It is hypergeometric. */
function chancesIn(baseline: Score, variant: Score): number[] {
  const passes = baseline.passed + variant.passed;
  const [least, most] = [Math.max(0, passes - baseline.graded), Math.min(passes, variant.graded)];
  // Logarithms, because the binomial coefficients of a few hundred trials overflow.
  const logs = [0];
  for (let own = least; own < most; own++) {
    const ratio = ((variant.graded - own) * (passes - own)) / ((own + 1) * (baseline.graded - passes + own + 1));
    logs.push((logs.at(-1) ?? 0) + Math.log(ratio));
  }
  const peak = logs.reduce((a, b) => Math.max(a, b));
  const weights = logs.map((log) => Math.exp(log - peak));
  const total = sum(weights);
  return [...Array<number>(least).fill(0), ...weights.map((weight) => weight / total)];
}

function convolve(first: number[], second: number[]): number[] {
  const both = Array<number>(first.length + second.length - 1).fill(0);
  for (const [i, a] of first.entries()) for (const [j, b] of second.entries()) both[i + j] = (both[i + j] ?? 0) + a * b;
  return both;
}

/**
 * The exact Cochran-Mantel-Haenszel test, with one pair of scores for each case. With one case it is Fisher's exact
 * test, and with one repeat it is McNemar's. The two-sided p-value is twice the smaller tail.
 */
export function compare(cases: [baseline: Score, variant: Score][]): { verdict: Verdict; pValue: number } {
  const chances = cases.map((pair) => chancesIn(...pair)).reduce(convolve, [1]);
  const seen = sum(cases.map(([, variant]) => variant.passed));
  const [atMost, atLeast] = [sum(chances.slice(0, seen + 1)), sum(chances.slice(seen))];
  const pValue = Math.min(1, 2 * Math.min(atMost, atLeast));
  return { verdict: pValue > SIGNIFICANCE ? 'unclear' : atLeast < atMost ? 'better' : 'worse', pValue };
}
