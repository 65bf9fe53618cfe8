// An Archon project behaves alike wherever its nodes run.
import { expect, test } from 'vitest';
import { withGit } from '../../checkpoints/support.ts';
import { nodeOf } from '../../support/sandbox.ts';

export default function cases(open) {
  test('it starts from its base branch with its env, drops a signal, and holds a node to mutates_checkout', async () => {
    const box = withGit(await open());
    box.write('.archon/config.yaml', { worktree: { baseBranch: 'dev' }, env: { STAGE: 'test' } });
    box.sh('git add -A; git commit -qm first; git branch dev; git commit -q --allow-empty -m unrelated');
    const bash = 'echo $BASE_BRANCH $STAGE $(git log -1 --format=%s) "<promise>DONE</promise>"';
    const rounds = { until: 'DONE', max_iterations: 1, nodes: [{ id: 'say', bash }] };
    const nodes = [
      { id: 'a', mutates_checkout: false, loop_group: rounds },
      { id: 'b', depends_on: ['a'], mutates_checkout: false, bash: 'echo two > a.txt' },
    ];
    const run = await box.run({ name: 'main', dialect: 'archon', nodes });
    expect(nodeOf(run, 'a').output).toBe('dev test first');
    expect(nodeOf(run, 'b').error).toContain('changed while it ran: a.txt.');
  });
}
