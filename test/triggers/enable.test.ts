import { mkdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GATE, hook, noting, project } from './support.ts';

const often = { t: { every: '1h' } };

async function fire(box, name = 't', event = undefined) {
  const { occasion, handles } = await box.open().triggers.fire('w', name, event);
  await handles[0]?.settled();
  return handles[0] ? box.runs.record(handles[0].id) : occasion;
}

function writeVersion(box, version) {
  box.write(
    '.tramline/scripts/say.mjs',
    `import { word } from '../lib/word.mjs'; import p from 'pkg'; console.log('${version}', word, p)`,
  );
  box.write('.tramline/lib/word.mjs', `export const word = '${version}';`);
  box.write('node_modules/pkg/index.js', "module.exports = 'pkg';");
  box.save({ name: 'child', nodes: [{ id: 'c', bash: `echo ${version}` }] });
  const nodes = [
    { id: 'g', approval: 'Go on?' },
    { id: 's', depends_on: ['g'], script: 'say', runtime: 'node' },
    { id: 'c', depends_on: ['g'], workflow: 'child' },
    { id: 'end', depends_on: ['s', 'c'], bash: `echo ${version} "$TRAMLINE_NODE_s_OUTPUT" "$TRAMLINE_NODE_c_OUTPUT"` },
  ];
  return box.save({ name: 'w', triggers: often, nodes });
}

test('a triggered run uses the files as they were enabled, across a pause, until it is enabled again', async () => {
  const box = project();
  await box.triggers.enable(writeVersion(box, 'old'));
  writeVersion(box, 'new');
  const paused = await fire(box);
  expect((await box.triggers.list())[0].changed).toBe(true);
  await box.triggers.enable('w');
  expect((await box.approve(paused)).output).toBe('old old old pkg old');
  expect((await box.approve(await fire(box))).output).toBe('new new new pkg new');
  expect((await box.triggers.list())[0].changed).toBe(false);
  box.write('.tramline/lib/word.mjs', "export const word = 'newer';");
  expect((await box.triggers.list())[0].changed).toBe(true);
});

test('a command file is copied too, and the workflow still fires when its files are gone', async () => {
  const box = project();
  box.write(`${box.home}/config.json`, {
    defaultProvider: 'local',
    providers: { local: { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:9', model: 'm' } },
  });
  box.write('.tramline/commands/ask.md', 'The old words');
  await box.enable({
    name: 'w',
    triggers: often,
    nodes: [{ id: 'a', command: 'ask', retry: { max_attempts: 0 }, timeout: '1ms' }],
  });
  rmSync(`${box.dir}/.tramline/commands`, { recursive: true });
  rmSync(`${box.dir}/.tramline/workflows/w.yaml`);
  expect((await fire(box)).nodes[0].prompt).toBe('The old words');
  expect((await box.triggers.disable('w')).workflow).toBe('w');
});

test('with follow, the runs and the triggers are those of the file as it is', async () => {
  const box = project();
  await box.enable(noting(often), { follow: true });
  box.save(noting({ h: hook() }));
  expect(await box.deliver('1', { what: 'followed' })).toBe('stored');
  await box.wake();
  expect([box.lines(), await box.triggers.list()]).toMatchObject([['followed'], [{ name: 'h', changed: false }]]);

  box.save(noting({ h: hook() }, { nodes: [{ id: 'a', prompt: 'Do it' }] }));
  await box.deliver('2', { what: 'kept' });
  await box.wake();
  expect((await box.triggers.list())[0].error).toMatch(/says nothing about "sandbox"/);
  box.save(noting({ h: hook() }));
  await box.wake();
  expect([box.lines(), (await box.triggers.list())[0].error]).toEqual([['followed', 'kept'], null]);
});

test.each([
  [{ prompt: 'x' }, {}, hook(), false],
  [{ prompt: 'x', allowed_tools: ['Read'] }, {}, { poll: 'true' }, false],
  [{ workflow: 'child' }, {}, hook(), false],
  [{ prompt: 'x', allowed_tools: [] }, {}, hook(), true],
  [{ prompt: 'x', sandbox: false }, {}, hook(), true],
  [{ workflow: 'child' }, { sandbox: false }, hook(), true],
  [{ prompt: 'x' }, {}, { every: '1h' }, true],
])("an agent with tools and strangers' text: %j %j %j", async (node, top, t, isEnabled) => {
  const box = project();
  box.write(`${box.home}/config.json`, {
    defaultProvider: 'local',
    providers: { local: { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:9', model: 'm' } },
  });
  box.save({ name: 'child', nodes: [{ id: 'c', prompt: 'x' }] });
  const codes = await box.enable(noting({ t }, { ...top, nodes: [{ id: 'a', ...node }] })).then(
    () => [],
    ({ diagnostics }) => diagnostics.map(({ code }) => code),
  );
  expect([codes, (await box.triggers.list()).length]).toEqual(isEnabled ? [[], 1] : [['unsandboxed-trigger'], 0]);
});

test('enable refuses a draft, a file with no triggers, a missing secret, a taken address and a process of a run', async () => {
  const box = project();
  await expect(box.enable(noting(often, { status: 'draft' }))).rejects.toThrow(/is a draft/);
  await expect(box.enable(noting(undefined))).rejects.toThrow(/has no triggers/);
  const file = box.save(noting({ h: hook() }));
  await expect(box.open({ HOOK: '' }).triggers.enable('w')).rejects.toThrow(/secret HOOK is missing/);
  await expect(box.open({ TRAMLINE_RUN_ID: 'abc' }).triggers.enable('w')).rejects.toThrow(/started by the run abc/);
  await box.triggers.enable('w');
  mkdirSync(`${box.root}/other`);
  const other = box.open().inProject(`${box.root}/other`).triggers;
  await expect(other.enable(file)).rejects.toThrow(`/hooks/w/h is already enabled in ${box.dir}`);
  await expect(other.disable('w')).rejects.toThrow(/--project/);
});

test('disable leaves runs alone, and fire keeps to when and overlap and uses up no key', async () => {
  const box = project();
  await box.enable(noting({ h: hook({ key: '$event.what', when: '$event.what > 0', overlap: 'skip' }) }, GATE));
  expect((await fire(box, 'h', { what: 0 })).state).toBe('filtered');
  const paused = await fire(box, 'h', { what: 1 });
  expect([paused.trigger, (await fire(box, 'h', { what: 2 })).state]).toEqual([{ name: 'h', key: '1' }, 'skipped']);
  expect(await box.deliver('x', { what: 1 })).toBe('stored');
  await box.triggers.disable('w');
  expect([await box.deliver('y', { what: 3 }), await box.triggers.list()]).toEqual(['unknown', []]);
  expect((await box.approve(paused)).status).toBe('succeeded');
});
