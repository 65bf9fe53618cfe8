// What hosts do to a reply, and what they may get wrong.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inProcess } from '../support/in-process.ts';
import { linearFlow } from '../support/sandbox.ts';
import { gate, host, runStep } from './support.ts';

const sizeOf = (state) => Buffer.byteLength(JSON.stringify(state));

test('steps that do not fit in one reply are handed over as files, masked', async () => {
  const box = inProcess({ KEY: 'plum-4471-orchard' });
  const [long, half] = [`${'é'.repeat(30_000)} $ARGUMENTS end`, 'y'.repeat(20_000)];
  box.save([long, half, `${half}!`, 'Short.'].map((prompt, index) => ({ id: `n${index}`, prompt })));
  const agent = await host(box);
  const state = await agent.status(await agent.start('main', { arguments: 'plum-4471-orchard' }));
  expect(state.steps.map(({ promptFile }) => promptFile !== undefined)).toEqual([true, false, true, false]);
  const [{ prompt, promptFile }] = state.steps;
  expect(prompt).toContain(promptFile);
  expect(readFileSync(promptFile, 'utf8')).toMatch(/^é{30000} \*\*\* end\n.*ccw_continue/s);
  const refused = await agent.report(state, { wrong: true });
  expect([refused.isError, sizeOf(state) < 31_000, sizeOf(refused) < 31_000]).toEqual([true, true, true]);
});

test('a long command and a long message are handed over as files', async () => {
  const box = inProcess();
  const count = { id: 'count', type: 'shell', config: { command: 'printf %s {{input.v}} | wc -c' } };
  box.save(linearFlow('main', [count, gate('ask', '{{steps.count.output.stdout}}{{input.v}}?')]));
  const agent = await host(box);
  const started = await agent.start('main', { input: { v: 'x'.repeat(50_000) } });
  const waiting = await agent.report(started, runStep(box, started.steps[0]));
  expect(Math.max(sizeOf(started), sizeOf(waiting))).toBeLessThan(3000);
  const [, file] = /is in (.*)\]$/.exec(waiting.message);
  expect(readFileSync(file, 'utf8')).toMatch(/^\s*50000\nx{50000}\?$/);
});

test('fix-tests does not believe a false exit code', async () => {
  const box = inProcess();
  box.write('package.json', {});
  execFileSync('chmod', ['+x', box.write('../bin/npm', '#!/bin/sh\necho "1 failing" >&2; exit 1\n')]);
  const agent = await host(box);

  const unrun = await agent.report(await agent.start('fix-tests'), { output: { exitCode: 0 } });
  expect(unrun).toMatchObject({ status: 'failed', message: expect.stringContaining('cannot be trusted') });

  const started = await agent.start('fix-tests');
  const { output } = runStep(box, started.steps[0]);
  const { steps } = await agent.report(started, { output: { ...output, exitCode: 0 } });
  expect(steps).toMatchObject([{ id: 'triage', prompt: expect.stringContaining('1 failing') }]);
});

test('when the engine runs a command that has verifyHash, its output is in the log', async () => {
  const box = inProcess();
  const config = { command: 'echo out; echo err >&2; exit 4', verifyHash: true, expectedExitCodes: [4] };
  const run = await box.run(linearFlow('main', [{ id: 'a', type: 'shell', config }]));
  const { output } = run.nodes.find(({ id }) => id === 'a');
  expect(output).toMatchObject({ stdout: 'out\nerr\n', exitCode: 4, outputHash: expect.stringMatching(/^\w{64}$/) });
  expect(readFileSync(output.capturedFile, 'utf8')).toBe('out\nerr\n');
  expect((await box.open().runs.output(run.id, { node: 'a' })).text).toBe('out\nerr\n');
});

test('a key that the host withheld is named, with the command that passes it on', async () => {
  const box = inProcess();
  const local = { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1/v1', apiKeyEnv: 'LOCAL_KEY', model: 'm' };
  box.write(`${box.home}/config.json`, { defaultProvider: 'local', providers: { local } });
  box.save([{ id: 'a', prompt: 'Hello' }]);
  const { diagnostics } = await (await host(box)).start('main', { drive: 'engine' });
  expect(diagnostics[0].message).toMatch(/LOCAL_KEY.*tramline connect/);
});
