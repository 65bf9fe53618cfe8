import { expect, onTestFinished, test, vi } from 'vitest';
import { Operator } from './operator/operator.ts';
import { Fault } from './operator/oracle.ts';

const SEEDS = Number(process.env.TORTURE_SEEDS ?? 100);
const FIRST = Number(process.env.TORTURE_FIRST_SEED ?? 1);
const timeout = 60_000 + SEEDS * 1000;

const switches = vi.hoisted(() => ({ isChecking: true }));
vi.mock('../../src/engine/approval/check.ts', async (original) => {
  const real = await original();
  function* checkApproval(...given) {
    return switches.isChecking ? yield* real.checkApproval(...given) : undefined;
  }
  return { ...real, checkApproval };
});

async function play(seeds) {
  const faults = [];
  const totals = {};
  for (let seed = FIRST; seed < FIRST + seeds; seed++) {
    try {
      for (const [name, count] of Object.entries(await new Operator(seed).play()))
        totals[name] = (totals[name] ?? 0) + count;
    } catch (error) {
      if (!(error instanceof Fault)) throw new Error(`Seed ${seed} crashed.`, { cause: error });
      faults.push({ seed, kind: error.kind, message: error.message });
    }
    // The runner's own messages need a turn of the event loop.
    await new Promise(setImmediate);
  }
  if (process.env.TORTURE_SEEDS)
    process.stdout.write(`Operator: ${seeds} seeds: ${JSON.stringify(totals)}, ${faults.length} faults\n`);
  return { faults, totals };
}

test('whatever an operator does, each irreversible start has an approval of that work', { timeout }, async () => {
  const { faults, totals } = await play(SEEDS);
  expect(faults.slice(0, 20)).toEqual([]);
  for (const count of Object.values(totals)) expect(count).toBeGreaterThan(SEEDS / 2);
});

test.for([
  [787, 'a gate that fails when it is asked again'],
  [1011, 'a gate in a group that is reached during rework above it'],
  [3013, 'an edit that only a much earlier gate has seen'],
  [3291, 'rework above a finished include'],
  [1077, "a failed child's approval, when the child is assumed done"],
])('seed %i has %s', async ([seed]) => expect((await new Operator(seed).play()).ships).toBeGreaterThan(0));

test.runIf(FIRST === 1)('the oracle finds faults once the check is taken out', { timeout }, async () => {
  switches.isChecking = false;
  onTestFinished(() => void Object.assign(switches, { isChecking: true }));
  const missing = new Set(['other work', 'edited ship', 'edited pre', 'unanswered', 'rejected', 'not by a person']);
  for (let seed = 1; seed <= 1000 && missing.size > 0; seed++)
    await new Operator(seed).play().catch(({ kind }) => missing.delete(kind));
  expect([...missing]).toEqual([]);
});
