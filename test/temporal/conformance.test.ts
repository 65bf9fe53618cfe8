import { afterAll, beforeAll, inject, onTestFinished } from 'vitest';
import { openOnCluster } from '../../src/temporal/client/open.ts';
import { callRuns } from '../conformance/call.mjs';
import { conformance } from '../conformance/suite.ts';
import { EXECUTABLE } from '../support/sandbox.ts';
import { oneWorker } from './one-worker.mjs';

let worker = null;
beforeAll(async () => {
  worker = await oneWorker(inject('address'), EXECUTABLE);
});
afterAll(() => worker.stop());

conformance(async (box) => {
  box.write(`${worker.home}/config.json`, {});
  const tramline = await openOnCluster(box.dir, {}, { ...box.env, ...worker.settings });
  onTestFinished(() => tramline.close());
  return { call: (...asked) => callRuns(tramline.runs, ...asked), workerHome: worker.home };
});
