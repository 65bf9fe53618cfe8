import { expect } from 'vitest';
import { withGit } from '../checkpoints/support.ts';
import { inProcess } from '../support/in-process.ts';

/** Gives each node the one before it as its dependency. */
export const chain = (...nodes) => nodes.map((node, at) => (at ? { depends_on: [nodes[at - 1].id], ...node } : node));
export const tracked = (...nodes) => ({ name: 'main', checkpoints: true, nodes: chain(...nodes) });
export const shell = (id, command, more = {}) => ({ id, type: 'shell', config: { command, ...more } });

/** A repository with one commit, driven through the library. Nodes can use `$OUT`, a folder outside it. */
export function project(script = 'echo one > a.txt') {
  const box = withGit(inProcess(), `${script}; git add -A; git commit -qm first`);
  box.sh('git config user.name t; git config user.email t@t.invalid');
  box.env.OUT = box.root;
  const { runs } = box.open();
  return {
    ...box,
    runs,
    listed: async (run, query = {}) =>
      (await runs.changes(run.id, query)).files.map(({ status, path }) => `${status} ${path}`),
    async fork(run, options) {
      const handle = await runs.fork(run.id, options);
      await handle.settled();
      return { ...(await runs.record(handle.id)), notices: handle.notices };
    },
    worktrees: () => box.sh('git worktree list').trim().split('\n').length - 1,
  };
}

export function expectStatus(record, status) {
  expect(record.status, record.error).toBe(status);
  return record;
}
