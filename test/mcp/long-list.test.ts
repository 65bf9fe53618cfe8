import { expect, onTestFinished, test, vi } from 'vitest';
import { FileValues } from '../../src/store/values.ts';
import { inProcess } from '../support/in-process.ts';
import { linearFlow } from '../support/sandbox.ts';

test("a long task list is not read again for each of a host agent's results", async () => {
  const box = inProcess();
  const steps = [
    { id: 'list', type: 'create_task_list', config: { name: 'tasks', source: '{{input.tasks}}' } },
    { id: 'take', type: 'get_next_task', next: { HAS_TASK: 'work', EMPTY: 'end' } },
    { id: 'work', type: 'instruction', config: { prompt: 'Do {{currentTask.title}}' } },
    { id: 'tick', type: 'complete_task', next: 'take' },
  ];
  const tasks = Array.from({ length: 2000 }, (_, i) => ({ title: `task ${i}` }));
  const { runs } = box.open();
  const handle = await runs.start(box.save(linearFlow('main', steps)), { drive: 'agent', inputs: { tasks } });
  await handle.settled();
  const openStep = async () => (await runs.progress(handle.id)).steps[0];
  const read = vi.spyOn(FileValues.prototype, 'read');
  onTestFinished(() => read.mockRestore());
  for (let done = 0; done < 5; done++)
    await (await runs.submit(handle.id, (await openStep()).ticket, { output: 'Done.' })).settled();
  expect(JSON.stringify(await openStep())).toContain('Do task 5');
  expect(read.mock.calls.filter(([value]) => 'file' in value)).toEqual([]);
});
