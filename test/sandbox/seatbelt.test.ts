// The profile for macOS. It is read here as Seatbelt documents it: the last rule that matches decides.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { layOut } from '../../src/sandbox/open.ts';
import { seatbeltProfile } from '../../src/sandbox/seatbelt.ts';
import { withGit } from '../checkpoints/support.ts';
import { sandbox } from '../support/sandbox.ts';

function profileOf(box, root, needs = {}) {
  const cleanups = [];
  onTestFinished(() => Promise.all(cleanups.reverse().map((cleanup) => cleanup())));
  const place = { home: box.home, project: box.dir, cwd: box.dir, env: box.env };
  const allowed = { network: [], write: ['~/a "b" \\c'], read: [] };
  const request = { place, root, base: root, outputDir: '.tramline/output', protect: [], allowed, needs, run: {} };
  const { view, variables } = layOut(request, 'darwin', cleanups);
  const profile = seatbeltProfile(view, [7420], variables.TMPDIR);
  const rules = [...profile.matchAll(/^\((allow|deny) ([^(]+) \((subpath|literal) ("(?:[^"\\]|\\.)*")\)\)$/gm)];
  function may(operation, path) {
    const last = rules.findLast(([, , names, how, quoted]) => {
      const isNamed = names.split(' ').some((name) => operation.startsWith(name.replace('*', '')));
      return (
        isNamed && (path === JSON.parse(quoted) || (how === 'subpath' && path.startsWith(`${JSON.parse(quoted)}/`)))
      );
    });
    return last?.[1] === 'allow';
  }
  const access = (path) => `${may('file-read-data', path) ? 'r' : '-'}${may('file-write-data', path) ? 'w' : '-'}`;
  return {
    profile,
    may,
    temp: variables.TMPDIR,
    accessTo: (paths) => Object.fromEntries(paths.map((path) => [path, access(join(root, path))])),
  };
}

test('in a checkout, it allows and denies what bubblewrap does, with no placeholder', () => {
  const box = withGit(sandbox());
  box.write('../.claude/settings.json', '{}');
  box.write('../.claude/.credentials.json', '{}');
  const folder = {
    path: join(box.root, '.claude'),
    settings: ['settings.json'],
    signIn: ['.credentials.json'],
    conversations: ['projects/p'],
  };
  const { profile, may, temp, accessTo } = profileOf(box, box.dir, { agentFolders: [folder] });
  const expected = {
    ...{ 'a.txt': 'rw', '.git/index': 'rw', '.tramline/output/a': 'rw', '../a "b" \\c/d': 'rw' },
    ...{ '.git/config': 'r-', '.git/hooks/a': 'r-', '.git/commondir': 'r-', '.mcp.json': 'r-', 'opencode.json': 'r-' },
    ...{
      '.tramline/workflows/a': 'r-',
      '../.ssh/id': '--',
      '../home/tramline.db': '--',
      '../.claude/history.jsonl': '--',
    },
    ...{ '../.claude/settings.json': 'r-', '../.claude/.credentials.json': 'rw', '../.claude/projects/p/a': 'rw' },
  };
  expect(accessTo(Object.keys(expected))).toEqual(expected);
  expect([
    may('file-write-data', `${temp}/a`),
    may('file-write-unlink', join(box.dir, '.git')),
    box.exists('.mcp.json'),
  ]).toEqual([true, false, false]);
  expect(profile).toMatch(/^\(version 1\)\n\(deny default\)/);
  expect(profile.split('\n').filter((line) => line.includes('remote ip'))).toEqual([
    '(allow network-outbound (remote ip "localhost:*"))',
    '(deny network-outbound (remote ip "localhost:7420"))',
  ]);
});

test('in a worktree, it may write only its own branch', () => {
  const box = withGit(sandbox());
  box.commit();
  box.sh('git worktree add -q -b work ../tree');
  const expected = {
    ...{ 'a.txt': 'rw', '.git': 'r-', '../project/a.txt': 'r-', '../project/.git/config': 'r-' },
    ...{
      '../project/.git/refs/heads/work.lock': 'rw',
      '../project/.git/refs/heads/main': 'r-',
      '../project/.git/objects/ab/c': 'rw',
    },
    ...{ '../project/.git/worktrees/tree/index': 'rw', '../project/.git/worktrees/tree/commondir': 'r-' },
  };
  expect(profileOf(box, join(box.root, 'tree')).accessTo(Object.keys(expected))).toEqual(expected);
});
