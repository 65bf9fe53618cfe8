import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';

const GATE = { id: 'g', approval: 'Go?' };
const below = (node) => [GATE, { id: 'ship', depends_on: ['g'], ...node }];
const TOKEN = 'tok-0123456789';

/** Starts a run in a process that has `env`. The box's own calls lack it. */
async function startWith(box, env, workflow) {
  const { runs } = box.open(env);
  const handle = await runs.start(box.save(workflow));
  await handle.settled();
  return handle;
}

test.for([
  ['a bash node', below({ bash: 'echo "to ${TARGET}" > log' })],
  ['a named script', below({ script: 'deploy', runtime: 'node' })],
  ['a child', below({ workflow: 'kid' })],
  [
    'a shell step',
    linearFlow('flow', [
      { id: 'g', type: 'gate', config: { message: 'Go?' } },
      { id: 'ship', type: 'shell', config: { command: 'echo to $TARGET > log' } },
    ]),
  ],
])('a variable that %s names is restored after a pause', async ([, workflow]) => {
  const box = inProcess();
  box.save({ name: 'kid', nodes: [{ id: 'a', bash: 'echo to $TARGET > log' }] });
  box.write('.tramline/scripts/deploy.cjs', "require('fs').writeFileSync('log', 'to ' + process.env.TARGET);");
  await box.approve(await startWith(box, { TARGET: 'staging' }, workflow));
  expect(box.log()).toBe('to staging');
});

test("the continuing process's own value wins, and a variable that nothing names is not kept", async () => {
  const box = inProcess();
  const { id } = await startWith(
    box,
    { TARGET: 'staging', OTHER: 'x' },
    below({ bash: 'echo $TARGET $(env | grep ^OTH) > log' }),
  );
  await (await box.open({ TARGET: 'mine' }).runs.answer(id, { approved: true })).settled();
  expect(box.log()).toBe('mine');
});

test.for([
  ['API_TOKEN', TOKEN],
  ['DATABASE_URL', `postgres://me:${TOKEN}@db/app`],
])('%s is never stored, and an answer from a process that lacks it is refused', async ([name, value]) => {
  const box = inProcess();
  const run = await startWith(box, { [name]: value }, below({ bash: `test -n "$${name}"` }));
  const files = readdirSync(box.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes(TOKEN))).toEqual([]);
  await expect(box.approve(run)).rejects.toThrow(`was started with ${name}`);
  const { runs } = box.open({ [name]: value });
  await (await runs.answer(run.id, { approved: true })).settled();
  expect((await runs.record(run.id)).status).toBe('succeeded');
});

test('a credential is not needed to reject, nor once the commands that name it have finished', async () => {
  const box = inProcess();
  const env = { API_TOKEN: TOKEN };
  const uses = { id: 'uses', bash: 'test -n "$API_TOKEN"' };
  expect((await box.reject(await startWith(box, env, below(uses)))).status).toBe('cancelled');
  box.save({ name: 'kid', nodes: [uses, { ...GATE, depends_on: ['uses'] }] });
  expect((await box.approve(await startWith(box, env, [{ id: 'c', workflow: 'kid' }]))).status).toBe('succeeded');
});

test('a command does not start without a credential that its run was started with', async () => {
  const box = inProcess();
  const run = await startWith(box, { API_TOKEN: TOKEN }, [
    { id: 'a', bash: 'echo "[$API_TOKEN]" | wc -c >> log; false' },
  ]);
  expect(nodeOf(await box.resume(run), 'a').error).toContain('it names API_TOKEN, which the run was started with');
  expect(box.log()).toBe('17');
});
