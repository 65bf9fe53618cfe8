// What a node's process is given, and what is kept of it.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { eventually, untilExists } from '../faults/support.ts';
import { inProcess } from '../support/in-process.ts';
import { EXECUTABLE, nodeOf, sandbox } from '../support/sandbox.ts';

const prints = (bytes) => `head -c ${bytes} /dev/zero | tr '\\0' x; echo`;

describe('a value in `env`', () => {
  async function read(bash, readers, V = '$a.output') {
    const nodes = Object.entries(readers).map(([id, reader]) => ({
      id,
      depends_on: ['a'],
      env: { V },
      ...(typeof reader === 'string' ? { bash: reader } : reader),
    }));
    const run = await inProcess().run([{ id: 'a', bash }, ...nodes]);
    return Object.fromEntries(nodes.map(({ id }) => [id, nodeOf(run, id).error ?? nodeOf(run, id).output.trim()]));
  }
  const script = (text) => ({ runtime: 'node', script: text });

  test('is exported up to the most that the system takes', async () => {
    const readers = { child: "sh -c 'echo ${#V}'", script: script('console.log(process.env.V.length)') };
    expect(await read(prints(131_069), readers)).toEqual({ child: '131069', script: '131069' });
  });

  test('that is larger fails the node, unless bash alone reads it or its file is read', async () => {
    const refused = expect.stringContaining(
      'V is too large for the environment (131070 bytes). Read the file that V_FILE',
    );
    const failing = {
      unnamed: 'env | wc -c',
      comment: '# $V\nenv | wc -c',
      word: 'echo ${#V}; printenv V | wc -c',
      single: "sh -c 'echo ${#V}'",
      escaped: 'sh -c "echo \\$V"',
      heredoc: "sh <<'END'\necho $V\nEND",
      script: script('console.log(Object.keys(process.env).length)'),
    };
    const passing = { length: 'echo ${#V} # of V', piped: 'printf %s "$V" | wc -c', file: 'wc -c < "$V_FILE"' };
    expect(await read(prints(131_070), { ...failing, ...passing })).toEqual({
      ...Object.fromEntries(Object.keys(failing).map((id) => [id, refused])),
      ...Object.fromEntries(Object.keys(passing).map((id) => [id, '131070'])),
    });
  });

  test('that is not UTF-8 reaches the programs that bash starts, and fails a script', async () => {
    const readers = {
      child: `sh -c 'printf "%s\\n" "$V"' | od -An -tx1 | tr -d " "`,
      script: script('console.log(1)'),
    };
    const refused = expect.stringContaining('V is not UTF-8 text');
    expect(await read("printf 'a\\377b'", readers)).toEqual({ child: '61ff620a', script: refused });
    expect(await read("printf 'a\\377b'", readers, '<$a.output>')).toEqual({ child: '3c61ff623e0a', script: refused });
  });

  test('that holds a NUL fails the node', async () => {
    expect((await read("printf 'a\\0b'", { unnamed: 'true' })).unnamed).toContain('V holds a NUL byte');
  });
});

test('an output too large to export fails a node that hands its name to another program', async () => {
  const run = await inProcess().run([
    { id: 'a', bash: prints(200_000) },
    { id: 'b', depends_on: ['a'], bash: 'printenv TRAMLINE_NODE_a_OUTPUT | wc -c' },
  ]);
  expect(nodeOf(run, 'b').error).toContain('TRAMLINE_NODE_a_OUTPUT_FILE');
});

test('a large output is stored once, and its log keeps its last newlines', async () => {
  const box = sandbox();
  const { stdout } = await box.cli(
    'run',
    box.save([{ id: 'a', bash: `${prints(2_000_000)}; sleep 0.1; echo` }]),
    '--json',
  );
  const { outputFile } = nodeOf(JSON.parse(stdout), 'a');
  const folder = dirname(dirname(outputFile));
  const files = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)));
  expect(files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0)).toBeLessThan(2_001_000);
  expect(readFileSync(outputFile).length).toBe(2_000_000);
  const log = (await box.cli('logs', JSON.parse(stdout).id, 'a')).stdout;
  expect([log.length, log.slice(-3)]).toEqual([2_000_002, 'x\n\n']);
});

test("a run that a commit's hook starts keeps to its worktree, and makes commits of its own date", async () => {
  const box = sandbox();
  const git = (...args) =>
    execFileSync('git', args, { cwd: box.dir, env: box.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const file = box.save([
    { id: 'a', bash: 'echo b > b.txt; git add b.txt; git commit -qnm bot; git log -1 --format=%as > "$HOME/date"' },
  ]);
  git('init', '-q');
  git('config', 'user.name', 'Tester');
  git('config', 'user.email', 'tester@example.com');
  git('commit', '-qm', 'first', '--allow-empty');
  const hook = `#!/bin/sh\nexport GIT_DIR="$PWD/.git"\nnode '${EXECUTABLE}' run '${file}' --worktree\n`;
  chmodSync(box.write('.git/hooks/pre-commit', hook), 0o755);
  git('add', '-A');
  git('commit', '-qam', 'second', '--date=2001-02-03T12:00:00');
  expect(git('log', '--format=%s')).toBe('second\nfirst');
  expect(git('ls-tree', '--name-only', 'HEAD')).toBe('.tramline');
  expect(box.read(join(box.root, 'date'))).toMatch(/^(?!2001)\d{4}-/);
});

test('a run whose output is not on a terminal, as under nohup, outlives a hang-up', async () => {
  const box = sandbox();
  const engine = box.spawn('run', box.save([{ id: 'a', bash: `touch began; ${untilExists('go')}` }]));
  await eventually(() => box.exists('began')).toBe(true);
  engine.kill('SIGHUP');
  box.write('go', '');
  expect(await engine.done).toMatchObject({ code: 0 });
});

test('in a chain of quick nodes each gets its own values, and one that is skipped never runs', async () => {
  const box = inProcess();
  const counting = Array.from({ length: 30 }, (_, index) => ({
    id: `n${index}`,
    depends_on: index > 0 ? [`n${index - 1}`] : [],
    bash: index > 0 ? `echo "$TRAMLINE_NODE_n${index - 1}_OUTPUT'"` : 'echo é',
  }));
  const run = await box.run([
    ...counting,
    { id: 'skipped', depends_on: ['n29'], when: "$n0.output == 'no'", bash: 'touch ran' },
  ]);
  expect([nodeOf(run, 'n29').output, nodeOf(run, 'skipped').status]).toEqual([`é${"'".repeat(29)}`, 'skipped']);
  expect(box.exists('ran')).toBe(false);
});
