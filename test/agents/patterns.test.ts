import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { refuseCall } from '../../src/agents/permissions/refuse-call.ts';
import { parseRules } from '../../src/agents/permissions/rules.ts';
import { sandbox } from '../support/sandbox.ts';

const permits = (allowed, denied, name, input, cwd = '/') =>
  refuseCall({ allowed: parseRules(allowed), denied: parseRules(denied) }, name, input, cwd) === undefined;
const ALLOWED = [
  'Bash(gh pr view:*)',
  'Bash(head *)',
  'Bash(git status)',
  'Bash(git commit -m "a b")',
  'Bash(npm run test:unit)',
];

test.each([
  'gh pr view',
  `gh  pr 'view' 12 --json "a;b" # ; rm x`,
  'gh pr view 12 2>&1 | head -3 && git status',
  'gh pr view "$PR" "$(git status)" *.md 2>/dev/null',
  "head <<'E'\n$(touch x)\nE",
  'git commit -m "a b"',
  'npm run test:unit',
])('allowed patterns let through %j', (command) => {
  expect(permits(ALLOWED, [], 'Bash', { command })).toBe(true);
});

test.each(
  [
    ...[';', '&&', '||', '|', '&', '\n'].map((join) => `gh pr view 1 ${join} touch x`),
    ...['$(touch x)', '`touch x`', '"$(touch x)"', '<(touch x)', '${a:-$(touch x)}', '$((a[$(touch x)]))', '${a@P}'],
    ...['> x', '>> x', '&> x', '>& x', '< x', '<<E\n$(touch x)\nE', '<<<"$(touch x)"', '{PATH}>/dev/null', '"unclosed'],
  ].map((rest) => (rest.startsWith('gh') ? rest : `gh pr view ${rest}`)),
)('allowed patterns stop %j', (command) => {
  expect(permits(ALLOWED, [], 'Bash', { command })).toBe(false);
});

test.each([
  'gh pr viewer',
  'gh pr merge',
  'git status --short',
  '"gh pr" view',
  './gh pr view',
  'PATH=. gh pr view',
  'gh pr $X',
  'gh pr vie?',
  'gh() { head x; }; gh pr view',
  '(gh pr view) > x',
  'for PATH in .; do gh pr view; done',
])('allowed patterns stop the look-alike %j', (command) => {
  expect(permits(ALLOWED, [], 'Bash', { command })).toBe(false);
});

test('whatever Bash(echo:*) lets through, bash runs without making a file', () => {
  const box = sandbox();
  const piece = fc.constantFrom(
    ' echo ',
    ' touch x ',
    ...`; | & \n $( ) \` " ' \\ # > < <<E E { } $ ( =`.split(' '),
    ' ',
  );
  const commands = fc
    .sample(fc.array(piece, { minLength: 2, maxLength: 7 }), { seed: 4, numRuns: 2000 })
    .map((pieces) => `echo ${pieces.join('')}`)
    .filter((command) => /touch|>/.test(command) && permits(['Bash(echo:*)'], [], 'Bash', { command }));
  expect(commands.length).toBeGreaterThan(50);
  for (const command of new Set(commands)) {
    const listing = spawnSync('bash', ['-c', '(eval "$0") >/dev/null 2>&1; ls', command], {
      cwd: box.dir,
      env: box.env,
    });
    expect(String(listing.stdout), command).toBe('');
  }
});

test.each([
  ['git status; ls > list', true],
  ['git commit -m "Explain git push"', true],
  ['git push', false],
  ['ls && /usr/bin/git push origin', false],
  ['env A=1 git -C . push', false],
  ['echo "$(g\\it push)"', false],
  ["bash -c 'git push'", false],
  ['echo git | sh', false],
  ['eval "$X"', false],
  ['$G push', false],
  ['git $P', false],
  ['if true; then git "push"; fi', false],
])('a denial of Bash(git push:*) judges %j: %s', (command, expected) => {
  expect(permits(['Bash'], ['Bash(git push:*)'], 'Bash', { command })).toBe(expected);
});

test('a path pattern judges where the path leads', () => {
  const box = sandbox();
  box.write('docs/a.md', '');
  box.write('deep/.env', '');
  symlinkSync(join(box.dir, 'deep'), join(box.dir, 'docs/link'));
  symlinkSync(join(box.dir, 'deep/.env'), join(box.dir, 'plain'));
  const writes = (file_path) => permits(['Write(./docs/**)'], [], 'Write', { file_path }, box.dir);
  const reads = (file_path) => permits(['Read'], ['Read(.env)'], 'Read', { file_path }, box.dir);
  expect(['docs/new/b.md', join(box.dir, 'docs/a.md'), 'docs/../c', 'docs/link/d'].map(writes)).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(['docs/a.md', 'deep/.env', 'plain'].map(reads)).toEqual([true, false, false]);
});

test('a domain pattern judges the host', () => {
  const fetches = (url) => permits(['WebFetch(domain:docs.example)'], [], 'WebFetch', { url });
  expect(['https://docs.example/a', 'https://docs.example@other.example/', 'docs.example'].map(fetches)).toEqual([
    true,
    false,
    false,
  ]);
});
