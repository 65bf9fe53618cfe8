import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { eventually, processesOf, untilExists } from '../faults/support.ts';
import { LIBRARY, sandbox } from '../support/sandbox.ts';

function runInWorker(box, bash) {
  const program = `const { workerData: { library, place, file }, parentPort } = require('node:worker_threads');
    const { runs } = require(library).openTramline(place);
    runs.start(file).then(async (run) => {
      await run.settled();
      parentPort.postMessage(await runs.record(run.id));
    });`;
  const workerData = { library: LIBRARY, place: { cwd: box.dir, env: box.env }, file: box.save([{ id: 'a', bash }]) };
  return new Worker(program, { eval: true, workerData, stderr: true });
}

test('a worker thread runs a node, with no warning', async () => {
  const worker = runInWorker(sandbox(), 'echo hello');
  const [[record], warnings] = await Promise.all([once(worker, 'message'), text(worker.stderr)]);
  expect([record.status, record.nodes[0].output.trim(), warnings]).toEqual(['succeeded', 'hello', '']);
});

test('the end of a worker thread ends its nodes', async () => {
  const box = sandbox();
  const worker = runInWorker(box, `touch began; ${untilExists('never')}`);
  await eventually(() => box.exists('began')).toBe(true);
  expect(processesOf(box)).not.toEqual([]);
  await worker.terminate();
  await eventually(() => processesOf(box)).toEqual([]);
});
