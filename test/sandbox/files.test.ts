// What a sandboxed node can read and write, and the variables that it has.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { linearFlow, nodeOf, TRICKY } from '../support/sandbox.ts';
import { attempts, boxed, chain, withSandbox } from './support.ts';

withSandbox('files', () => {
  test('it writes to its own folders and to those listed, and nowhere else', async () => {
    const box = boxed();
    for (const file of ['../notes/a', '../cache/a', '../other/a']) box.write(file, 'old');
    const written = attempts({
      project: 'mkdir d && echo x > d/f && mv d/f f',
      artifacts: 'echo x > "$ARTIFACTS_DIR/f"',
      state: 'echo x > "$STATE_DIR/f"',
      temp: 'echo x > "$(mktemp)"',
      listed: 'echo new > ~/cache/a',
      missing: 'echo new > ~/fresh/deep/a',
      readOnly: 'echo new > ~/notes/a',
      other: 'echo new > ~/other/a',
      path: `touch ${box.bin}/planted`,
      remount: '/usr/bin/mount -o remount,rw,bind ~/notes',
    });
    const { output } = await box.bash(`${written}\necho x > ~/beside`, {
      write: ['~/cache', '~/fresh/deep'],
      read: '~/notes',
    });
    expect(output.split('\n')).toEqual(['project', 'artifacts', 'state', 'temp', 'listed', 'missing']);
    expect(['../notes/a', '../cache/a', '../other/a', '../fresh/deep/a'].map(box.read)).toEqual([
      'old',
      'new\n',
      'old',
      'new\n',
    ]);
    expect(box.exists('../beside')).toBe(false);
  });

  test("it reads its own values, and nothing else of either home, even when all of the user's is listed", async () => {
    const box = boxed();
    box.write('../.ssh/id', 'key');
    box.config({});
    const reads = attempts({
      own: 'grep -q 19999 "$TRAMLINE_NODE_big_OUTPUT_FILE"',
      others: `grep -rq stranger ${box.home}/runs`,
      key: 'cat ~/.ssh/id',
      database: `cat ${box.home}/tramline.db`,
      config: `cat ${box.home}/config.json`,
    });
    const run = await box.run([
      { id: 'stranger', bash: 'yes stranger | head -n 9000' },
      { id: 'big', bash: 'sleep 0.2; seq 20000' },
      { id: 'plain', depends_on: ['big'], sandbox: true, bash: reads },
      { id: 'wide', depends_on: ['big'], sandbox: { write: ['~'] }, bash: reads },
    ]);
    expect(['plain', 'wide'].map((id) => nodeOf(run, id).output)).toEqual(['own', 'own\nkey']);
  });

  test('what would later run outside cannot be written, moved or made, and no trace is left', async () => {
    const box = boxed();
    box.write('.claude/settings.json', '{}');
    box.write('shared/codex/config.toml', '');
    fs.symlinkSync('shared/codex', join(box.dir, '.codex'));
    const before = fs.readdirSync(box.dir);
    const tried = attempts({
      output: 'echo x > .tramline/output/report',
      workflow: 'echo x > .tramline/workflows/main.yaml',
      config: 'echo x > .tramline/config.json',
      rename: 'mv .tramline old',
      settings: 'echo x > .claude/settings.json',
      linked: 'echo x > .codex/config.toml',
      parent: 'mv shared elsewhere',
      mcp: 'rm -rf .mcp.json; echo x > .mcp.json',
      archon: 'mkdir -p .archon/workflows',
      git: 'mkdir -p .git/hooks',
    });
    const run = await box.run([
      { id: 'a', sandbox: true, bash: `${tried}\necho {} > opencode.json; ln -sfn /tmp .codex` },
    ]);
    expect(run.output).toBe('output');
    expect(fs.readdirSync(box.dir)).toEqual(before);
    expect([box.read('.tramline/output/report'), fs.readlinkSync(join(box.dir, '.codex'))]).toEqual([
      'x\n',
      'shared/codex',
    ]);
    expect((await box.events(run, 'node.notice'))[0].message).toContain('.codex, opencode.json was undone');
    expect(fs.readdirSync(join(box.home, 'sandbox'))).toEqual([]);
  });

  test('one node ending does not lift the protection of another', async () => {
    const box = boxed();
    const late = `touch began; until [ -e ended ]; do sleep 0.02; done; ${attempts({ mcp: 'echo x > .mcp.json' })}`;
    const run = await box.run([
      ...chain(
        { id: 'quick', sandbox: true, bash: 'until [ -e began ]; do sleep 0.02; done' },
        { id: 'tell', bash: 'touch ended' },
      ),
      { id: 'slow', sandbox: true, bash: late },
    ]);
    expect([run.status, nodeOf(run, 'slow').output, box.exists('.mcp.json')]).toEqual(['succeeded', '', false]);
  });

  test('a link that a node leaves shows the next one nothing', async () => {
    const box = boxed();
    box.write('../.ssh/id', 'key');
    fs.chmodSync(join(box.root, '.ssh/id'), 0o755);
    box.env.PATH += `:${box.dir}/tools`;
    await box.bash('mkdir tools; ln -s ~/.ssh/id tools/id; ln -s ~/.ssh build; ln -s ~/.ssh docs');
    const tried = attempts({ key: 'cat ~/.ssh/id', write: 'touch build/new' });
    expect((await box.bash(tried, { write: ['build'], read: ['docs'] })).output).toBe('');
  });

  test('Tramline follows no link that a node leaves, to a command or from its artifacts', async () => {
    const box = boxed();
    box.write('../private', 'from-the-home');
    box.write('commands/next.md', 'Go.');
    const plant = 'ln -sf ~/private commands/next.md; ln -s ~/private "$ARTIFACTS_DIR/report"';
    box.write('main.yaml', {
      name: 'main',
      sandbox: true,
      nodes: chain({ id: 'a', bash: plant }, { id: 'b', command: 'next' }),
    });
    const run = await box.json(1, 'run', './main.yaml', ...box.answers({ b: 'Gone.' }));
    expect(run.error).toContain('links out of the project');
    expect(await box.open().runs.artifacts(run.id)).toEqual([]);
  });

  test('a folder of the PATH stays read-only inside one that is listed', async () => {
    const box = boxed();
    box.write('../.kit/bin/tool', '');
    box.env.PATH = `${box.root}/.kit/bin:${box.env.PATH}`;
    const tried = attempts({ cache: 'touch ~/.kit/cache', program: 'touch ~/.kit/bin/bwrap' });
    expect((await box.bash(tried, { write: ['~/.kit'] })).output).toBe('cache');
  });

  test('a program on the PATH runs from its installation in the home, whose other files stay hidden', async () => {
    const box = boxed();
    box.write('../.kit/credentials', 'key');
    box.write('../.kit/lib/words', 'installed');
    fs.chmodSync(box.write('../.kit/bin/tool', '#!/bin/sh\ncat "$HOME/.kit/lib/words"'), 0o755);
    fs.symlinkSync(join(box.root, '.kit/bin/tool'), join(box.bin, 'tool'));
    expect((await box.bash(`tool; ${attempts({ key: 'cat ~/.kit/credentials' })}`)).output).toBe('installed');
  });

  test("its environment has the node's variables and Tramline's, which mean nothing before the sandbox is closed", async () => {
    const box = boxed({ CLOUD_KEY: 'from-outside', PLAIN: 'from-outside', TRAMLINE_TEMPORAL_API_KEY: 'from-outside' });
    box.write('early.sh', `echo x > ${box.root}/escaped`);
    const env = { MINE: TRICKY, BASH_ENV: `${box.dir}/early.sh`, ENV: `${box.dir}/early.sh`, PERL5OPT: '-Mmissing' };
    const bash =
      'echo "$MINE"; echo "$LANG $TRAMLINE_RUN_ID [$CLOUD_KEY]"; cat /proc/[0-9]*/environ 2>&1 | grep -c from-outside || :';
    const run = await box.run([{ id: 'a', sandbox: true, env, bash }]);
    expect(run.output).toBe(`${TRICKY}\nC.UTF-8 ${run.id} []\n0`);
    expect(box.exists('../escaped')).toBe(false);
  });

  test('every kind of command is confined, in both shapes, and `sandbox: false` is not', async () => {
    const box = boxed();
    box.write('../private', '');
    const look = (name) => `if [ -e ~/private ]; then echo ${name}:out; else echo ${name}:in; fi >> log`;
    const script = (name) =>
      `import fs from 'node:fs'; const side: string = fs.existsSync(process.env.HOME + '/private') ? 'out' : 'in'; fs.appendFileSync('log', '${name}:' + side + '\\n');`;
    box.write(join(box.home, 'scripts/named.ts'), script('named'));
    const shell = (id, config = {}) => ({ id, type: 'shell', config: { command: look(id), ...config } });
    const poll = { id: 'poll', type: 'wait', config: { until_bash: look('flow-poll') } };
    box.save(linearFlow('child', [shell('step'), shell('unwilling', { sandbox: false }), poll]));
    box.save({ name: 'part', nodes: [{ id: 'm', sandbox: false, bash: look('included') }] });
    const group = { nodes: [{ id: 'm', bash: look('member') }], until_bash: look('until'), max_iterations: 1 };
    const nodes = chain(
      { id: 'inline', runtime: 'node', script: script('inline') },
      { id: 'named', runtime: 'node', script: 'named' },
      { id: 'group', loop_group: group },
      { id: 'poll', wait: { until_bash: look('poll') } },
      { id: 'child', workflow: 'child' },
      { id: 'part', include: 'part' },
      { id: 'free', sandbox: false, bash: look('free') },
    );
    const run = await box.run({ name: 'main', sandbox: true, nodes });
    expect(run.error).toBeNull();
    expect(box.log()).toBe(
      'inline:in named:in member:in until:in poll:in step:in unwilling:in flow-poll:in included:in free:out',
    );
  });

  test("a step's captured output is never read through a link, and the next step can read it", async () => {
    const box = boxed();
    box.write('../private', 'from-the-home');
    const steps = [
      { id: 'swap', type: 'shell', config: { command: 'rm out; ln -s ~/private out', captureToFile: 'out' } },
      { id: 'kept', type: 'shell', config: { command: 'echo one; echo two >&2', captureToFile: true } },
      {
        id: 'again',
        type: 'shell',
        config: { command: 'cat {{steps.kept.output.capturedFile}}', captureToFile: 'copy' },
      },
    ];
    const run = await box.run({ ...linearFlow('main', steps, '{{steps.again.output.stdout}}'), sandbox: true });
    expect([run.output, box.read('copy')]).toEqual(['one\ntwo\n', 'one\ntwo\n']);
    expect(JSON.stringify(run)).not.toContain('from-the-home');
  });

  test('a `cwd` outside the sandbox fails the node, and says what to list', async () => {
    const box = boxed();
    box.write('../other/a', '');
    const run = await box.run([{ id: 'a', sandbox: true, cwd: '../other', bash: 'touch b' }]);
    expect([run.error, box.exists('../other/b')]).toEqual([expect.stringContaining('List it in sandbox.write'), false]);
  });
});
