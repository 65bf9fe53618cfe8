// One worker of a built Tramline and a project for it, in a scratch folder that outlasts a single test.
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { linkSystemTools } from '../support/system-tools.mjs';
import { SDK } from './server.mjs';

/** Sharing the linked workflow code saves each worker some seconds. */
export const LINKED = resolve(import.meta.dirname, '../../.cache/temporal-workflows');

/** `workflows` maps names to the YAML that follows the name. */
export async function oneWorker(address, executable, workflows = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tramline-worker-')));
  const [project, home, shared] = ['project', 'home', 'shared'].map((name) => join(root, name));
  for (const folder of [join(project, '.tramline/workflows'), home, shared, LINKED])
    fs.mkdirSync(folder, { recursive: true });
  fs.symlinkSync(LINKED, join(home, 'cache'));
  for (const [name, body] of Object.entries(workflows))
    fs.writeFileSync(join(project, `.tramline/workflows/${name}.yaml`), `name: ${name}\n${body}\n`);
  const settings = {
    TRAMLINE_TEMPORAL_ADDRESS: address,
    TRAMLINE_TEMPORAL_QUEUE: randomUUID(),
    TRAMLINE_TEMPORAL_SHARED: shared,
    TRAMLINE_TEMPORAL_HEARTBEAT: '300ms',
  };
  const bin = join(root, 'bin');
  fs.mkdirSync(bin);
  fs.symlinkSync(process.execPath, join(bin, 'node'));
  linkSystemTools(bin);
  const options = { cwd: project, env: { PATH: bin, HOME: root, TRAMLINE_HOME: home, NODE_PATH: SDK, ...settings } };
  const worker = spawn(process.execPath, [executable, 'worker'], { ...options, stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(worker, 'close');
  await Promise.race([once(worker.stdout, 'data'), closed.then(() => Promise.reject(new Error('The worker ended.')))]);
  return {
    root,
    home,
    shared,
    settings,
    /** Runs a command with `--json`, and gives its document if the exit code is this one. */
    json: (code, ...args) =>
      new Promise((done, fail) =>
        execFile(process.execPath, [executable, ...args, '--json'], options, (error, stdout, stderr) =>
          (error?.code ?? 0) === code ? done(JSON.parse(stdout)) : fail(new Error(`${args}: ${stderr}${stdout}`)),
        ),
      ),
    async stop() {
      worker.kill('SIGKILL');
      await closed;
      fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
