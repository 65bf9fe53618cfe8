import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';

export default function cases(open) {
  const noting = (box) => [{ id: 'note', bash: `echo ran >> '${box.outside('log')}'; echo done` }];

  test('a refused start leaves no run', async () => {
    const box = await open();
    const needy = { name: 'needy', inputs: { n: { type: 'number', required: true } }, nodes: noting(box) };
    await expect(box.run(needy)).rejects.toMatchObject({ kind: 'usage' });
    box.save({ name: 'sketch', status: 'draft', nodes: noting(box) });
    await expect(box.runs.start('sketch', { publishedOnly: true })).rejects.toThrow('draft');
    for (const options of [
      { idempotencyKey: '' },
      { idempotencyKey: 'a\0b' },
      { labels: { n: 1 } },
      { labels: { '': 'x' } },
    ])
      await expect(box.run(noting(box), options)).rejects.toMatchObject({ kind: 'usage' });
    expect(await box.list()).toEqual([]);
  });

  test('a number in the file reaches a child with its text, beside a stored value too', async () => {
    const box = await open();
    const child = `inputs: { a: {}, b: { default: 1.10 }, big: {} }
nodes: [{ id: say, bash: echo $TRAMLINE_INPUTS_a $TRAMLINE_INPUTS_b }]`;
    const parent = `nodes:
  - { id: large, bash: printf %020000d 0 }
  - { id: call, depends_on: [large], workflow: exact-child, with: { a: 1234567890123456789, big: "-$large.output" } }`;
    box.write('.tramline/workflows/exact-child.yaml', `name: exact-child\n${child}`);
    box.write('.tramline/workflows/exact.yaml', `name: exact\n${parent}`);
    expect((await box.runs.start('exact')).output).toBe('1234567890123456789 1.10');
  });

  test('one key makes one run, even at the same moment and once the file has gone', async () => {
    const box = await open();
    const file = box.save(noting(box));
    const start = () => box.runs.start(file, { idempotencyKey: box.root });
    const raced = await Promise.all([start(), start(), start()]);
    rmSync(file);
    const all = [...raced, await start()];
    expect(all.filter(({ repeated }) => !repeated)).toHaveLength(1);
    expect(all.map(({ id, output }) => [id, output])).toEqual(Array(4).fill([all[0].id, 'done']));
    expect(box.lines('log')).toEqual(['ran']);
    expect(await box.list()).toHaveLength(1);
  });

  test("a key does not give another workflow's run", async () => {
    const box = await open();
    const { id } = await box.run(noting(box), { idempotencyKey: box.root });
    const other = box.run({ name: 'other', nodes: noting(box) }, { idempotencyKey: box.root });
    await expect(other).rejects.toMatchObject({ kind: 'conflict', message: expect.stringContaining(id) });
  });

  test('labels are kept through a resume, and select runs', async () => {
    const box = await open();
    const labels = { trial: "it's é", variant: 'a' };
    const marked = await box.run(noting(box), { labels });
    const plain = await box.run(noting(box));
    expect((await box.runs.resume(marked.id, { from: 'note' })).labels).toEqual(labels);
    const found = async (wanted) => (await box.list({ labels: wanted })).map(({ id }) => id);
    expect(await found(labels)).toEqual([marked.id]);
    expect(await found({ ...labels, variant: 'b' })).toEqual([]);
    expect(await found({ trial: null })).toEqual([plain.id]);
  });
}
