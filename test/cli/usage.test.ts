import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/table.ts';
import { sandbox } from '../support/sandbox.ts';

const STACK = /^\s+at .*:\d+/m;

describe('help', () => {
  test('lists the commands, and each one its flags', async () => {
    const box = sandbox();
    for (const args of [[], ['--help'], ['help']]) {
      const { code, stdout } = await box.cli(...args);
      expect([code, stdout.includes('package add'), stdout.includes('_detached')]).toEqual([0, true, false]);
    }
    expect((await box.cli('run', '-h')).stdout).toContain('--[no-]worktree');
    expect((await box.cli('help', 'workflow', 'run')).stdout).toContain('--working-dir FOLDER');
    expect((await box.cli('workflow', '--help')).stdout).toContain('workflow respond');
    expect(await box.json(0, '--version')).toEqual({
      version: JSON.parse(readFileSync('package.json', 'utf8')).version,
    });
  });

  test('has each command once, under a heading with few others', async () => {
    const box = sandbox();
    const sections = (await box.cli('--help')).stdout.split('\n\n').slice(1, -1);
    const names = sections.map((section) => Array.from(section.matchAll(/^ {2}(\S.*?) {2}/gm), ([, name]) => name));
    const expected = [...COMMANDS].filter(([name, [summary]]) => summary && !name.startsWith('workflow '));
    expect(names.flat().sort()).toEqual([...expected.map(([name]) => name), 'workflow ...'].sort());
    expect(names.filter((section) => section.length > 12)).toEqual([]);
    expect((await box.cli('triggers', '--help')).stdout).toContain('triggers fire');
  });

  test('the manual has every command and flag', async () => {
    const manual = readFileSync('docs/cli.md', 'utf8');
    const missing = [];
    for (const [name, [summary, load]] of COMMANDS) {
      if (!summary) continue;
      const flags = Object.entries((await load()).command.flags);
      const words = [`\`${name}`, ...flags.map(([flag, { negatable }]) => `--${negatable ? 'no-' : ''}${flag}`)];
      missing.push(...words.filter((word) => !manual.includes(word)));
    }
    expect(missing).toEqual([]);
  });
});

describe('a refusal names its cause, as text and as JSON', () => {
  test.for([
    [['statos'], 2, 'Did you mean status?'],
    [['constructor'], 2, 'no command "constructor"'],
    [['package'], 2, 'tramline package add'],
    [['package', 'lsit'], 2, 'Did you mean package list?'],
    [['run'], 2, 'WORKFLOW is missing'],
    [['run', 'main', '--detatch'], 2, 'Did you mean --detach?'],
    [['run', 'main', '--no-detach'], 2, 'no flag --no-detach'],
    [['run', 'main', '--toString'], 2, 'no flag --toString'],
    [['run', 'main', '--detach=yes'], 2, 'takes no value'],
    [['run', 'main', '--model'], 2, '--model needs a value'],
    [['run', 'main', '--model', 'a', '--model', 'b'], 2, 'given twice'],
    [['run', 'main', '--dialect', 'latin'], 2, 'native, keelson, archon'],
    [['run', 'main', '--input', 'bare'], 2, 'NAME=VALUE'],
    [['run', 'main', '--input-file', 'a=gone.txt'], 2, 'no such file'],
    [['run', 'main', '--input-file', 'a=.tramline'], 2, 'a folder'],
    [['run', 'main', '--answers', 'list.yaml'], 2, 'not a map'],
    [['run', 'main', '--answers', 'star.yaml'], 2, 'needs quotes'],
    [['run', 'main', 'words', '--arguments', 'more'], 2, 'free text once'],
    [['workflow', 'run', 'main', '--working-dir', 'gone'], 2, 'not a folder'],
    [['list', 'extra'], 2, 'one argument too many'],
    [['status', '--limit', 'many'], 2, 'whole number'],
    [['prune', '--older-than', '30'], 2, '30d'],
    [['approve', ''], 2, 'RUN is missing'],
    [['run', 'nothing-like-it'], 4, 'nothing-like-it'],
    [['status', 'zzzz'], 4, 'zzzz'],
    [['logs', 'zzzz'], 4, 'zzzz'],
    [['cancel', 'zzzz'], 4, 'zzzz'],
    [['package', 'remove', 'zzzz'], 4, 'zzzz'],
  ])('%j', async ([args, code, words]) => {
    const box = sandbox();
    box.save([{ id: 'a', bash: 'touch ran' }]);
    box.write('list.yaml', '- reply');
    box.write('star.yaml', '*: reply');
    const result = await box.cli(...args, '--json');
    expect(result.code).toBe(code);
    expect(JSON.parse(result.stdout)).toMatchObject({ ok: false, error: expect.stringContaining(words) });
    expect(result.stderr).toContain(words);
    expect(result.stderr).not.toMatch(STACK);
    expect(box.exists('ran')).toBe(false);
  });
});

test('a home that cannot be made is reported with no stack trace', async () => {
  const box = sandbox();
  box.write(box.home, 'a file');
  const { code, stdout, stderr } = await box.cli('status');
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toContain('TRAMLINE_HOME');
  expect(stderr).not.toMatch(STACK);
});
