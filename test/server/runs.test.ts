import { expect, test } from 'vitest';
import { nodeOf, sandbox, statusesOf, TRICKY } from '../support/sandbox.ts';
import { eventually, GATED, serve, untilExists } from './support.ts';

test('a run started over HTTP gets its inputs as data, and has the record that the command line shows', async () => {
  const box = sandbox();
  const bash = 'printf "%s|%s" "$TRAMLINE_INPUTS_word" "$ARGUMENTS"';
  box.save({ name: 'echo', inputs: { word: { required: true } }, nodes: [{ id: 'say', bash }] });
  const server = await serve(box);
  const id = await server.start('echo', { inputs: { word: TRICKY }, arguments: 'more' });
  const record = await server.reaches(id, 'succeeded');
  expect(record.output).toBe(`${TRICKY}|more`);
  expect(record).toEqual(await box.json(0, 'status', id));
  expect((await server.get(`/runs/${id.slice(0, 8)}?brief=true`)).nodes[0]).toMatchObject({ id: 'say', output: null });
  expect((await server.post('/runs', { workflow: 'echo' }, 400)).error).toContain('word');
});

test('only a valid, published workflow of the catalog starts', async () => {
  const box = sandbox();
  const nodes = [{ id: 'a', bash: 'touch ran' }];
  box.save({ name: 'draft', status: 'draft', nodes });
  box.save({ name: 'broken', nodes: [{ ...nodes[0], depends_on: ['nothing'] }] });
  const outside = box.save({ name: 'outside', nodes }, 'elsewhere');
  const server = await serve(box);
  expect((await server.post('/runs', { workflow: 'draft' }, 403)).error).toContain('draft');
  expect((await server.post('/runs', { workflow: 'broken' }, 422)).diagnostics[0]).toMatchObject({ severity: 'error' });
  await server.post('/runs', { workflow: outside }, 404);
  await server.get(`/workflows/${encodeURIComponent(outside)}`, 404);
  expect(await server.get('/runs')).toEqual([]);

  expect(await server.post('/workflows/draft/publish')).toMatchObject({ name: 'draft', status: 'published' });
  await server.reaches(await server.start('draft'), 'succeeded');
});

test('the inbox lists a gate until it is answered, and only one answer counts', async () => {
  const box = sandbox();
  const { id } = await box.run(3, GATED);
  const server = await serve(box);
  expect(await server.get('/inbox')).toMatchObject([
    { run: id, node: 'confirm', message: 'Publish the notes?', subjects: [{ id: 'notes', output: 'the notes' }] },
  ]);
  const approve = () => server.send(`/api/runs/${id}/approve`, { method: 'POST', body: '{"message":"yes"}' });
  const replies = await Promise.all([approve(), approve(), approve()]);
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  expect((await server.reaches(id, 'succeeded')).output).toBe('sent: yes');
  expect(await server.get('/inbox')).toEqual([]);
});

test('with several gates open an answer must name one, and a rejection cancels', async () => {
  const box = sandbox();
  const { id } = await box.run(
    3,
    ['left', 'right'].map((name) => ({ id: name, approval: 'Go?' })),
  );
  const server = await serve(box);
  expect((await server.post(`/runs/${id}/approve`, {}, 400)).error).toMatch(/left.*right/s);
  await server.post(`/runs/${id}/approve`, { node: 'left', message: null });
  await server.post(`/runs/${id}/reject`, { node: 'right', message: 'not today' });
  expect((await server.reaches(id, 'cancelled')).error).toContain('not today');
});

test('a run that another process owns is cancelled, resumed and run again from a node', async () => {
  const box = sandbox();
  box.save([
    { id: 'first', bash: 'echo x >> count' },
    { id: 'second', depends_on: ['first'], bash: `touch began; ${untilExists('go')}` },
  ]);
  const server = await serve(box);
  const owner = box.spawn('run', 'main');
  await eventually(() => box.exists('began')).toBe(true);
  const [{ id }] = await server.get('/runs');
  const cancelled = await server.send(`/api/runs/${id}/cancel`, { method: 'POST' });
  expect(await cancelled.json()).toMatchObject({ status: 'cancelled' });
  expect((await owner.done).code).toBe(1);

  box.write('go', '');
  await server.post(`/runs/${id}/resume`);
  expect(statusesOf(await server.reaches(id, 'succeeded'))).toEqual({ first: 'succeeded', second: 'succeeded' });
  expect(box.read('count')).toBe('x\n');
  await server.post(`/runs/${id}/resume`, { node: 'first' });
  await server.reaches(id, 'succeeded');
  expect(box.read('count')).toBe('x\nx\n');
  expect((await server.get(`/runs/${id}/node?node=first`)).visits).toHaveLength(2);
  await server.post(`/runs/${id}/resume`, { from: 'first', node: 'second' }, 400);
  await server.post(`/runs/${id}/resume`, { from: 'first' });
  await server.reaches(id, 'succeeded');
  expect(box.read('count')).toBe('x\nx\nx\n');
});

test('an irreversible node is not repeated until the caller says what became of it', async () => {
  const box = sandbox();
  const { id } = await box.run(3, [
    GATED[0],
    GATED[1],
    { ...GATED[2], bash: 'echo x >> sent; exit 1', irreversible: true },
  ]);
  await box.json(1, 'approve', id);
  const server = await serve(box);
  expect((await server.post(`/runs/${id}/resume`, {}, 409)).error).toContain('publish');
  const assumeDone = await server.get(`/runs/${id}/irreversible`);
  await server.post(`/runs/${id}/resume`, { assumeDone });
  await server.reaches(id, 'succeeded');
  expect(box.read('sent')).toBe('x\n');
});

test('the list filters and pages', async () => {
  const box = sandbox();
  box.save({ name: 'good', nodes: [{ id: 'a', bash: 'true' }] });
  box.save({ name: 'bad', nodes: [{ id: 'a', bash: 'false' }] });
  const server = await serve(box);
  const ids = [];
  for (const name of ['good', 'bad', 'good']) {
    ids.unshift((await server.reaches(await server.start(name), name === 'good' ? 'succeeded' : 'failed')).id);
  }
  const listed = async (query) => (await server.get(`/runs?${query}`)).map(({ id }) => id);
  expect(await listed('limit=2')).toEqual(ids.slice(0, 2));
  expect(await listed(`limit=2&before=${ids[1]}`)).toEqual([ids[2]]);
  expect(await listed('workflow=good')).toEqual([ids[0], ids[2]]);
  expect(await listed('status=failed,paused')).toEqual([ids[1]]);
  expect(await listed('status=failed&status=succeeded')).toEqual(ids);
  expect((await server.get('/runs/absent', 404)).kind).toBe('not-found');
});

test("a node's turns and its whole log can be read, whatever its characters", async () => {
  const box = sandbox();
  const nodes = [
    { id: 'ask', prompt: 'Say hello' },
    { id: 'loud', bash: 'yes "añ€😀" | head -n 250000' },
  ];
  const { id } = await box.run(0, nodes, ...box.answers({ ask: 'hello' }));
  const server = await serve(box);
  const { node, events } = await server.get(`/runs/${id}/node?node=ask`);
  expect(node).toMatchObject({ prompt: 'Say hello', output: 'hello', provider: 'scripted' });
  expect(events.map(({ type }) => type)).toContain('turn.ended');
  await server.get(`/runs/${id}/node?node=absent`, 404);

  const whole = 'añ€😀\n'.repeat(250_000);
  const tail = await server.get(`/runs/${id}/output?node=loud&offset=-22`);
  expect(tail).toMatchObject({ text: 'añ€😀\n'.repeat(2), bytes: Buffer.byteLength(whole) });
  expect((await (await server.send(`/api/runs/${id}/log?node=loud`)).text()) === whole).toBe(true);
  expect(nodeOf(await server.get(`/runs/${id}`), 'loud').output).toBeNull();
});

test('an artifact is a download that cannot run, and no path leaves the folder', async () => {
  const box = sandbox();
  const secret = box.write('secret', 'the secret');
  const bash = `cd "$ARTIFACTS_DIR"; mkdir sub; echo '<script>alert(1)</script>' | tee 'sub/a 100%.html' > b.svg
    ln -s '${secret}' link; ln -s '${secret}' sub/index.html; ln -s '${box.dir}' folder`;
  const { id } = await box.run(0, [{ id: 'make', bash }]);
  const server = await serve(box);
  const fetched = (path) => server.send(`/api/runs/${id}/artifacts/${path}`);
  expect((await server.get(`/runs/${id}/artifacts`)).map(({ path }) => path).sort()).toEqual([
    'b.svg',
    'sub/a 100%.html',
  ]);
  for (const path of ['b.svg', 'sub/a%20100%25.html', 'sub%2Fa%20100%25.html']) {
    const response = await fetched(path);
    expect(await response.text()).toBe('<script>alert(1)</script>\n');
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': 'attachment',
      'x-content-type-options': 'nosniff',
      'content-security-policy': expect.stringContaining('sandbox'),
    });
  }
  const upward = encodeURIComponent(`${'../'.repeat(20)}${secret}`);
  for (const path of ['link', 'folder/secret', 'sub', upward, encodeURIComponent(secret), 'a%00b', 'absent']) {
    expect([400, 403, 404], path).toContain((await fetched(path)).status);
  }
});

test('a start that is sent twice with one key makes one run', async () => {
  const box = sandbox();
  box.save([{ id: 'ask', approval: 'Go?' }]);
  const server = await serve(box);
  const start = { workflow: 'main', idempotencyKey: 'once', labels: { team: 'web' } };
  const { id } = await server.post('/runs', start, 201);
  expect(await server.post('/runs', start, 200)).toMatchObject({ id, labels: start.labels });
});
