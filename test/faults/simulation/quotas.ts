// Providers whose quota is spent. Each candidate refuses a turn with SPENT in its text for some hours after it is first asked.
import { NO_USAGE } from '../../../src/engine/effects.ts';
import { addressOf } from '../../../src/engine/scope.ts';
import { must } from './must.ts';
import { hash } from './random.ts';

const HOUR = 3_600_000;

/** Who takes a turn, and their refusal if they will not. `run.quotas` has each quota that has been found spent. */
export function serve(run, { key, limits, candidate = 0 }, text) {
  const turn = { candidate, candidates: 1 + (limits.fallback?.length ?? 0) };
  const name = `${addressOf(key.scope, key.node)} ${candidate} ${text}`;
  // Where the turn may not wait, the last fallback has to serve it.
  const isLastHope = limits.onQuota !== 'wait' && candidate === turn.candidates - 1;
  if (!text.includes('SPENT') || isLastHope || hash(name) % 4 === 0) return turn;
  if (!run.quotas.some((quota) => quota.name === name))
    run.quotas.push({ at: run.journal.length, name, resetsAt: run.now + (1 + (hash(name) % 5)) * HOUR });
  const { resetsAt } = run.quotas.find((quota) => quota.name === name);
  if (run.now >= resetsAt) return turn;
  const problem = { message: 'The quota is spent.', class: 'other' };
  return { ...turn, usage: NO_USAGE, result: undefined, problem, outage: { kind: 'quota', resetsAt } };
}

/** Within an attempt nobody is asked again before their reset, and a wait lasts only until the soonest. */
export function checkQuotas({ journal }) {
  const resets = new Map();
  for (const { type, scope, node, candidate = 0, outage, reason, until, at } of journal) {
    const name = scope + node;
    if (type === 'node.started' || type === 'loop.iterated') resets.set(name, new Map());
    const named = resets.get(name);
    if (type === 'turn.ended') {
      must(!(at < named.get(candidate)), `${name} asked candidate ${candidate} again before its reset.`);
      if (outage) named.set(candidate, outage.resetsAt);
    } else if (type === 'wait.opened' && reason === 'quota') {
      must(until <= Math.max(at + 1000, Math.min(...named.values())), `${name} sleeps past the soonest reset.`);
    }
  }
}
