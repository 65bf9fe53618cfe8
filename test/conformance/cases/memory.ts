// What one run drafts reaches the next, and a resume sees what it saw before.
import { expect, test } from 'vitest';
import { nodeOf } from '../../support/sandbox.ts';

export default function cases(open) {
  test('children draft each entry once, and a resume recalls what it did at first', async () => {
    const box = await open();
    const memory = { writeback: { content: '$a.output' } };
    box.save({ name: 'learn', nodes: [{ id: 'a', bash: 'echo "clock $TRAMLINE_INPUTS_word"', memory }] });
    const learn = (...items) => box.run([{ id: 'each', workflow: 'learn', fan_out: { items, as: 'word' } }]);
    await learn('one', 'two', 'one');
    const asking = {
      id: 'r',
      memory: { recall: { query: 'clocks', pending: true } },
      env: { KNOWN: '$memory.recall.items' },
      bash: `echo "$KNOWN"; test -e ${box.outside('ok')}`,
    };
    const recalled = (run) =>
      JSON.parse(nodeOf(run, 'r').output)
        .map(({ content }) => content)
        .sort();
    const failed = await box.run({ name: 'ask', nodes: [asking] });
    await learn('three');
    box.write(box.outside('ok'), '');
    expect(recalled(await box.runs.resume(failed.id))).toEqual(['clock one', 'clock two']);
    expect(recalled(await box.run({ name: 'ask', nodes: [asking] }))).toEqual([
      'clock one',
      'clock three',
      'clock two',
    ]);
  });
}
