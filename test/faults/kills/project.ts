// The repository and the workflow that the kills are tried on, and what a run of it must come to.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { withGit } from '../../checkpoints/support.ts';
import { addSandbox, TESTS_SANDBOX } from '../../sandbox/support.ts';
import { receiver } from '../../support/receiver.ts';
import { linearFlow, sandbox } from '../../support/sandbox.ts';
import { inStore, linesOf, open } from '../support.ts';
import { CHOICE, SIGNAL } from '../surfaces.ts';

const BIG = 100_000;
const KNOWN = 'Bridges are crossed slowly.';
const MEMORY = { recall: { query: 'bridges' }, writeback: { content: '$own.output' } };

/** The files that a node appends to are in a worktree of its own, so a merge that is made twice shows. */
const FILES = {
  'a.txt': 'one\nown\n',
  boxed: 'boxed\n',
  'item-0': 'one\ntwo\n',
  'item-1': 'one\ntwo\n',
  packed: 'packed\n',
};

export async function project() {
  const box = withGit(addSandbox(sandbox()), 'echo one > a.txt; git add -A; git commit -qm first');
  const out = join(box.root, 'out');
  const [ledger, killed] = [join(out, 'ledger'), join(out, 'killed')];
  mkdirSync(out);
  const inbox = await receiver();
  const notify = [{ type: 'webhook', url: inbox.url, on: ['waiting', 'failed', 'succeeded'] }];
  box.write(join(box.home, 'config.json'), { notify });

  /** Signs the ledger with its address. If the engine is killed meanwhile it stays, so that an orphan cannot go unseen. */
  const work = (address) =>
    `echo ${address} >> ${ledger}; sleep 0.02; [ ! -e ${killed} ] || TRAMLINE_HOME=${box.home} sleep 120`;
  const node = (id, depends_on, then = `echo ${id}`) => ({ id, depends_on, bash: `${work(id)}; ${then}` });
  const step = (id) => {
    const command = `echo ${id} >> item-{{input.item}}; ${work(`each[{{input.item}}]/${id}`)}`;
    return { id, type: 'shell', config: { command } };
  };
  box.save(linearFlow('child', [step('one'), step('two')], 'did {{input.item}}'));
  const reads = '$each.output $pick.output.decision $go.output.payload $nap.output.status';
  const nodes = [
    node('first', []),
    node('big', ['first'], `head -c ${BIG} /dev/zero | tr '\\0' x`),
    { id: 'nap', depends_on: ['first'], wait: { duration_ms: 300 } },
    {
      id: 'each',
      depends_on: ['first'],
      workflow: 'child',
      worktree: true,
      fan_out: { items: ['0', '1'], as: 'item' },
    },
    { id: 'go', depends_on: ['big', 'nap', 'each'], wait: { event: SIGNAL.event } },
    {
      // Its entry differs each time that it runs, so the memory cannot drop a second one as known.
      ...node('own', ['go'], 'echo own >> a.txt; echo $$ $RANDOM $(echo "$KNOWN" | grep -c slowly)'),
      env: { KNOWN: '$memory.recall.items' },
      worktree: true,
      memory: MEMORY,
    },
    { ...node('boxed', ['go'], 'echo boxed >> boxed'), worktree: true, sandbox: TESTS_SANDBOX && { write: [out] } },
    { id: 'pick', depends_on: ['own', 'boxed'], ask: { message: 'Which way?', options: [CHOICE, 'right'] } },
    { id: 'confirm', depends_on: ['pick'], approval: 'Send?' },
    node('pack', ['confirm'], 'echo packed > packed'),
    { ...node('send', ['pack']), irreversible: true },
    { ...node('last', ['send'], 'echo $(wc -c < "$TRAMLINE_NODE_big_OUTPUT_FILE") "$READS"'), env: { READS: reads } },
  ];
  box.save({ name: 'main', checkpoints: true, nodes });
  const { runs, memory } = open(box);
  await memory.add(KNOWN);

  async function expectMemory({ id, events }) {
    const learned = events.findLast(({ type, node }) => type === 'node.ended' && node === 'own').output.text;
    expect(learned, 'whether it recalled the known entry').toMatch(/ 1$/);
    const entries = (await memory.list({ status: 'pending' })).filter(({ run }) => run === id);
    expect(entries.map(({ content }) => content)).toEqual([learned]);
  }

  /** Each arrives, perhaps more than once but then under one id. Gives their number. */
  async function expectNotifications({ id, events }) {
    if (inStore(box.home, ({ db }) => db.get('SELECT 1 FROM outbox'))) await box.json(0, 'wake');
    const due = events.flatMap(({ type, scope, status }) => {
      if (type === 'gate.opened') return 'waiting';
      return type === 'run.ended' && scope === '' ? status : [];
    });
    const received = new Map(inbox.requests.map(({ headers, body }) => [headers['webhook-id'], JSON.parse(body)]));
    const arrived = [...received.values()].filter(({ run }) => run.id === id).map(({ event }) => event);
    expect(arrived.sort()).toEqual(due.sort());
    return due.length;
  }

  async function expectFiles({ id }) {
    const texts = Object.keys(box.files()).map((name) => [name, box.read(name)]);
    expect(Object.fromEntries(texts)).toEqual(FILES);
    expect(box.sh('git worktree list; git log --format=%s; git fsck --no-dangling')).toMatch(/^.*\nfirst\n$/);
    // What `pack` writes in the checkout just after a kill counts as the user's.
    await runs.undo(id);
    expect(box.sh('rm -f packed; git status --short')).toBe('');
  }

  return {
    ...box,
    ledger: () => linesOf(box, ledger),
    /** Kills a process that carries the run, and resolves once `isGone` has. */
    async kill(child, isGone) {
      box.write(killed, '');
      child.kill('SIGKILL');
      await child.done;
      await isGone();
      rmSync(killed);
    },
    /** Checks a run that has succeeded and takes it back. Gives the number of its notifications. */
    async finish(run) {
      expect(run.output).toBe(`${BIG} ["did 0","did 1"] ${CHOICE} ${SIGNAL.payload} satisfied`);
      const signatures = linesOf(box, ledger);
      expect([signatures.filter((line) => line === 'send').length, new Set(signatures).size]).toEqual([1, 11]);
      rmSync(ledger);
      await expectMemory(run);
      const notifications = await expectNotifications(run);
      await expectFiles(run);
      return notifications;
    },
  };
}
