import { Validator } from '@cfworker/json-schema';
import { expect, test } from 'vitest';
import { withGit } from '../checkpoints/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { GATED, serve } from './support.ts';

test('every JSON reply to a GET matches the OpenAPI document', async () => {
  const box = sandbox();
  withGit(box).commit();
  box.save({ name: 'main', checkpoints: true, snapshot: 'notes', inputs: { a: { default: 1 } }, nodes: GATED });
  box.save({ name: 'timed', triggers: { main: { every: '1h' } }, nodes: [{ id: 'a', bash: 'true' }] });
  await box.json(0, 'enable', 'timed');
  await box.json(0, 'triggers', 'fire', 'timed', 'main');
  const { id, waiting } = await box.json(3, 'run', 'main');
  await box.json(
    0,
    'eval',
    box.write('../hello.eval.yaml', { workflow: 'hello', variants: { a: {}, b: {} }, cases: [{}] }),
  );
  const server = await serve(box);
  const { paths, components } = await server.get('/openapi.json');
  for (const verb of ['approve', 'reject', 'resume', 'cancel'])
    expect(paths[`/api/runs/{id}/${verb}`]).toHaveProperty('post');

  expect(paths['/api/runs'].post.requestBody.content['application/json'].schema).toMatchObject({
    required: ['workflow'],
    properties: { arguments: { type: ['string', 'null'] } },
  });

  const described = Object.entries(paths).flatMap(([path, { get }]) => {
    const schema = get?.responses[200].content?.['application/json']?.schema;
    return schema ? [{ path, schema }] : [];
  });
  expect(described.map(({ path }) => path)).toEqual(
    expect.arrayContaining(['/api/runs', '/api/runs/{id}', '/api/workflows']),
  );
  const query = new URLSearchParams({ node: 'notes', text: 'notes', ticket: waiting[0].ticket });
  for (const { path, schema } of described) {
    const reply = await server.get(
      `${path.slice('/api'.length).replace('evals/{id}', 'evals/last').replace('{id}', id).replace('{name}', 'main').replace('{workflow}', 'timed')}?${query}`,
    );
    const { errors } = new Validator({ ...schema, components }, '2020-12').validate(reply);
    expect([path, errors]).toEqual([path, []]);
  }
});
