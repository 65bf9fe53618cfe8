import { expect, test } from 'vitest';
import { TriggerTables } from '../../src/triggers/tables.ts';
import { inStore } from '../faults/support.ts';
import { linearFlow } from '../support/sandbox.ts';
import { noting, project } from './support.ts';

const file = (trigger, head = '') => `${head}name: w
inputs: { n: { type: integer } }
nodes:
  - { id: a, wait: { event: done } }
triggers:
  t: ${trigger}
`;

test.each([
  ['{ cron: "61 3 * * *" }', 'invalid-cron', '"61 3', /minute: 61/],
  ['{ cron: "0 3 * *" }', 'invalid-cron', '"0 3', /4 of the five fields/],
  ['{ cron: "0 0 30 2 *" }', 'invalid-cron', '"0 0', /no day ever/],
  ['{ cron: "2030-01-01T00:00:00" }', 'invalid-cron', '"2030', /1 of the five/],
  ['{ cron: "@reboot" }', 'invalid-cron', '"@reboot', /@reboot/],
  ['{ cron: "0 3 * * *", timezone: Europe/Berln }', 'invalid-timezone', 'Europe', /Europe\/Berlin/],
  ['{ poll: x, inputs: { n: "$event.labels[0]" } }', 'invalid-event-path', '$event', /labels\.0\.name/],
  ['{ poll: x, inputs: { n: $event..number } }', 'invalid-event-path', '$event', /not a path/],
  ['{ poll: x, inputs: { n: $event. } }', 'invalid-event-path', '$event', /not a path/],
  ['{ poll: x, inputs: { n: $evnt.number } }', 'invalid-event-path', '$evnt', /only \$event/],
  ['{ poll: x, key: number }', 'invalid-event-path', 'number', /same for every event/],
  [`{ poll: x, when: "$a.output == 'x'" }`, 'invalid-event-path', '$a', /not a path/],
  ['{ poll: x, when: "$event.a = 1" }', 'invalid-condition', '"$event', /malformed/],
  ['{ every: 1m, inputs: { n: $event.n } }', 'invalid-event-path', '$event', /no \$event/],
  ['{ every: 1m, inputs: { m: 1 } }', 'unknown-input', 'm: 1 ', /no input "m"/],
  ['{ every: 1m, inputs: { n: many } }', 'invalid-value', 'many', /integer/],
  ['{ every: soon }', 'invalid-value', 'soon', /duration/],
  ['{ every: 1m, overlap: never }', 'invalid-value', 'never', /skip, queue, allow/],
  ['{ every: 1m, overlpa: queue }', 'misspelt-key', 'overlpa', /"overlap"/],
  ['{ every: 1m, cron: "@daily" }', 'invalid-trigger', 'every', /not with "cron"/],
  ['{ cron: "@daily", poll: x }', 'invalid-trigger', 'poll', /not both/],
  ['{ overlap: skip }', 'invalid-trigger', '{', /needs one of/],
  ['{ webhook: { verify: github, secret: "s3cr3t!" } }', 'invalid-value', '"s3', /not the secret\.$/],
  ['{ webhook: { secret: HOOK } }', 'missing-key', 'webhook', /github or standard/],
  ['{ poll: x, signal: { event: don } }', 'unknown-event', 'don', /"done"/],
  ['{ poll: x, signal: { event: done }, inputs: { n: 1 } }', 'invalid-trigger', 'inputs', /starts no run/],
])('%s is a load error with its position', async (trigger, code, at, message) => {
  const { ok, diagnostics } = await project().open().workflows.validateSource(file(trigger));
  expect([ok, diagnostics.length]).toEqual([false, 1]);
  expect(diagnostics[0]).toMatchObject({ code, line: 6, column: 6 + trigger.indexOf(at) });
  expect(diagnostics[0].message).toMatch(message);
});

test("another tool's file keeps loading whatever it has under the key", async () => {
  const source = 'dialect: archon\nname: w\ndescription: w\ntriggers: [fix it]\nnodes: [{ id: a, bash: "true" }]';
  const { ok, diagnostics } = await project().open().workflows.validateSource(source);
  expect([ok, diagnostics.map(({ severity }) => severity)]).toEqual([true, ['warning']]);
});

test('by default four runs may be at work, and a missed time is made up once', async () => {
  const box = project();
  await box.enable(noting({ cron: { cron: '@daily' }, every: { every: '1h' } }));
  const stored = inStore(box.home, ({ db }) => new TriggerTables(db).of({ project: box.dir, workflow: 'w' }));
  expect(stored.map(({ spec }) => `${spec.maxRunning} ${spec.on.missed}`)).toEqual(['4 once', '4 once']);
});

test('a trigger must give each required input', async () => {
  const source = file('{ every: 1m }').replace('type: integer', 'required: true');
  expect((await project().open().workflows.validateSource(source)).diagnostics).toMatchObject([
    { code: 'missing-input' },
  ]);
});

test('a flow takes triggers, and an event reaches it as typed data', async () => {
  const box = project();
  const flow = linearFlow('w', [], '{{input.n}} {{input.text}}');
  const t = {
    poll: 'true',
    inputs: { n: '$event.list.1', text: '$event.a-$event.b costs $5, \\$event.' },
    arguments: 'for $event.a',
  };
  box.save({ ...flow, triggers: { t } });
  const { handles } = await box.triggers.fire('w', 't', { list: [1, 2], a: 'x', b: '{{input.n}}' });
  await handles[0].settled();
  expect(await box.runs.record(handles[0].id)).toMatchObject({
    status: 'succeeded',
    inputs: { n: 2, text: 'x-{{input.n}} costs $5, $event.' },
    arguments: 'for x',
    trigger: { name: 't' },
  });
  expect((await box.run(flow, { inputs: { n: 1, text: '' } })).trigger).toBeNull();
});
