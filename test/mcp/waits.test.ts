import { expect, test } from 'vitest';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';
import { host, idsOf, recordOf, say } from './support.ts';

function asking(config) {
  const box = inProcess();
  box.save(linearFlow('main', [{ id: 'pick', type: 'ask', config: { message: 'Which?', ...config } }, say('a')]));
  return box;
}

test('a host agent relays a choice, and is told the options again after a wrong one', async () => {
  const box = asking({ options: ['patch', 'rewrite'] });
  const agent = await host(box);
  const waiting = await agent.start();
  expect(waiting).toMatchObject({ status: 'waiting', options: [{ id: 'patch' }, { id: 'rewrite' }] });
  expect(waiting.next).toContain('"choose"');
  for (const result of [{}, { approved: true }, { choose: ['other'] }, { choose: ['patch', 'rewrite'] }])
    expect(await agent.report(waiting, result)).toMatchObject({ ...waiting, isError: true });
  expect(idsOf(await agent.report(waiting, { choose: 'rewrite', summary: 'boldly' }))).toEqual(['a']);
  const { output, choice } = nodeOf(await recordOf(box, waiting), 'pick');
  expect([output, choice.via]).toEqual([{ decision: 'rewrite', text: 'boldly' }, 'host']);
});

test.each([
  ['legacy', { options: ['x', 'y'] }, { choose: 'y' }, { decision: 'y', text: '' }],
  ['modern', { options: ['x', 'y'], multiple: true }, { choose: ['x', 'y'] }, { decisions: ['x', 'y'], text: '' }],
  ['modern', {}, { summary: 'because' }, { text: 'because' }],
])('a %s client asks the person %j', async (era, config, content, output) => {
  const box = asking({ ...config, via: 'person' });
  const state = await (await host(box, { era, person: () => ({ action: 'accept', content }) })).start();
  expect(nodeOf(await recordOf(box, state), 'pick').output).toEqual(output);
});

test('a call stays for a short timer, and says what a longer sleep is for', async () => {
  const box = inProcess();
  const wait = (id, config) => ({ id, type: 'wait', config });
  box.save(linearFlow('main', [wait('nap', { for: '100ms' }), say('a'), wait('hear', { event: 'done' })]));
  const agent = await host(box);
  const asleep = await agent.report(await agent.start(), { output: 'done' });
  expect(asleep).toMatchObject({ status: 'waiting', message: '"hear" waits for the event done.' });
  expect([asleep.ticket, asleep.sleeping.length]).toEqual([undefined, 1]);
});
