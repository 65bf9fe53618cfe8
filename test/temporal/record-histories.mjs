// Keeps histories of the built workflow code in test/fixtures/histories/<protocol>/, which replay.test.ts replays.
// Run it again only while that protocol is unreleased. After a release, raise PROTOCOL first, and delete the old folder.
import * as fs from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { oneWorker } from './one-worker.mjs';
import { QUICK, startServer, temporal } from './server.mjs';

const WORKFLOWS = {
  graph: `nodes:
  - { id: list, bash: "echo [1,2]" }
  - { id: flaky, bash: 'test -e tried || { touch tried; exit 1; }', retry: { max_attempts: 1, delay_ms: 1, on_error: all } }
  - { id: each, depends_on: [list, flaky], workflow: leaf, fan_out: { items: $list.output, max_parallel: 2 } }
  - { id: call, depends_on: [each], workflow: flow, timeout: 1m }
  - { id: last, depends_on: [call], bash: 'test -e "$ARTIFACTS_DIR/ready" || { touch "$ARTIFACTS_DIR/ready"; exit 1; }' }`,
  leaf: `nodes:
  - { id: leaf, bash: echo leaf }
  - { id: poll, depends_on: [leaf], wait: { until_bash: 'true' } }
  - { id: hear, depends_on: [poll], wait: { event: go, deadline: 300ms } }`,
  flow: `steps:
  - { id: start, type: start, next: confirm }
  - { id: confirm, type: gate, config: { message: Go? }, next: show }
  - { id: show, type: shell, config: { command: echo shown }, next: end }
  - { id: end, type: end, config: { summaryTemplate: "{{steps.show.output.stdout}}" } }`,
};

const source = fs.readFileSync(join(import.meta.dirname, '../../src/temporal/protocol.ts'), 'utf8');
const target = join(import.meta.dirname, '../fixtures/histories', /PROTOCOL = (\d+)/.exec(source)[1]);
const server = await startServer(QUICK);
const worker = await oneWorker(server.address, join(import.meta.dirname, '../../bin/tramline.js'), WORKFLOWS);
try {
  const { id } = await worker.json(3, 'run', 'graph');
  await worker.json(3, 'signal', id, 'go');
  await worker.json(1, 'approve', id);
  await worker.json(0, 'resume', id);
  await worker.json(0, 'cancel', (await worker.json(3, 'run', 'flow')).id);

  const ask = async (...args) => (await temporal(server.address, 'workflow', ...args, '--output', 'json')).output;
  // The list of workflows lags behind them.
  let listed = [];
  while (listed.length < 6 || listed.some(({ closeTime }) => !closeTime)) listed = JSON.parse(await ask('list'));
  const anonymous = (text) => text.replaceAll(worker.root, '/fixture').replaceAll(hostname(), 'host');
  const scrub = (key, value) => {
    if (typeof value !== 'string') return value;
    if (key === 'data') return Buffer.from(anonymous(Buffer.from(value, 'base64').toString())).toString('base64');
    return anonymous(value);
  };
  const histories = [];
  for (const { workflowId } of listed.map(({ execution }) => execution))
    histories.push({ workflowId, history: JSON.parse(await ask('show', '--workflow-id', workflowId), scrub) });
  fs.mkdirSync(target, { recursive: true });
  fs.writeFileSync(join(target, 'histories.json.gz'), gzipSync(JSON.stringify(histories)));
} finally {
  await worker.stop();
  await server.stop();
}
