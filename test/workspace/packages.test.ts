import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { create } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { addPackage, listPackages, removePackage } from '../../src/app/packages.ts';
import { which } from '../../src/process/which.ts';
import { originOf } from '../../src/workspace/packages/fetch.ts';
import { graph, refusalOf, workspace } from './support.ts';

const ran = (box) => box.exists('../script-ran');
const leftInHome = (box) => fs.readdirSync(join(box.home, 'packages'));

/** A package with one workflow, whose every install script leaves a mark. */
function pack(box, name = 'chores', manifest = {}, files = { 'workflows/sweep.yaml': graph('sweep') }) {
  const folder = join(box.root, 'sources', name);
  const mark = `touch '${join(box.root, 'script-ran')}'`;
  const scripts = Object.fromEntries(
    ['preinstall', 'install', 'postinstall', 'prepare', 'prepack'].map((s) => [s, mark]),
  );
  box.write(join(folder, 'package.json'), { name, version: '1.0.0', scripts, ...manifest });
  for (const [path, content] of Object.entries(files)) box.write(join(folder, path), content);
  return folder;
}

function archive(folder) {
  create({ file: `${folder}.tgz`, cwd: folder, prefix: 'package', gzip: true, sync: true }, fs.readdirSync(folder));
  return `${folder}.tgz`;
}

/** Points the real npm at a registry on loopback that holds these packages. */
async function registry(box, ...folders) {
  const documents = new Map();
  const server = createServer((request, response) => {
    const document = documents.get(decodeURIComponent(request.url));
    response.writeHead(document ? 200 : 404).end(document ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  for (const folder of folders) {
    const manifest = JSON.parse(box.read(join(folder, 'package.json')));
    const { name, version } = manifest;
    const bytes = fs.readFileSync(archive(folder));
    const dist = { tarball: `${url}/${name}.tgz`, shasum: createHash('sha1').update(bytes).digest('hex') };
    const versions = { [version]: { ...manifest, dist } };
    documents.set(`/${name}`, JSON.stringify({ name, 'dist-tags': { latest: version }, versions }));
    documents.set(`/${name}.tgz`, bytes);
  }
  fs.symlinkSync(which('npm', process.env), join(box.bin, 'npm'));
  Object.assign(box.place.env, { npm_config_registry: url, npm_config_update_notifier: 'false' });
}

test('a folder is copied, with its commands, scripts and instructions, and can be removed', async () => {
  const box = workspace();
  const nodes = [
    { id: 'ask', command: 'ask' },
    { id: 'count', script: 'count', runtime: 'node', depends_on: ['ask'] },
  ];
  const source = pack(
    box,
    'chores',
    {},
    {
      'workflows/sweep.yaml': { name: 'sweep', nodes },
      'commands/ask.md': 'Is it clean?',
      'scripts/count.js': 'console.log(6 * 7)',
      'instructions/style.md': 'Be brief.',
      '.env': 'private',
    },
  );
  const summary = { name: 'chores', version: '1.0.0', source, workflows: ['sweep'] };
  expect(await addPackage(box.place, '../sources/chores')).toEqual({ ...summary, replaced: false, diagnostics: [] });
  fs.rmSync(source, { recursive: true });
  expect(await listPackages(box.place)).toEqual([summary]);
  expect(['.env', 'instructions/style.md'].map((path) => box.exists(`../home/packages/chores/${path}`))).toEqual([
    false,
    true,
  ]);
  expect((await box.workflows.describe('sweep')).scope).toBe('package');
  const run = await box.json(0, 'run', 'sweep', ...box.answers({ ask: 'yes' }));
  expect([run.nodes[0].prompt, run.output, ran(box)]).toEqual(['Is it clean?', '42', false]);

  expect((await refusalOf(() => removePackage(box.place, 'chore'))).message).toContain('"chores"');
  expect(await removePackage(box.place, 'chores')).toEqual(summary);
  expect(leftInHome(box)).toEqual([]);
  expect((await refusalOf(() => removePackage(box.place, '..'))).kind).toBe('not-found');
});

test('git, at a tag or not, and an archive run no script', async () => {
  const box = workspace();
  const source = pack(box);
  const tarball = archive(source);
  box.commit(source);
  box.git(source, 'tag', 'v1');
  pack(box, 'chores', { version: '2.0.0' }, { 'workflows/mop.yaml': graph('mop') });
  box.commit(source);
  const add = (from) => addPackage(box.place, from);
  expect(await add(`git+file://${source}`)).toMatchObject({ version: '2.0.0', workflows: ['mop', 'sweep'] });
  expect(await add(`git+file://${source}#v1`)).toMatchObject({
    version: '1.0.0',
    workflows: ['sweep'],
    replaced: true,
  });
  expect(await add(tarball)).toMatchObject({ version: '1.0.0', workflows: ['sweep'] });
  expect((await refusalOf(() => add(`git+file://${source}#v9`))).message).toContain('v9');
  expect([ran(box), leftInHome(box)]).toEqual([false, ['chores']]);
});

test("npm serves a package and its module's dependencies, and runs no script", async () => {
  const box = workspace();
  const library = pack(box, 'words', {}, { 'index.js': 'module.exports = "polish";' });
  const module = `import word from 'words'; export default { workflows: [{ name: word, nodes: [{ id: 'a', bash: 'ls' }] }] };`;
  const manifest = { tramline: 'module.mjs', dependencies: { words: '^1', tramline: '*' } };
  await registry(box, library, pack(box, '@team/chores', manifest, { 'module.mjs': module }));
  expect(await addPackage(box.place, '@team/chores@^1')).toMatchObject({ name: '@team/chores', workflows: ['polish'] });
  expect((await refusalOf(() => addPackage(box.place, 'absent'))).message).toMatch(/absent was not installed.*404/s);
  expect([ran(box), leftInHome(box)]).toEqual([false, ['@team+chores']]);
});

test.each([
  ['module.mjs', "import { definePackage } from 'tramline'; import fs from 'node:fs'; export default"],
  ['module.cjs', "const { definePackage } = require('tramline'); const fs = require('node:fs'); module.exports ="],
])('%s is evaluated once, into files', async (file, head) => {
  const box = workspace();
  const module = `${head} definePackage({
    workflows: ['a', 'b'].map((area) => ({ name: 'check-' + area, nodes: [{ id: 'n', command: 'check' }] })),
    commands: { check: 'Check it.' },
  });
  fs.appendFileSync(${JSON.stringify(join(box.dir, 'evaluated'))}, 'x');
  console.log('noise');
  setInterval(() => {}, 1000);`;
  const source = pack(box, 'checks', { tramline: `./${file}` }, { [file]: module, 'workflows/w.yaml': graph('w') });
  expect(await box.json(0, 'package', 'add', source)).toMatchObject({ workflows: ['check-a', 'check-b', 'w'] });
  expect((await box.json(0, 'run', 'check-b', ...box.answers({ n: 'ok' }))).nodes[0].prompt).toBe('Check it.');
  expect(box.read('evaluated')).toBe('x');
});

test.each([
  ['throws', 'throw new Error("no luck")', /no luck/],
  ['exits', 'process.exit(0)', /exited before/],
  ['exports nothing', 'export const x = 1', /default export/],
  ['gives a function', 'export default { workflows: [{ name: "a", nodes: () => [] }] }', /"nodes" is a function/],
  ['repeats a name', 'export default { workflows: [{ name: "a" }, { name: "a" }] }', /second workflows\/a\.json/],
  ['names a path', 'export default { workflows: [], commands: { "../../x": "" } }', /commands/],
  ['is missing', undefined, /not in the package/],
])('a module that %s leaves the earlier install as it was', async (_case, module, message) => {
  const box = workspace();
  await addPackage(box.place, pack(box));
  const source = pack(box, 'chores', { version: '2.0.0', tramline: 'm.mjs' }, module ? { 'm.mjs': module } : {});
  expect((await refusalOf(() => addPackage(box.place, source))).message).toMatch(message);
  expect(await listPackages(box.place)).toMatchObject([{ version: '1.0.0', workflows: ['sweep'] }]);
  expect(leftInHome(box)).toEqual(['chores']);
});

test('what is no package is refused, and leaves nothing', async () => {
  const box = workspace();
  const why = async (source) => (await refusalOf(() => addPackage(box.place, source))).message;
  expect(await why(pack(box, 'empty', {}, {}))).toContain('no file in any of workflows/');
  expect(await why(pack(box, 'odd', { name: '../../out' }))).toContain('package.json');
  expect(await why(box.write('text.tgz', 'plain text'))).toContain('cannot be unpacked');
  expect(await why('./absent')).toContain('There is nothing at');
  expect(await why('chores')).toContain('npm is not on the PATH');
  const linked = pack(box, 'linked');
  fs.symlinkSync(box.write('../private.md', ''), join(linked, 'workflows/out.md'));
  expect(await why(linked)).toContain('leads out of the package');
  expect(leftInHome(box)).toEqual([]);
});

test('a folder needs no package.json, and its broken file is reported', async () => {
  const box = workspace();
  box.save(graph('fine'), '../My chores/workflows');
  box.write('../My chores/workflows/bad.yaml', 'nodes: [');
  expect(await addPackage(box.place, '../My chores')).toMatchObject({
    name: 'My-chores',
    version: null,
    diagnostics: [{ severity: 'error', file: expect.stringMatching(/bad\.yaml$/) }],
  });
});

test("a keelson rib's files are read in keelson's dialect", async () => {
  const box = workspace();
  await addPackage(box.place, pack(box, '@keelson/rib-chores'));
  expect((await box.workflows.describe('sweep')).dialect).toBe('keelson');
});

test("a URL's password is neither shown nor stored", async () => {
  const box = workspace();
  const source = pack(box);
  box.commit(source);
  const url = 'https://me:hunter2@forge.invalid/chores';
  box.git(box.dir, 'config', '--global', `url.file://${source}.insteadOf`, url);
  expect((await addPackage(box.place, url)).source).toBe('https://forge.invalid/chores');
  expect((await refusalOf(() => addPackage(box.place, `${url}#absent`))).message).not.toContain('hunter2');
});

test('npm is given only names and archives, since it would run the scripts of anything else', async () => {
  const { place } = workspace();
  expect(
    ['github:o/r#v1', 'git@host.example:o/r.git', 'git+ssh://git@host.example:o/r', 'https://host.example/o/r'].map(
      (source) => originOf(source, place),
    ),
  ).toEqual([
    { kind: 'git', url: 'https://github.com/o/r', ref: 'v1' },
    { kind: 'git', url: 'git@host.example:o/r.git' },
    { kind: 'git', url: 'git@host.example:o/r' },
    { kind: 'git', url: 'https://host.example/o/r' },
  ]);
  for (const source of ['o/r', 'x@o/r', 'x@git+file:///r', 'x@..', 'x@file:..', '--version', 'absent.tgz', '']) {
    expect((await refusalOf(() => originOf(source, place))).kind).toBe('not-found');
  }
});
