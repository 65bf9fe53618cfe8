// Real processes are killed at random moments, and each next one carries the same run on, until it succeeds.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { addressOf } from '../../src/engine/scope.ts';
import { linearFlow, sandbox } from '../support/sandbox.ts';
import { randomOf } from './simulation/random.ts';
import { eventually, expectIntact, expectRowsToMatchJournal, inStore, linesOf, processesOf } from './support.ts';
import { cli, http, mcp } from './surfaces.ts';

const KILLS = Number(process.env.TORTURE_KILLS ?? 6);
const BIG = 100_000;

/** On Linux a forker stands between a node and the engine. */
const FIND_ENGINE =
  'engine=$PPID; read -r _ name _ above _ 2>/dev/null </proc/$PPID/stat; [ "$name" = "(bash)" ] && engine=$above';

/** Signs the ledger with its address. If the engine dies meanwhile it stays, so that an orphan cannot go unseen. */
const work = (address) =>
  `${FIND_ENGINE}; echo ${address} >> ledger; sleep 0.02; [ $engine -gt 1 ] && kill -0 $engine 2>/dev/null || sleep 120`;

function project() {
  const box = sandbox();
  const node = (id, depends_on, prints = `echo ${id}`) => ({ id, depends_on, bash: `${work(id)}; ${prints}` });
  const step = (id) => ({ id, type: 'shell', config: { command: work(`each[{{input.item}}]/${id}`) } });
  box.save(linearFlow('child', [step('one'), step('two')], 'did {{input.item}}'));
  box.save([
    node('first', []),
    node('big', ['first'], `head -c ${BIG} /dev/zero | tr '\\0' x`),
    node('beside', ['first']),
    { id: 'each', depends_on: ['first'], workflow: 'child', fan_out: { items: ['0', '1'], as: 'item' } },
    { id: 'confirm', depends_on: ['big', 'beside', 'each'], approval: 'Send?' },
    node('pack', ['confirm']),
    { ...node('send', ['pack']), irreversible: true },
    node('last', ['send'], 'echo $(wc -c < "$TRAMLINE_NODE_big_OUTPUT_FILE") "$TRAMLINE_NODE_each_OUTPUT"'),
  ]);
  return box;
}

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
      started: addresses(({ type }) => type === 'node.started'),
      finished: addresses(({ type, status }) => type === 'node.ended' && status === 'succeeded'),
      approvals: addresses(({ type }) => type === 'gate.answered').length,
      ticket: store.journal(run).openAsks()[0]?.ticket,
      output: store.journal(run).scope('').output?.text,
    };
  });
}

function nextMove(run, ledger) {
  if (!run) return { action: 'start' };
  if (run.status === 'paused') return { action: 'approve', id: run.id, ticket: run.ticket };
  const inDoubt = run.started.includes('send') && !run.finished.includes('send');
  const flags = inDoubt ? [ledger.includes('send') ? '--assume-done' : '--rerun', 'send'] : undefined;
  return { action: 'resume', id: run.id, flags };
}

/** Resolves while the process starts up, or soon after a few more nodes have. */
async function moment(box, random, isOver) {
  if (random.chance(15)) return sleep(random.below(600));
  const lines = linesOf(box, 'ledger').length + 1 + random.below(5);
  while (!isOver() && linesOf(box, 'ledger').length < lines) await sleep(3);
  return sleep(random.below(45));
}

test.for([
  ['the command line', cli],
  ['the MCP server', mcp],
  ['the HTTP server', http],
])('a run survives SIGKILLs of %s', { timeout: 120_000 + KILLS * 10_000 }, async ([name, surface]) => {
  const box = project();
  const random = randomOf(`${name} ${process.env.TORTURE_FIRST_SEED}`);
  const tally = { kills: 0, 'with work in flight': 0, runs: 0 };
  /** How often each node had signed the ledger when its end was first seen in the journal. */
  const signed = new Map();
  for (let run = null; run || tally.kills < KILLS / 3; ) {
    const move = nextMove(run, linesOf(box, 'ledger'));
    // Only the command line takes consent, and a process that is given it is left to live.
    const { child, rested } = (move.flags ? cli : surface)(box, move);
    let over = false;
    const doomed = !move.flags && tally.kills < KILLS / 3;
    await Promise.race(doomed ? [rested, moment(box, random, () => over)] : [rested]).finally(() => {
      over = true;
      child.kill('SIGKILL');
    });
    await child.done;
    await eventually(() => processesOf(box)).toEqual([]);

    run = inspect(box, tally.runs);
    if (doomed && child.signalCode === 'SIGKILL') tally.kills++;
    if (run?.owner) tally['with work in flight']++;
    const ledger = linesOf(box, 'ledger');
    const count = (address) => ledger.filter((line) => line === address).length;
    for (const address of run?.finished ?? []) if (!signed.has(address)) signed.set(address, count(address));
    for (const [address, times] of signed) expect([address, count(address)]).toEqual([address, times]);
    for (const address of ledger) expect(run.started).toContain(address);
    if (ledger.includes('pack')) expect(run.approvals).toBe(1);
    if (run?.status !== 'succeeded') continue;

    expect(run.output).toBe(`${BIG} ["did 0","did 1"]`);
    expect(count('send')).toBe(1);
    expect(new Set(ledger).size).toBe(10);
    rmSync(join(box.dir, 'ledger'));
    signed.clear();
    tally.runs++;
    run = undefined;
  }
  if (process.env.TORTURE_KILLS) process.stdout.write(`${name}: ${JSON.stringify(tally)}\n`);
});
