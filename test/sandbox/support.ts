import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { describe, onTestFinished } from 'vitest';
import { which } from '../../src/process/which.ts';
import { inProcess } from '../support/in-process.ts';

const BWRAP = which('bwrap', process.env);
const works =
  BWRAP && spawnSync(BWRAP, ['--unshare-all', '--ro-bind', '/', '/', '--proc', '/proc', 'true']).status === 0;

/** Where there is no sandbox, the tests that need it are skipped. In CI they never are. */
export const TESTS_SANDBOX = Boolean(works || process.env.CI || process.env.REQUIRE_SANDBOX);
export const withSandbox = describe.runIf(TESTS_SANDBOX);

/** Puts bubblewrap on a scratch project's PATH, with what the tests run inside it. */
export function addSandbox(box) {
  for (const program of [BWRAP, which('curl', process.env)])
    if (program) fs.symlinkSync(program, join(box.bin, program.split('/').at(-1)));
  return box;
}

/** A scratch project that has the sandbox. Its HOME is the folder above it. */
export function boxed(env = {}) {
  const box = addSandbox(inProcess(env));
  return {
    ...box,
    config: (config) => box.write(join(box.home, 'config.json'), config),
    /** Runs one sandboxed bash node, and gives its record. */
    bash: async (bash, sandbox = true, options = {}) => (await box.run([{ id: 'a', bash, sandbox }], options)).nodes[0],
  };
}

export const chain = (...nodes) => nodes.map((node, at) => (at ? { depends_on: [nodes[at - 1].id], ...node } : node));

/** Source that prints the name of each attempt that succeeds. */
export const attempts = (commands) =>
  Object.entries(commands)
    .map(([name, command]) => `if (${command}) >/dev/null 2>&1; then echo ${name}; fi`)
    .join('\n');

/** A server on loopback, or on the Unix socket `path`, until the test ends. */
export async function listener({ path, reply = () => 'reached' } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: Buffer.concat(await request.toArray()) });
    response.end(reply(requests.at(-1)));
  });
  if (path) fs.mkdirSync(dirname(path), { recursive: true });
  await once(server.listen(path ? { path } : { port: 0, host: '127.0.0.1' }), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, port, host: `127.0.0.1:${port}`, requests };
}

/** The files below a folder that hold `text`. */
export function filesHolding(folder, text) {
  const all = fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return all.filter((file) => fs.lstatSync(file).isFile() && fs.readFileSync(file).includes(text));
}
