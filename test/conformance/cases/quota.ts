import { expect, test } from 'vitest';
import { spent, useProviders, WORK } from '../../quota/providers.ts';
import { linearFlow, nodeOf } from '../../support/sandbox.ts';

export default function cases(open) {
  async function withProviders(scripts, more = {}) {
    const box = await open();
    const { asked } = await useProviders(box, scripts, more);
    box.configureWorker(box.read(`${box.home}/config.json`));
    return { box, asked };
  }

  test("a spent quota goes to the fallback, in a child's step, and the record names who served", async () => {
    const { box, asked } = await withProviders({ first: [spent(7200)], second: [{ text: '{"output": "done"}' }] });
    const step = { id: 'a', type: 'instruction', config: { prompt: 'Hi' } };
    box.save({ ...linearFlow('child', [step]), fallback: [{ provider: 'second' }] });
    const run = await box.run([
      { id: 'call', workflow: 'child' },
      { id: 'own', depends_on: ['call'], prompt: 'Hi', fallback: [{ provider: 'second', model: 'other' }] },
    ]);
    expect([run.status, nodeOf(run, 'own').provider]).toEqual(['succeeded', 'second']);
    expect([asked.first.length, asked.second.map(({ model }) => model)]).toEqual([2, ['asked', 'other']]);
  });

  test('a quota wait uses no retry, and the conversation goes on after it', async () => {
    const { box, asked } = await withProviders({ first: [WORK, spent(1), { text: 'Done.' }] });
    const { id } = await box.run([{ id: 'a', prompt: 'Hi', on_quota: 'wait', retry: { max_attempts: 0 } }]);
    const ended = async () => {
      await box.runs.wake();
      return box.runs.record(id);
    };
    await expect.poll(ended, { timeout: 30_000 }).toMatchObject({ output: 'Done.', nodes: [{ attempts: 1 }] });
    expect(JSON.stringify(asked.first[2].messages)).toMatch(/made 42.*Go on from where it stopped/);
  });

  test('maxConcurrent holds across runs', async () => {
    const work = (command) => (request) =>
      request.messages.at(-1).role === 'tool' ? { text: 'Done.' } : { tool: 'Bash', input: { command: command() } };
    const first = work(() => `echo in >> '${box.outside('log')}'; sleep 0.2; echo out >> '${box.outside('log')}'`);
    const { box } = await withProviders({ first }, { maxConcurrent: 1 });
    const file = box.save(['a', 'b'].map((id) => ({ id, prompt: 'Hi' })));
    const runs = await Promise.all([box.runs.start(file, {}), box.runs.start(file, {})]);
    expect(runs.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    expect(box.lines('log').join(' ')).toBe('in out in out in out in out');
  });

  test('time in the queue does not count toward the timeout of a node above, and work does', async () => {
    const first = (request) =>
      request.messages.at(-1).role === 'tool'
        ? { text: 'Done.' }
        : { tool: 'Bash', input: { command: `until [ -e '${box.outside('go')}' ]; do sleep 0.05; done` } };
    const { box, asked } = await withProviders({ first }, { maxConcurrent: 1 });
    const holder = box.run([{ id: 'a', prompt: 'Hi' }]);
    await expect.poll(() => asked.first.length, { timeout: 30_000 }).toBe(1);
    const nodes = [
      { id: 'a', prompt: 'Hi' },
      { id: 'hangs', depends_on: ['a'], bash: `echo begun >> '${box.outside('log')}'; sleep 100` },
    ];
    box.save({ name: 'child', nodes });
    const queued = box.run({ name: 'parent', nodes: [{ id: 'call', workflow: 'child', timeout: 3000 }] });
    await new Promise((resolve) => setTimeout(resolve, 4500));
    box.write(box.outside('go'), '');
    await holder;
    expect([nodeOf(await queued, 'call').error, box.lines('log')]).toEqual(['It timed out after 3000 ms.', ['begun']]);
  });

  test('past the daily limit no turn starts, on any fallback', async () => {
    const scripts = { first: [{ text: 'Done.' }], second: [{ text: 'Done.' }] };
    const { box, asked } = await withProviders(scripts, { floor: { maxCostUsdPerDay: 0 } });
    const run = await box.run([{ id: 'a', prompt: 'Hi', fallback: [{ provider: 'second' }] }]);
    expect([run.status, nodeOf(run, 'a').error]).toEqual(['failed', expect.stringContaining('maxCostUsdPerDay')]);
    expect(asked).toEqual({ first: [], second: [] });
  });
}
