// The live view as a person sees it: in a real terminal emulator, on a socket of the test's own.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { which } from '../../src/process/which.ts';
import { withGit } from '../checkpoints/support.ts';
import { EXECUTABLE, nodeOf, sandbox } from '../support/sandbox.ts';

const TMUX = which('tmux', process.env);
const WAIT = 'until test -e go; do sleep 0.05; done';
const AFTER = { id: 'after', depends_on: ['ask'], bash: 'echo "got $TRAMLINE_NODE_ask_OUTPUT"' };

function terminal(box, args, { columns = 100, rows = 30, script = 'node "$@"' } = {}) {
  const tmux = (...words) =>
    execFileSync(TMUX, ['-u', '-f', '/dev/null', '-S', join(box.root, 'tmux'), ...words], {
      cwd: box.dir,
      env: box.env,
      encoding: 'utf8',
    });
  const source = `${script}; echo "exit $?"; /bin/stty -a | grep -o -e -icanon; echo closed; sleep 600`;
  tmux('new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, 'bash', '-c', source, 'bash', EXECUTABLE, ...args);
  onTestFinished(() => void tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p', '-J', '-S', '-');
  const sees = (pattern) => expect.poll(screen, { timeout: 30_000, interval: 100 }).toMatch(pattern);
  return {
    tmux,
    screen,
    sees,
    type(text) {
      tmux('send-keys', '-l', text);
      tmux('send-keys', 'Enter');
    },
    /** Also checks that the terminal is back in line mode. */
    exits: (code) => sees(new RegExp(`exit ${code} *\nclosed`)),
  };
}

const latest = async (box) => box.json(0, 'status', (await box.json(0, 'status'))[0].id);

describe.skipIf(!TMUX)('on a terminal', () => {
  test('a running node shows its time and output, and a summary replaces the frame', async () => {
    const box = sandbox();
    const hostile = String.raw`printf '\033]2;owned\007\033[2J10%%\r99%%\n'`;
    box.save([
      { id: 'work', bash: `${hostile}; ${WAIT}` },
      { id: 'later', depends_on: ['work'], bash: 'echo result' },
    ]);
    const term = terminal(box, ['run', 'main']);
    await term.sees(/work +1\.\ds *\n +│ 99% *\n○ later/);
    box.write('go', '');
    await term.exits(0);
    expect(term.screen()).toMatch(/✓ work.*✓ later.*result.*✓ main succeeded.*wall clock.*critical path.*cost/s);
    expect(term.screen()).not.toMatch(/Ctrl-C|○/);
    expect(term.tmux('display', '-p', '#{pane_title}')).not.toContain('owned');
  });

  test('questions are answered in place while a timer runs, and one that times out goes away', async () => {
    const box = sandbox();
    const options = ['patch', { id: 'rewrite', label: 'Start over' }];
    box.save([
      { id: 'pick', ask: { message: 'Which?', options, multiple: true } },
      { id: 'hear', wait: { event: 'done', deadline: '1d' } },
      { id: 'ask', depends_on: ['pick', 'hear'], ask: { message: 'Sure?', options, timeout: '1s', default: 'patch' } },
      AFTER,
    ]);
    const term = terminal(box, ['run', 'main']);
    await term.sees(/2\. rewrite +Start over.*waits for the event done.*Answer pick\?/s);
    term.type('2, patch both, please');
    await term.sees(/pick was answered: rewrite, patch: both, please/);
    await box.cli('signal', (await latest(box)).id, 'done');
    await term.exits(0);
    expect(term.screen()).toContain('got {"decision":"patch","text":""}');
  });

  test('a gate is answered in place while another node runs, and keys typed before it are dropped', async () => {
    const box = sandbox();
    box.save([
      { id: 'first', bash: 'until test -e open; do sleep 0.05; done' },
      { id: 'slow', bash: WAIT },
      { id: 'ask', depends_on: ['first'], approval: { message: 'Ship it?', via: 'person' } },
      AFTER,
    ]);
    const term = terminal(box, ['run', 'main']);
    await term.sees(/slow +\d/);
    term.type('y');
    term.tmux('send-keys', '-l', 'n ');
    box.write('open', '');
    await term.sees(/Ship it\?.*Approve ask\?/s);
    term.type('');
    term.type('yes by all means');
    await term.sees(/got by all means/);
    box.write('go', '');
    await term.exits(0);
    expect(nodeOf(await latest(box), 'ask').answer).toMatchObject({ approved: true, via: 'terminal' });
  });

  test('a rejection brings rework and the question again, which can be left for later', async () => {
    const box = sandbox();
    box.save([{ id: 'ask', approval: { message: 'Good?', on_reject: { prompt: 'Redo: $REJECTION_REASON' } } }, AFTER]);
    const term = terminal(box, ['run', 'main', ...box.answers({ '*': 'redone' })]);
    await term.sees(/Approve ask/);
    term.type('n shorter');
    await term.sees(/rejected: shorter.*Good\?.*Approve ask/s);
    term.type('maybe');
    await term.sees(/Start with y, n or l\. Ctrl-U.*\n› maybe/);
    term.tmux('send-keys', 'C-u');
    term.type('l');
    await term.exits(3);
    const run = await latest(box);
    expect(nodeOf(run, 'ask').prompt).toBe('Redo: shorter');
    expect(term.screen()).toContain(`tramline approve ${run.id} ask`);
  });

  test("a gate lists the run's changes, and d pages the patch", async () => {
    const box = withGit(sandbox({ PAGER: 'sed "s/^/paged: /"; read -r key </dev/tty' }));
    const edit = { id: 'edit', bash: String.raw`printf 'hack\033[2K\n' >> a.txt` };
    box.save({ name: 'main', checkpoints: true, nodes: [edit, { id: 'ask', depends_on: ['edit'], approval: 'Go?' }] });
    const term = terminal(box, ['run', 'main']);
    await term.sees(/Changes so far: *\n +M a\.txt +\+1 -0.*d diff/s);
    term.type('d');
    await term.sees(/paged: \+hack\^\[\[2K/);
    term.type('n');
    await term.sees(/paged: .*Approve ask/s);
    term.type('y');
    await term.exits(0);
    expect(term.screen()).toMatch(/files +1 file changed.*tramline changes.*tramline undo/s);
  });

  test('an answer from elsewhere dismisses the question, and the run is watched to its end', async () => {
    const box = sandbox();
    box.save([
      { id: 'ask', approval: 'Go?' },
      { ...AFTER, bash: `sleep 0.5; ${AFTER.bash}` },
    ]);
    const term = terminal(box, ['run', 'main']);
    await term.sees(/Approve ask/);
    await box.json(0, 'approve', (await latest(box)).id, '--message', 'there');
    await term.exits(0);
    expect(term.screen()).toMatch(/approved \(cli\): there.*got there/s);
    expect(term.screen()).not.toContain('Approve ask');
  });

  test('approve counts as a person, and asks the next gate in place', async () => {
    const box = sandbox();
    const { id } = await box.run(3, [
      { id: 'one', approval: { message: '1?', via: 'person' } },
      { id: 'ask', approval: '2?' },
      AFTER,
    ]);
    const term = terminal(box, ['approve', id, 'one']);
    await term.sees(/Approve ask/);
    term.type('y');
    await term.exits(0);
  });

  test.for([
    ['a running node', { id: 'ask', bash: WAIT }],
    ['a question', { id: 'ask', approval: 'Go?' }],
  ])('Ctrl-C at %s cancels and says how to resume', async ([, node]) => {
    const box = sandbox();
    box.save([node, AFTER]);
    const term = terminal(box, ['run', 'main']);
    await term.sees(/ask +\d/);
    term.tmux('send-keys', 'C-c');
    await term.exits(1);
    const { id, status } = await latest(box);
    expect(status).toBe('cancelled');
    expect(term.screen()).toContain(`tramline resume ${id}`);
  });

  test('Ctrl-Z gives the terminal back, and a background job prints plain lines', async () => {
    const box = sandbox();
    box.save([{ id: 'ask', approval: 'Go?' }, AFTER]);
    const term = terminal(box, ['run', 'main'], { script: 'set -m; node "$@"; echo back; fg; node "$@" & wait $!' });
    await term.sees(/Approve ask/);
    term.tmux('send-keys', 'C-z');
    await term.sees(/back.*Approve ask/s);
    term.type('y');
    await term.exits(3);
    expect(term.screen()).toMatch(/got approved.*\[ask\] waits for an answer/s);
    expect(term.screen()).not.toContain('Ctrl-C');
  });

  test('a large run in a small window leaves only its failures and its summary', async () => {
    const box = sandbox();
    box.save(
      Array.from({ length: 200 }, (_, i) => ({
        id: `a-rather-long-name-for-node-${i}`,
        bash: `echo 日本語 ${i}; test ${i} != 77`,
      })),
    );
    const term = terminal(box, ['run', 'main'], { columns: 30, rows: 8 });
    await term.exits(1);
    expect(term.screen()).toContain('199 succeeded, 1 failed');
    expect(term.screen()).not.toMatch(/of 200|more running|✓/);
  });
});
