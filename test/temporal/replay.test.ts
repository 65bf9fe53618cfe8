// A worker takes an open run on by replaying its history. If this fails, today's workflow code would break the runs on
// its own task queue: raise PROTOCOL if it has been released, and run record-histories.mjs.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { PROTOCOL } from '../../src/temporal/protocol.ts';
import { SDK } from './server.mjs';

const { bundleWorkflowCode, DefaultLogger, Runtime, Worker } = createRequire(import.meta.url)('@temporalio/worker');

const file = join(import.meta.dirname, `../fixtures/histories/${PROTOCOL}/histories.json.gz`);
const stored = () => JSON.parse(gunzipSync(readFileSync(file)).toString());

let workflowBundle = null;
beforeAll(async () => {
  const logger = new DefaultLogger('ERROR');
  Runtime.install({ logger, telemetryOptions: { logging: { filter: 'ERROR' } } });
  workflowBundle = await bundleWorkflowCode({
    workflowsPath: join(import.meta.dirname, '../../dist/lib/temporal-workflow.js'),
    logger,
    webpackConfigHook: (config) => ({ ...config, resolve: { ...config.resolve, modules: ['node_modules', SDK] } }),
  });
});

async function errorsOf(histories) {
  const errors = [];
  for await (const { error } of Worker.runReplayHistories({ workflowBundle }, histories)) errors.push(error?.message);
  return errors;
}

test("the stored histories of today's protocol replay", async () => {
  const histories = stored();
  expect(histories.length).toBeGreaterThanOrEqual(6);
  expect(await errorsOf(histories)).toEqual(histories.map(() => undefined));
});

test('a history that the code would not have made does not', async () => {
  const changed = JSON.stringify(stored()[0]).replace('"activityType":{"name":"', '$&other-');
  expect(await errorsOf([JSON.parse(changed)])).toEqual([expect.stringMatching(/nondeterminism/i)]);
});
