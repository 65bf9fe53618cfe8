import { expect, test } from 'vitest';
import { compare, wilson } from '../../src/eval/statistics.ts';

const score = (passed, graded) => ({ passed, graded });

// Newcombe, "Two-sided confidence intervals for the single proportion", Statistics in Medicine 17 (1998), method 3.
test.each([
  [81, 263, '0.2553 0.3662'],
  [15, 148, '0.0624 0.1605'],
  [0, 20, '0.0000 0.1611'],
  [1, 29, '0.0061 0.1718'],
  [29, 29, '0.8830 1.0000'],
  [0, 0, '0.0000 1.0000'],
])('the interval of %i in %i is %s', (passed, graded, interval) => {
  expect(wilson(score(passed, graded)).map((end) => end.toFixed(4))).toEqual(interval.split(' '));
});

test("one case is Fisher's test of the lady tasting tea", () => {
  expect(compare([[score(0, 4), score(4, 4)]])).toEqual({ verdict: 'better', pValue: expect.closeTo(2 / 70, 12) });
  expect(compare([[score(3, 4), score(1, 4)]])).toEqual({ verdict: 'unclear', pValue: expect.closeTo(34 / 70, 12) });
});

test("one repeat is McNemar's exact test, to which cases that agree add nothing", () => {
  const cases = (count, before, after) => Array(count).fill([score(before, 1), score(after, 1)]);
  const result = compare([...cases(9, 1, 0), ...cases(1, 0, 1), ...cases(40, 1, 1), ...cases(7, 0, 0)]);
  expect(result).toEqual({ verdict: 'worse', pValue: expect.closeTo(22 / 1024, 12) });
});

// Mantel's rabbits, given penicillin at once or late (Agresti, Categorical Data Analysis). R's `mantelhaen.test` gives
// an exact one-sided p-value of 0.01997.
test('several cases are the exact Cochran-Mantel-Haenszel test', () => {
  const late = [score(0, 5), score(0, 6), score(2, 6), score(6, 6), score(5, 5)];
  const atOnce = [score(0, 6), score(3, 6), score(6, 6), score(5, 6), score(2, 2)];
  const { verdict, pValue } = compare(late.map((baseline, level) => [baseline, atOnce[level]]));
  expect([verdict, (pValue / 2).toFixed(5)]).toEqual(['better', '0.01997']);
});

test('three of three against two of three is unclear, and so is nothing against anything', () => {
  expect(compare([[score(3, 3), score(2, 3)]]).verdict).toBe('unclear');
  expect(compare([[score(0, 0), score(50, 50)]])).toEqual({ verdict: 'unclear', pValue: 1 });
  expect(compare([[score(1000, 2000), score(1100, 2000)]]).verdict).toBe('better');
});

test('errors that leave one variant the easy cases do not make it better', () => {
  const [easy, hard] = [
    [score(2, 2), score(20, 20)],
    [score(0, 20), score(0, 2)],
  ];
  expect(compare([easy, hard]).verdict).toBe('unclear');
});

/** The verdicts of 1,000 evaluations of 10 cases with 5 repeats. `rates` gives a case's two true pass rates. */
function simulate(seed, rates) {
  let state = seed;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const trials = (rate) => score(Array.from({ length: 5 }, random).filter((drawn) => drawn < rate).length, 5);
  const verdicts = { better: 0, worse: 0, unclear: 0 };
  for (let round = 0; round < 1000; round++)
    verdicts[compare(Array.from({ length: 10 }, (_, index) => rates(index).map(trials))).verdict]++;
  return verdicts;
}

test.each([
  ['50%', () => 0.5],
  ['70%', () => 0.7],
  ['90%', () => 0.9],
  ['a rate for each case', (index) => 0.05 + index / 10],
])('variants that are alike at %s are told apart in at most 1 evaluation in 20', (_name, rate) => {
  const { better, worse } = simulate(20_261, (index) => [rate(index), rate(index)]);
  expect(better + worse).toBeLessThanOrEqual(50);
});

test('90% against 50% is found in at least 80% of evaluations', () => {
  expect(simulate(7, () => [0.9, 0.5]).worse).toBeGreaterThanOrEqual(800);
  expect(simulate(8, () => [0.5, 0.9]).better).toBeGreaterThanOrEqual(800);
});
