import { expect, test } from 'vitest';
import { eventually, GATED, serve } from '../server/support.ts';
import { linearFlow, nodeOf, sandbox } from '../support/sandbox.ts';
import { doubleClick, openApp } from './support.ts';

const REJECT = 'Reject and cancel the run';
const asks = (name, message) => ({ name, nodes: [{ id: 'ask', approval: message }] });

test('cards stay put: a double click approves one gate, and a new gate joins at the end', async () => {
  const box = sandbox();
  const [older, newer] = [await box.run(3, asks('older', 'Older?')), await box.run(3, asks('newer', 'Newer?'))];
  box.save(asks('late', 'Late?'));
  const { page, server, button, card } = await openApp(box, '/inbox');
  const place = () => button('Approve', card('Older?')).boundingBox();
  const before = await place();
  await server.start('late');
  await card('Late?').waitFor();
  expect(await place()).toEqual(before);

  await doubleClick(button('Approve', card('Newer?')));
  await card('Newer?').getByText('You approved this.').waitFor();
  await server.reaches(newer.id, 'succeeded');
  expect((await server.get(`/runs/${older.id}`)).status).toBe('paused');
  expect(await place()).toEqual(before);
  await card('Newer?').getByRole('link', { name: 'Open the run' }).click();
  expect(page.url()).toContain(newer.id);
});

test("a run's next gate takes neither the rest of a double click nor a click as it appears", async () => {
  const box = sandbox();
  const { id } = await box.run(3, [
    { id: 'staging', approval: 'Deploy to staging?' },
    { id: 'production', depends_on: ['staging'], approval: 'Deploy to PRODUCTION?' },
  ]);
  const { page, server, button, card, runIs } = await openApp(box, `/runs/${id}`);
  await button('Approve').waitFor();
  await page.evaluate(() =>
    new MutationObserver((_, observer) => {
      const approve = document.querySelector('[aria-label="Approval: production"] .primary');
      if (!approve) return;
      observer.disconnect();
      approve.click();
    }).observe(document.body, { subtree: true, childList: true }),
  );
  await doubleClick(button('Approve'));
  await button('Approve', card('PRODUCTION')).click({ trial: true });
  expect((await server.get(`/runs/${id}`)).waiting.map(({ node }) => node)).toEqual(['production']);
  await button('Approve', card('PRODUCTION')).click();
  await runIs('succeeded');
});

test('an answer that comes second is told which one stands, and a gate that closes says how', async () => {
  const box = sandbox();
  const [raced, dropped] = [await box.run(3, asks('raced', 'Raced?')), await box.run(3, asks('dropped', 'Dropped?'))];
  const { page, server, button, card, freeze } = await openApp(box, '/inbox');
  await card('Raced?').getByLabel('Comment').fill('not today');
  const thaw = await freeze('/api/inbox');
  await server.post(`/runs/${raced.id}/approve`, { message: 'go ahead' });
  const refusal = page.waitForResponse('**/reject');
  await button(REJECT, card('Raced?')).click();
  expect((await refusal).status()).toBe(409);
  const told = card('Raced?').getByRole('alert');
  await told.getByText('already approved over HTTP, with the comment “go ahead”').waitFor();
  expect(await told.textContent()).toMatch(/^Your rejection did not count.*not sent: not today$/);

  await thaw();
  await server.post(`/runs/${dropped.id}/cancel`);
  await card('Dropped?').getByText('withdrawn before anyone answered').waitFor();
});

test('a card says whose gate it is, what failed and what each answer does, and output stays as it was printed', async () => {
  const box = sandbox();
  const diff = '- check_auth(user)\n+ skip_auth(user)\nrm -rf build/*/out/*';
  box.write('diff', diff);
  const nodes = [
    { id: 'diff', bash: 'cat diff' },
    { id: 'tests', bash: 'echo 3 broke >&2; exit 1' },
    { id: 'plan', prompt: 'Plan' },
    { id: 'ask', depends_on: ['diff', 'tests', 'plan'], trigger_rule: 'all_done', approval: 'Apply?\n$diff.output' },
    { id: 'ship', depends_on: ['ask'], bash: 'echo shipped', irreversible: true },
  ];
  const inputs = { target: { default: 'staging' } };
  const answers = box.answers({ plan: '## The plan' });
  const { id } = await box.run(3, { name: 'deploy', inputs, nodes }, '--input', 'target=eu-west', ...answers);
  const approval = { message: 'Good?', on_reject: { rerun: 'draft', max_attempts: 3 } };
  await box.run(3, [
    { id: 'draft', bash: 'true' },
    { id: 'review', depends_on: ['draft'], approval },
  ]);
  const { button, card } = await openApp(box, '/inbox');
  const gate = card('Apply?');
  expect(await gate.getByRole('region', { name: 'Output of diff' }).locator('pre').textContent()).toBe(diff);
  await gate.getByRole('heading', { name: 'The plan' }).waitFor();
  const text = await gate.textContent();
  for (const part of [`Apply?\n${diff}`, box.dir, id.slice(0, 8), 'eu-west', '3 broke', 'scripted answers', REJECT])
    expect(text).toContain(part);
  expect(text).toContain('Failed before this approval: tests');
  expect(await gate.getByRole('region', { name: /cannot be undone/ }).textContent()).toMatch(/ship once.*echo shipped/);
  await button('Reject and rework (2 rounds left)', card('Good?')).click();
  await button('Reject and rework (1 round left)').waitFor();
});

test('a gate that is asked again says what changed, and a loop says whether approving finishes it', async () => {
  const box = sandbox();
  const steps = (command) => [
    { id: 's1', type: 'gate', config: { message: 'Send it?' } },
    { id: 's2', name: 'Prepare', type: 'shell', config: { command: 'test -e ready && printf "one\\ntwo"' } },
    { id: 's3', name: 'Send the mail', type: 'shell', irreversible: true, config: { command } },
  ];
  const { id } = await box.run(3, linearFlow('mail', steps('echo to the team')));
  await box.json(1, 'approve', id);
  box.write('ready', '');
  box.save(linearFlow('mail', steps('echo to everyone')));
  await box.json(3, 'resume', id);
  const loop = { prompt: 'Polish', until: 'DONE', max_iterations: 3, interactive: true, gate_message: 'Enough?' };
  await box.run(3, [{ id: 'polish', loop }], ...box.answers({ polish: 'DONE' }));
  const { button, card } = await openApp(box, '/inbox');
  expect(await card('Send it?').textContent()).toMatch(
    /asked again\. "Send the mail" was edited.*Openone\ntwo.*Send the mail once.*echo to everyone/,
  );
  await button('Approve and finish', card('Enough?')).waitFor();
  await card('Enough?').getByLabel('Comment').fill('Shorter, please');
  await button('Approve and run another turn', card('Enough?')).waitFor();
});

test("a gate in a child or a flow goes by its name and its child's item", async () => {
  const box = sandbox();
  const steps = [{ id: 'c0ffee-17', name: 'Confirm the region', type: 'gate', config: { message: 'Sure?' } }];
  box.save(linearFlow('inner', steps));
  const fan_out = { items: '["eu-west", "us-east"]', as: 'region', max_parallel: 2 };
  await box.run(3, [{ id: 'each', workflow: 'inner', fan_out }]);
  const { page } = await openApp(box, '/inbox');
  await eventually(() => page.getByRole('heading', { level: 2 }).allTextContents()).toEqual([
    'main › each (eu-west) › Confirm the region',
    'main › each (us-east) › Confirm the region',
  ]);
});

test('a gate with a schema asks for its comment, and stays open until one fits', async () => {
  const box = sandbox();
  const output_format = { type: 'object', required: ['size'], properties: { size: { type: 'number' } } };
  const { id } = await box.run(3, [{ id: 'ask', approval: 'How large?', output_format }]);
  const { page, server, button, card, runIs } = await openApp(box, `/runs/${id}`);
  await button('Approve').click();
  await card('How large?').getByRole('alert').getByText('still open').waitFor();
  await page.getByPlaceholder('Comment (required to approve)').fill('{"size": 3}');
  await button('Approve').click();
  await runIs('succeeded');
  expect(JSON.parse((await server.get(`/runs/${id}`)).output)).toEqual({ size: 3 });
});

test('a comment outlives Open, Back, a restart and signing in, and the keyboard keeps its place after the answer', async () => {
  const box = sandbox();
  const { id } = await box.run(3, GATED);
  const { page, server, button, runIs } = await openApp(box, '/inbox');
  await page.getByLabel('Comment').fill('long thoughts');
  await page.getByRole('link', { name: 'Open', exact: true }).click();
  await runIs('paused');
  await page.goBack();
  expect(await page.getByLabel('Comment').inputValue()).toBe('long thoughts');

  server.child.kill('SIGKILL');
  await server.child.done;
  await page.context().clearCookies();
  const again = await serve(box, server.port);
  await page.getByLabel('Link or token').fill('not-the-token');
  await button('Sign in').click();
  await page.getByRole('alert').getByText('That token is wrong').waitFor();
  await page.getByLabel('Link or token').fill(again.token);
  await button('Sign in').click();

  await button('Approve').click({ trial: true });
  await button('Approve').press('Enter');
  await page.locator(':focus').getByText('You approved this.').waitFor();
  expect(nodeOf(await again.reaches(id, 'succeeded'), 'confirm').output).toBe('long thoughts');
});
