// What agents do, as the pages show it. The pinned agents are those of the contract suite.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { onTestFinished, test } from 'vitest';
import { AGENTS, useAgent } from '../contract/agents.ts';
import { inOrder, scriptedModel } from '../contract/model.ts';
import { eventually, untilExists } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

async function hostOf({ url, token }) {
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }));
  onTestFinished(() => client.close());
  return async (name, given) => (await client.callTool({ name, arguments: given })).structuredContent;
}

test("a pinned agent's words and tool calls show while it works, and its cost when it is done", async () => {
  const box = sandbox();
  const waits = { ...AGENTS.claude.shell(untilExists('go')), text: 'First I wait.' };
  useAgent(box, 'claude', (await scriptedModel(inOrder(waits, { text: '## Finished' }))).url);
  box.save([{ id: 'work', prompt: 'Work' }]);
  const { page, panel, log, button, node, runIs } = await openApp(box, '/workflows/main');
  await button('Start run').click();
  await log.getByText('First I wait.').waitFor();
  await panel.getByRole('region', { name: 'Activity' }).getByText('until [ -e go ]').first().waitFor();
  await eventually(() => node('work', 'running').count()).toBe(1);
  box.write('go', '');
  await runIs('succeeded');
  await panel.getByRole('heading', { name: 'Finished' }).waitFor();
  await page.locator('.run-header').getByText('$0.0012').waitFor();
  await panel.getByText('200 in, 40 out', { exact: true }).waitFor();
});

test("a host agent's draft is read and published, and the run that it drives is followed and approved", async () => {
  const { page, server, panel, button, node, runIs } = await openApp(sandbox(), '/workflows');
  const call = await hostOf(server);
  const nodes = [
    { id: 'write', prompt: 'Write the notes' },
    { id: 'ask', depends_on: ['write'], approval: 'Good?' },
  ];
  await call('ccw_save', { source: JSON.stringify({ name: 'notes', nodes }) });
  await page.getByRole('link', { name: /notes.*draft/ }).click();
  await button('Publish').click();
  await button('Start run').waitFor();

  const { instanceId, steps } = await call('ccw_start', { workflow: 'notes' });
  await page.goto(`/runs/${instanceId}`);
  await page.getByText('The agent in a chat is driving this run').waitFor();
  await panel.getByText('Offered to the host agent').waitFor();
  await call('ccw_continue', { instanceId, ticket: steps[0].ticket, result: { output: 'the notes, written' } });
  await node('write', 'succeeded').waitFor();
  await panel.getByRole('region', { name: 'Output' }).getByText('the notes, written').waitFor();
  await button('Approve').click();
  await runIs('succeeded');
});
