import { expect, test } from 'vitest';
import { findPlace } from '../../src/workspace/place.ts';
import { createWorktree, removeWorktree } from '../../src/workspace/worktree.ts';
import { addLfs, tracked } from './support.ts';

const COMMIT = 'git add -A; git commit -qm work';
const create = (box, more) => createWorktree(findPlace(box.dir, box.env), { id: 'r1', workflow: 'w', ...more });

test('a worktree starts at its base, and has the ignored files that it names', async () => {
  const box =
    tracked(`printf '.env\\n*.local.json\\ndeps\\n' > .gitignore; echo 1 > a; ${COMMIT}; git tag -am v v1; echo 2 > a; ${COMMIT}
    mkdir -p config/deep deps; echo x | tee .env config/a.local.json config/deep/b.local.json > deps/f; chmod 600 .env; ln -s f deps/link`);
  await expect(create(box, { base: '--all' })).rejects.toThrow('its base "--all" is no commit');
  const { path } = await create(box, { base: 'v1', copy: ['.env', 'config/*.local.json', 'deps', 'absent'] });
  const { '.gitignore': _, ...files } = box.files(path);
  expect(files).toEqual({
    '.env': '600 x\n',
    a: '644 1\n',
    'config/a.local.json': '644 x\n',
    'deps/f': '644 x\n',
    'deps/link': '-> f',
  });
});

test.each([false, true])(
  'submodules and LFS files are there, without their remotes (from a checkpoint: %s)',
  async (fromCheckpoint) => {
    const box = tracked('true');
    addLfs(box);
    const add = (name) => `git -c protocol.file.allow=always submodule -q add ../${name} ${name}`;
    box.sh(`git lfs install; git lfs track '*.bin'; seq 999 > a.bin; chmod 644 .gitattributes
    (git init -q ../inner; cd ../inner; git lfs track '*.bin'; seq 99 > i.bin; ${COMMIT})
    (git init -q ../lib; cd ../lib; echo 1 > f; ${add('inner')}; ${COMMIT})
    ${add('lib')}; git -c protocol.file.allow=always submodule -q update --init --recursive; ${COMMIT}; rm -rf ../lib ../inner`);
    const checkpoint = fromCheckpoint ? (await (await box.open()).take()).id : undefined;
    const worktree = await create(box, { checkpoint });
    expect(box.files(worktree.path)).toEqual(box.files());
    expect(box.read(`${worktree.path}/lib/inner/i.bin`)).toMatch(/^1\n2\n/);
    expect(box.sh('git status --porcelain', worktree.path)).toBe('');
    box.sh('echo 2 > lib/inner/new', worktree.path);
    expect((await removeWorktree(worktree, box.env)).why).toMatch(/uncommitted work in the submodule/);
    box.sh('rm lib/inner/new', worktree.path);
    expect(await removeWorktree(worktree, box.env)).toEqual({ removed: true });
  },
);

test('a worktree from a checkpoint has its uncommitted files and its index', async () => {
  const box =
    tracked(`echo '* text=auto' > .gitattributes; mkdir in out; printf '1\\r\\n' | tee a b crlf in/f > out/f; ${COMMIT}
    git sparse-checkout set in; echo 2 >> a; git add a; echo 3 >> a; rm b; echo new > c; chmod 600 c`);
  const { path } = await create(box, { checkpoint: (await (await box.open()).take()).id });
  expect(box.files(path)).toEqual(box.files());
  expect(box.sh('git status --porcelain', path)).toBe(box.sh('git status --porcelain'));
});
