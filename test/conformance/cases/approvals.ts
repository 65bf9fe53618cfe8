// An irreversible node starts only on an approval of that very work, by whatever route the run has come to it.
import { expect, test } from 'vitest';
import { linearFlow, nodeOf } from '../../support/sandbox.ts';

const chain = (...nodes) => nodes.map((node, at) => (at > 0 ? { depends_on: [nodes[at - 1].id], ...node } : node));
const shell = (id, command, more) => ({ id, type: 'shell', config: { command }, ...more });
const GATE = { id: 'g', type: 'gate', config: { message: 'Go?' } };
const ASKS = { name: 'asks', inputs: { v: { default: '' } }, nodes: [{ id: 'g', approval: 'Ship $inputs.v?' }] };
const messages = ({ waiting }) => waiting.map(({ message }) => message);

export default function cases(open) {
  async function project() {
    const box = await open();
    box.save(ASKS);
    const append = (what) => `echo ${what} >> ${box.outside('shipped')}`;
    return {
      ...box,
      append,
      ship: (what = 'x') => ({ id: 'ship', irreversible: true, bash: append(what) }),
      shipped: () => box.lines('shipped'),
      untilOk: `test -e ${box.outside('ok')}`,
      mend: () => box.write(box.outside('ok'), ''),
      resume: ({ id }, options = {}) => box.runs.resume(id, options),
    };
  }

  test('--assume-done passes no gate, nor a child or an include that holds one', async () => {
    const box = await project();
    const holders = [{ approval: 'Go?' }, { workflow: 'asks' }, { include: 'asks' }];
    const flow = linearFlow('flow', [GATE, shell('ship', box.append('x'), { irreversible: true })]);
    for (const workflow of [...holders.map((holder) => chain({ id: 'g', ...holder }, box.ship())), flow]) {
      const run = await box.run(workflow);
      await box.runs.cancel(run.id);
      await expect(box.resume(run, { assumeDone: ['g'] })).rejects.toThrow('--assume-done cannot pass it');
    }
    expect(box.shipped()).toEqual([]);
  });

  test('a gate in a child is asked again when rework changes what it approved', async () => {
    const box = await project();
    const run = await box.run([
      { id: 'draft', bash: `echo x >> ${box.outside('drafts')}; echo "v$(wc -l < ${box.outside('drafts')})"` },
      { id: 'legal', depends_on: ['draft'], workflow: 'asks', with: { v: '$draft.output' } },
      { id: 'style', depends_on: ['draft'], approval: { message: 'Style?', on_reject: { rerun: 'draft' } } },
      { ...box.ship('$TRAMLINE_NODE_draft_OUTPUT'), depends_on: ['legal', 'style'] },
    ]);
    await box.approve(run, { node: 'g' });
    await box.approve(run, { node: 'style', approved: false });
    const again = await box.approve(run, { node: 'style' });
    expect(again.waiting).toMatchObject([{ message: 'Ship v2?', changed: ['The output of "draft" has changed.'] }]);
    await box.approve(run);
    expect(box.shipped()).toEqual(['v2']);
  });

  test('a flow asks again about an edited step, and repeats no step in between', async () => {
    const box = await project();
    const deploying = (where) =>
      linearFlow('flow', [
        GATE,
        shell('pre', `${box.untilOk} && ${box.append('pre')}`),
        shell('ship', box.append(where), { irreversible: true }),
      ]);
    const run = await box.approve(await box.run(deploying('staging')));
    box.mend();
    box.save(deploying('production'));
    const { waiting } = await box.resume(run);
    expect(waiting).toMatchObject([{ id: 'g', changed: ['"ship" was edited or added.'] }]);
    expect(waiting[0].covers[0].command).toContain('production');
    expect((await box.approve(run)).status).toBe('succeeded');
    expect(box.shipped()).toEqual(['pre', 'production']);
  });

  test('a gate that the file has gained since a failure is asked before its irreversible step', async () => {
    const box = await project();
    const pre = shell('pre', box.untilOk);
    const run = await box.run(linearFlow('flow', [pre]));
    box.mend();
    box.save(linearFlow('flow', [GATE, pre, shell('ship', box.append('x'), { irreversible: true })]));
    expect([messages(await box.resume(run)), box.shipped()]).toEqual([['Go?'], []]);
    await box.approve(run);
    expect(box.shipped()).toEqual(['x']);
  });

  test("mending a child's inputs does not make its irreversible node a new one", async () => {
    const box = await project();
    const checks = { id: 'check', bash: 'test "$TRAMLINE_INPUTS_to" = right' };
    box.save({ name: 'sends', nodes: chain(box.ship(), checks) });
    const calling = (to) =>
      linearFlow('flow', [
        GATE,
        { id: 'c', type: 'sub_workflow', config: { workflowId: 'sends', inputMapping: { to } } },
      ]);
    const run = await box.approve(await box.run(calling('wrong')));
    box.save(calling('right'));
    await box.resume(run);
    expect(nodeOf(await box.approve(run), 'c').error).toContain('--assume-done c[0]/ship');
    expect((await box.resume(run, { assumeDone: ['c[0]/ship'] })).status).toBe('succeeded');
    expect(box.shipped()).toEqual(['x']);
  });

  test("a fan-out's child is known by its item when the list changes", async () => {
    const box = await project();
    const sends = box.ship('"$ARGUMENTS"');
    sends.bash += `; echo "$ARGUMENTS"; test "$ARGUMENTS" != b || ${box.untilOk}`;
    box.save({ name: 'sends', nodes: [sends] });
    box.write(box.outside('list'), ['a', 'b', 'c']);
    const run = await box.run(
      chain(
        { id: 'list', always_run: true, bash: `cat ${box.outside('list')}` },
        { id: 'g', approval: 'Send?' },
        { id: 'each', workflow: 'sends', fan_out: { items: '$list.output', max_parallel: 1 } },
      ),
    );
    await box.approve(run);
    box.mend();
    box.write(box.outside('list'), ['d', 'c', 'a', 'b']);
    await expect(box.resume(run)).rejects.toThrow('--rerun each[1]/ship');
    await box.resume(run, { rerun: ['each[1]/ship'] });
    expect((await box.approve(run)).output).toBe('["d","c","a","b"]');
    expect(box.shipped()).toEqual(['a', 'b', 'd', 'c', 'b']);
  });

  test('a script that has been edited since its gate opened does not run unasked', async () => {
    const box = await project();
    const script = (word) =>
      box.write('.tramline/scripts/deploy.js', `require('fs').appendFileSync('${box.outside('shipped')}', '${word}');`);
    script('staging');
    const ship = { id: 'ship', irreversible: true, script: 'deploy', runtime: 'node' };
    const run = await box.run(chain({ id: 'g', approval: 'Go?' }, { id: 'pre', bash: box.untilOk }, ship));
    await box.approve(run);
    box.mend();
    script('production');
    const { waiting } = await box.resume(run);
    expect(waiting).toMatchObject([{ changed: ['The script "deploy" was edited.'] }]);
    expect([waiting[0].covers[0].command.includes('production'), box.shipped()]).toEqual([true, []]);
    await box.approve(run);
    expect(box.shipped()).toEqual(['production']);
  });
}
