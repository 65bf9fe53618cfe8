import { expect, test } from 'vitest';
import { withGit } from '../checkpoints/support.ts';
import { addSandbox, attempts, chain, filesHolding, listener, withSandbox } from '../sandbox/support.ts';
import { cluster } from './cluster.ts';

withSandbox('on a worker', () => {
  test("a node and its child are confined, and have the worker's secret, which the shared directory never holds", async () => {
    const box = addSandbox(withGit(cluster()));
    box.sh('git config --global user.name t; git config --global user.email t@t.invalid');
    box.publish();
    await box.worker('a', { env: { DEPLOY: 'plum-4471-orchard' } });
    const [listed, other] = [await listener(), await listener()];
    const tried = attempts({
      commits: 'echo $RANDOM >> b.txt; git add -A; git commit -qm b',
      artifacts: 'touch "$ARTIFACTS_DIR/a" "$STATE_DIR/a"',
      listed: `curl ${listed.host}`,
      other: `curl --noproxy '' -f ${other.host}`,
      journal: 'ls "$ARTIFACTS_DIR/../journal"',
      settings: 'printenv TRAMLINE_TEMPORAL_ADDRESS',
    });
    box.save({
      name: 'kid',
      nodes: [{ id: 'k', sandbox: false, secrets: ['DEPLOY'], bash: `${tried}\necho "$DEPLOY"` }],
    });
    const nodes = chain({ id: 'a', bash: tried }, { id: 'call', workflow: 'kid', worktree: true, secrets: ['DEPLOY'] });
    const run = await box.run(0, { name: 'main', sandbox: { network: [listed.host] }, nodes });
    expect(run.nodes.map(({ output }) => output)).toEqual([
      'commits\nartifacts\nlisted',
      'commits\nartifacts\nlisted\n***',
    ]);
    expect((await box.cli('logs', run.id)).stdout).toContain(`the sandbox refused ${other.host}`);
    expect(filesHolding(box.env.TRAMLINE_TEMPORAL_SHARED, 'plum-4471')).toEqual([]);
  });
});

test('a worker with no sandbox runs no node of a workflow that needs one', async () => {
  const box = cluster();
  await box.worker('a');
  const run = await box.run(1, chain({ id: 'first', bash: 'echo ran' }, { id: 'a', sandbox: true, bash: 'true' }));
  expect([run.error, run.nodes[0].output]).toEqual([expect.stringContaining('bubblewrap is not installed'), null]);
});
