import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const CHECKOUT = resolve(import.meta.dirname, '../..');
const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tramline install-')));
const repository = join(root, 'repository');

// `npm run` exports the checkout's own prefix and puts its tools on the PATH, which a user's shell would not have.
const shell = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|NODE_ENV)/.test(name)));
shell.PATH = shell.PATH.split(':')
  .filter((folder) => !folder.endsWith('node_modules/.bin'))
  .join(':');
const user = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: root, TRAMLINE_HOME: join(root, 'home') };

async function run(cwd, env, program, ...args) {
  const result = await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return result.stdout;
}
const npm = (cwd, ...args) => run(cwd, shell, 'npm', ...args, '--no-audit', '--no-fund', '--prefer-offline');

function folder(name, files = {}) {
  const path = join(root, name);
  fs.mkdirSync(path, { recursive: true });
  for (const [file, text] of Object.entries(files)) fs.writeFileSync(join(path, file), text);
  return path;
}

async function expectHello(prefix) {
  const output = await run(folder('project'), user, join(prefix, 'bin/tramline'), 'run', 'hello', '--json');
  expect(JSON.parse(output)).toMatchObject({ workflow: 'hello', status: 'succeeded' });
}

/** Whether a node can open its output by name, and whether `doctor` warns that it cannot. */
async function pipesOf(command) {
  const file = 'name: pipes\nnodes: [{ id: open, bash: "echo yes >/dev/stdout || echo no" }]';
  const project = folder('project', { 'pipes.yaml': file });
  const { nodes } = JSON.parse(await run(project, user, command, 'run', 'pipes.yaml', '--json'));
  const noAgents = { ...user, PATH: folder('tools') };
  for (const program of [process.execPath, '/bin/bash'])
    if (!fs.existsSync(join(noAgents.PATH, basename(program))))
      fs.symlinkSync(program, join(noAgents.PATH, basename(program)));
  const { checks } = JSON.parse(await run(project, noAgents, process.execPath, command, 'doctor', '--json'));
  return { opens: nodes[0].output === 'yes', warns: checks.some(({ name }) => name === 'pipes') };
}

// A repository of the working tree as it stands, with no dist/ and no node_modules/.
beforeAll(async () => {
  const listed = await run(CHECKOUT, shell, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of listed.split('\0').filter((path) => path && fs.existsSync(join(CHECKOUT, path)))) {
    fs.cpSync(join(CHECKOUT, file), join(repository, file));
  }
  const git = (...args) => run(repository, user, 'git', '-c', 'user.name=t', '-c', 'user.email=t@t.invalid', ...args);
  await git('init', '-q');
  await git('add', '.');
  await git('commit', '-qm', 'All');
});
afterAll(() => fs.rmSync(root, { recursive: true, force: true }));

describe('the tarball', () => {
  let tarball: string;
  let packed: string[];
  let consumer: string;
  beforeAll(async () => {
    // The checkout has been built, and the install from git below is what tests building from nothing.
    const packing = await npm(CHECKOUT, 'pack', '--json', '--ignore-scripts', `--pack-destination=${root}`);
    const [{ filename, files }] = Object.values(JSON.parse(packing));
    tarball = join(root, filename);
    packed = files.map(({ path }) => path);
    consumer = folder('consumer', { 'package.json': '{"private": true}' });
    await npm(consumer, 'install', tarball);
  });

  test('installs a command that runs hello', async () => {
    const prefix = folder('from-tarball');
    await npm(root, 'install', '--global', `--prefix=${prefix}`, tarball);
    await expectHello(prefix);
    expect(await pipesOf(join(prefix, 'bin/tramline'))).toEqual({ opens: true, warns: false });
  });

  test.runIf(process.platform === 'linux')('runs without its optional dependency, and says what is lost', async () => {
    const bare = folder('bare', { 'package.json': '{}' });
    await npm(bare, 'install', '--omit=optional', tarball);
    expect(await pipesOf(join(bare, 'node_modules/.bin/tramline'))).toEqual({ opens: false, warns: true });
  });

  test('holds the browser app and the licences of what is bundled, and no source or test', () => {
    expect(packed).toEqual(expect.arrayContaining(['LICENSE', 'dist/web/index.html']));
    expect(packed.filter((path) => /^(src|test|web|scripts)\//.test(path))).toEqual([]);
    const licences = (part) =>
      fs.readFileSync(join(consumer, 'node_modules/tramline/dist', part, 'THIRD-PARTY-LICENSES.txt'), 'utf8');
    expect(licences('lib')).toMatch(/^js-yaml \S+ \(MIT\)[\s\S]*Permission is hereby granted/m);
    expect(licences('web')).toMatch(/^react \S+ \(MIT\)/m);
  });

  test.each([
    ['use.mjs', "import { definePackage, openTramline, Refusal } from 'tramline';"],
    ['use.cjs', "const { definePackage, openTramline, Refusal } = require('tramline');"],
  ])('is a library that runs a workflow from %s', async (file, imports) => {
    const program = `${imports}
      (async () => {
        const tramline = openTramline();
        const handle = await tramline.runs.start('hello');
        await handle.settled();
        const { status } = await tramline.runs.record(handle.id);
        const refused = await tramline.runs.start('absent').catch((error) => error instanceof Refusal);
        await tramline.close();
        console.log(JSON.stringify([status, refused, definePackage({ workflows: [] })]));
      })();`;
    fs.writeFileSync(join(consumer, file), program);
    expect(JSON.parse(await run(consumer, user, 'node', file))).toEqual(['succeeded', true, { workflows: [] }]);
  });

  test.each([
    ['node16', 'node16'],
    ['preserve', 'bundler'],
  ])('has types that check under module %s', async (module, moduleResolution) => {
    const program = `import { definePackage, openTramline, type RunRecord } from 'tramline';
      export const record: Promise<RunRecord> = openTramline().runs.record('abc');
      definePackage({ workflows: [{ name: 'a', nodes: [{ id: 'n', bash: 'true' }] }] });
      // @ts-expect-error: a node needs a kind.
      definePackage({ workflows: [{ name: 'a', nodes: [{ id: 'n' }] }] });
      // @ts-expect-error: there is no such method.
      openTramline().runs.launch('a');`;
    const compilerOptions = { strict: true, noEmit: true, types: [], target: 'es2022', module, moduleResolution };
    const config = JSON.stringify({ compilerOptions, files: ['typed.mts', 'typed.cts'] });
    folder('consumer', { 'typed.mts': program, 'typed.cts': program, 'tsconfig.json': config });
    expect(await run(consumer, user, 'node', join(CHECKOUT, 'node_modules/typescript/bin/tsc'))).toBe('');
  });
});

test('a git URL installs a command that runs hello', async () => {
  const prefix = folder('from-git');
  const url = `git+${pathToFileURL(repository)}`;
  await npm(root, 'install', '--global', '--install-links', '--allow-git=all', `--prefix=${prefix}`, url);
  await expectHello(prefix);
});
