import { expect, test } from 'vitest';

export default function cases(open) {
  const twoSteps = (box, second) => [
    { id: 'first', bash: `echo first >> '${box.outside('log')}'` },
    { id: 'second', depends_on: ['first'], bash: second },
  ];

  test('reads the file again, and repeats no finished node', async () => {
    const box = await open();
    const { id, status } = await box.run(twoSteps(box, 'false'));
    expect(status).toBe('failed');
    box.save(twoSteps(box, 'echo mended'));
    expect(await box.runs.resume(id)).toMatchObject({ status: 'succeeded', output: 'mended' });
    expect(box.lines('log')).toEqual(['first']);
    await expect(box.runs.resume(id)).rejects.toMatchObject({ kind: 'conflict' });
    await expect(box.runs.resume(id, { from: 'nowhere' })).rejects.toThrow('nowhere');
    await box.runs.resume(id, { from: 'first' });
    expect(box.lines('log')).toEqual(['first', 'first']);
  });

  test('with publishedOnly, refuses a file that has become a draft', async () => {
    const box = await open();
    const { id } = await box.run(twoSteps(box, 'false'));
    box.save({ name: 'main', status: 'draft', nodes: twoSteps(box, 'true') });
    await expect(box.runs.resume(id, { publishedOnly: true })).rejects.toMatchObject({ kind: 'forbidden' });
    expect((await box.runs.record(id)).status).toBe('failed');
  });

  test('of two at once, one counts', async () => {
    const box = await open();
    const { id } = await box.run(twoSteps(box, 'false'));
    box.save(twoSteps(box, `echo second >> '${box.outside('log')}'`));
    const both = await Promise.allSettled([box.runs.resume(id), box.runs.resume(id)]);
    expect(both.map(({ value, reason }) => value?.status ?? reason.kind).sort()).toEqual(['conflict', 'succeeded']);
    expect(box.lines('log')).toEqual(['first', 'second']);
  });
}
