import { addressOf } from '../../../src/engine/scope.ts';
import { load } from '../../graph/support.ts';
import { checkFiles } from './files.ts';
import { checkQuotas } from './quotas.ts';
import { INTERRUPTED, Run } from './run.ts';
import { checkWaits } from './waits.ts';
import { workflowsOf } from './workflows.ts';
import { timeless } from './world.ts';

/** The uninterrupted run of a seed. */
export async function baselineOf(seed) {
  const { root, workflows, racy, ...settings } = workflowsOf(seed);
  const { program, diagnostics } = await load(workflows[root], { workflows, rules: false });
  if (!program) throw new Error(`Seed ${seed} is not valid: ${diagnostics.map(({ message }) => message).join('\n')}`);
  return Object.assign(new Run(program, settings, seed).start().finish(), { racy });
}

/** Where a rejection cuts the other branches off is a matter of timing. */
function endingOf({ root }) {
  const { status, output } = root.ending;
  if (status === 'cancelled') return [status];
  const nodes = [...root.nodes].filter(([, node]) => node.status !== 'pending');
  const shown = nodes.map(([id, node]) => `${id} ${node.status} ${node.status === 'succeeded' && node.output?.text}`);
  return [`${status} ${output?.text}`, ...shown.sort()].map(timeless);
}

/** These do no work of their own, and a resume may pass through one again. */
const HOLDERS = ['approval', 'include', 'loop_group', 'end'];

/** How often each node and each iteration came to a good end, each node searched the memory, and each entry is in it. */
function finishedWork({ journal, drafts }) {
  const counts = new Map();
  const count = (name) => counts.set(name, (counts.get(name) ?? 0) + 1);
  // A draft replaces the one with the same origin.
  for (const text of new Map(drafts.map(({ origin, text }) => [origin, text])).values()) count(`entry ${text}`);
  for (const { type, status, kind, scope, node, again } of journal) {
    const finished = type === 'node.ended' && status === 'succeeded' && !HOLDERS.includes(kind);
    const name = `${type} ${addressOf(scope, node ?? '')}`;
    if (finished || (type === 'loop.iterated' && /loop\d+$/.test(node))) count(name);
    if (type === 'memory.recalled' && !again) count(name);
  }
  return [...counts].map((entry) => entry.join(' × ')).sort();
}

function mustEqual(what, expected, found) {
  const missing = expected.filter((line) => !found.includes(line));
  const extra = found.filter((line) => !expected.includes(line));
  if (missing.length + extra.length > 0) throw new Error(`${what}: expected [${missing}], found [${extra}].`);
}

/** Each approval in the journal was given by a person, and each gate that passed had one as its latest answer. */
function checkGates({ journal, answers }) {
  const approved = new Map();
  for (const event of journal) {
    const name = event.scope + event.node;
    if (event.type === 'gate.opened' && !event.ask) approved.set(name, false);
    if (event.type === 'gate.answered') {
      const given = answers.some(({ ticket, approved }) => ticket === event.ticket && approved === event.approved);
      if (!given) throw new Error(`Nobody gave the answer to ${event.ticket}.`);
      approved.set(name, event.approved);
    }
    const asks = event.kind === 'approval' || event.kind === 'gate' || approved.has(name);
    if (event.type === 'node.ended' && event.status === 'succeeded' && asks && !event.node.startsWith('check')) {
      if (!approved.get(name)) throw new Error(`"${name}" passed unanswered.`);
    }
  }
}

function checkRules(run) {
  checkGates(run);
  checkWaits(run, INTERRUPTED);
  checkQuotas(run);
  checkFiles(run);
}

/** A resume tries again what failed, and what ran on the news of it, so work is only counted where nothing did. */
function hasFailures({ journal }) {
  return journal.some(
    ({ type, status, node }) =>
      (type === 'run.ended' && status !== 'succeeded') ||
      (type === 'node.ended' && status === 'failed' && !node.startsWith('check')),
  );
}

/** A resume gives a loop that had run out of iterations a new count, with which it may get further. */
function revivesLoop({ journal }) {
  const resumed = journal.findLastIndex(({ type }) => type === 'run.resumed');
  return journal.some(({ exhausted }, index) => exhausted && index < resumed);
}

/** A gate whose rework failed has failed too. A resume skips it instead if that work fails again, and counts one less. */
function hasFailedRework({ journal }) {
  return journal.some(({ error }) => error?.startsWith('It was rejected, and cannot ask again.'));
}

const uncounted = (line) => line.replaceAll(/ \(\d+ more failed too\)/g, '');

/** Crashes the run at each of `lengths`, and one in four of them again on its way back. Gives the number of crashes. */
export function crashEverywhere(baseline, lengths) {
  const shown = hasFailedRework(baseline) ? (run) => endingOf(run).map(uncounted) : endingOf;
  const ending = shown(baseline);
  const work = hasFailures(baseline) ? undefined : finishedWork(baseline);
  let crashes = 0;
  const survive = (before, length, trail) => {
    crashes++;
    const run = before.crashedAt(length);
    try {
      checkRules(run.recover().finish());
      if (baseline.racy || revivesLoop(run)) return run;
      mustEqual('It ended otherwise', ending, shown(run));
      if (work) mustEqual('Finished work differs', work, finishedWork(run));
      return run;
    } catch (error) {
      error.message = `Crashed after event ${trail}. ${error.message}`;
      throw Object.defineProperty(error, 'run', { value: run, configurable: true });
    }
  };
  checkRules(baseline);
  for (const length of lengths) {
    const run = survive(baseline, length, length);
    const later = run.commits.filter((commit) => commit > length);
    if (later.length === 0 || !run.random.chance(25)) continue;
    const again = run.random.pick(later);
    survive(run, again, `${length} and ${again}`);
  }
  return crashes;
}
