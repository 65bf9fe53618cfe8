// Real processes are killed at random moments, and each next one carries the same run on, until it succeeds.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { addressOf } from '../../src/engine/scope.ts';
import { project } from './kills/project.ts';
import { randomOf } from './simulation/random.ts';
import { checkEndings } from './simulation/waits.ts';
import { eventually, expectIntact, expectRowsToMatchJournal, inStore, processesOf } from './support.ts';
import { cli, http, mcp } from './surfaces.ts';

const KILLS = Number(process.env.TORTURE_KILLS ?? 3);
const SURFACES = [cli, mcp, http];

/** The run after the `done` that are over, as the dead process left it, once the database has been checked. */
function inspect(box, done) {
  if (!box.exists(join(box.home, 'tramline.db'))) return undefined;
  return inStore(box.home, (store) => {
    expectIntact(store);
    const run = store.get(done + 1);
    if (!run) return undefined;
    expectRowsToMatchJournal(store, run);
    const events = [...store.journal(run).events()];
    const addresses = (test) => events.filter(test).map(({ scope, node }) => addressOf(scope, node));
    return {
      ...run,
      events,
      started: addresses(({ type }) => type === 'node.started'),
      finished: addresses(({ type, status }) => type === 'node.ended' && status === 'succeeded'),
      answered: addresses(({ type }) => ['wait.ended', 'ask.answered', 'gate.answered'].includes(type)),
      waiting: store.journal(run).openWaits()[0],
      output: store.journal(run).scope('').output?.text,
    };
  });
}

function nextMove(run, ledger) {
  if (!run) return { action: 'start' };
  const { id, status, waiting, started, finished } = run;
  const actions = { nap: 'wake', go: 'signal', pick: 'answer', confirm: 'approve' };
  if (status === 'paused') return { action: actions[waiting.node], id, ticket: waiting.ticket };
  const inDoubt = started.includes('send') && !finished.includes('send');
  const flags = inDoubt ? [ledger.includes('send') ? '--assume-done' : '--rerun', 'send'] : undefined;
  return { action: 'resume', id, flags };
}

/** Resolves while the process starts up, or soon after a few more nodes have, or as the checkout's files change. */
async function moment(box, random, isOver) {
  if (random.chance(15)) return sleep(random.below(600));
  const bytes = () =>
    readdirSync(box.dir).join().length + (statSync(join(box.dir, 'a.txt'), { throwIfNoEntry: false })?.size ?? 0);
  const [progress, more] = random.chance(35) ? [bytes, 1] : [() => box.ledger().length, 1 + random.below(4)];
  const wanted = progress() + more;
  while (!isOver() && progress() < wanted) await sleep(3);
  return sleep(random.below(random.pick([45, 200])));
}

const timeout = 120_000 + KILLS * 10_000;

test('a run survives SIGKILLs of the command line, the MCP server and the HTTP server', { timeout }, async () => {
  const box = await project();
  const random = randomOf(`kills ${process.env.TORTURE_FIRST_SEED}`);
  const tally = {
    kills: 0,
    cli: 0,
    mcp: 0,
    http: 0,
    'with work in flight': 0,
    'in a merge': 0,
    runs: 0,
    notifications: 0,
  };
  /** How often each node had signed the ledger when its end was first seen in the journal. */
  const signed = new Map();
  for (let run = null; run || tally.kills < KILLS; ) {
    const move = nextMove(run, box.ledger());
    const inTurn = SURFACES[tally.kills % SURFACES.length];
    // Only the command line takes consent, and a process that is given it is left to live.
    const surface = move.flags || (inTurn === mcp && move.action === 'signal') ? cli : inTurn;
    const { child, rested } = surface(box, move);
    let over = false;
    const doomed = !move.flags && surface === inTurn && tally.kills < KILLS;
    await Promise.race(doomed ? [rested, moment(box, random, () => over)] : [rested]).finally(() => {
      over = true;
      return box.kill(child, () => eventually(() => processesOf(box)).toEqual([]));
    });

    run = inspect(box, tally.runs);
    if (doomed && child.signalCode === 'SIGKILL') {
      tally.kills++;
      tally[surface.name]++;
      if (run?.owner) tally['with work in flight']++;
      if (run?.events.at(-1).type === 'merge.started') tally['in a merge']++;
    }
    const ledger = box.ledger();
    const count = (address) => ledger.filter((line) => line === address).length;
    for (const address of run?.finished ?? []) if (!signed.has(address)) signed.set(address, count(address));
    for (const [address, times] of signed) expect([address, count(address)]).toEqual([address, times]);
    for (const address of ledger) expect(run.started).toContain(address);
    if (ledger.includes('pack')) expect(run.answered).toEqual(['nap', 'go', 'pick', 'confirm']);
    if (run?.status !== 'succeeded') continue;

    checkEndings(run.events, run.events.find(({ type, status }) => type === 'run.ended' && status === 'failed')?.error);
    tally.notifications += await box.finish(run);
    signed.clear();
    tally.runs++;
    run = undefined;
  }
  if (process.env.TORTURE_KILLS) process.stdout.write(`Real kills: ${JSON.stringify(tally)}\n`);
});
