import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { inject, vi } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { LINKED } from './one-worker.mjs';
import { SDK, temporal } from './server.mjs';

/** For a test that waits for a lost worker to be given up on. */
export const QUICK_LOSS = { TRAMLINE_TEMPORAL_LOST_AFTER: '4s' };

export const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 150 });

/** A sandbox whose commands act on the server, with a queue and a shared directory of its own. */
export function cluster(extraEnv = {}) {
  const address = inject('address');
  const box = sandbox({ NODE_PATH: SDK, TRAMLINE_TEMPORAL_ADDRESS: address, TRAMLINE_TEMPORAL_QUEUE: randomUUID() });
  const shared = join(box.root, 'shared dir');
  const trail = join(box.root, 'trail');
  for (const folder of [shared, LINKED]) mkdirSync(folder, { recursive: true });
  Object.assign(
    box.env,
    { TRAMLINE_TEMPORAL_SHARED: shared, TRAIL: trail, TRAMLINE_TEMPORAL_HEARTBEAT: '300ms' },
    extraEnv,
  );
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@localhost', ...args], { cwd: box.dir, env: box.env });

  /** Starts something with other variables. Those that are undefined are unset. */
  function withEnv(changes, start) {
    const before = Object.fromEntries(Object.keys(changes).map((name) => [name, box.env[name]]));
    Object.assign(box.env, changes);
    try {
      return start();
    } finally {
      Object.assign(box.env, before);
    }
  }

  return Object.assign(box, {
    address,
    shared,
    withEnv,
    locally: (start) => withEnv({ TRAMLINE_TEMPORAL_ADDRESS: undefined }, start),
    temporal: (...args) => temporal(address, ...args),
    /** The lines that nodes have added to the file $TRAIL, which is outside every checkout. */
    trail: () => (existsSync(trail) ? readFileSync(trail, 'utf8').trim().split('\n') : []),
    /** Commits the project and pushes it to a remote of its own. */
    publish() {
      git('init', '-q', '-b', 'main');
      git('init', '-q', '--bare', join(box.root, 'origin.git'));
      git('remote', 'add', 'origin', join(box.root, 'origin.git'));
      git('add', '--all');
      git('commit', '-q', '--allow-empty', '-m', 'first');
      git('push', '-q', 'origin', 'main');
    },
    /** A worker with a home of its own. Its nodes see its name as $WORKER. */
    async worker(name, { args = [], env = {}, config } = {}) {
      const home = join(box.root, `home-${name}`);
      box.write(join(home, 'config.json'), config ?? {});
      symlinkSync(LINKED, join(home, 'cache'));
      const child = withEnv({ TRAMLINE_HOME: home, WORKER: name, ...env }, () => box.spawn('worker', ...args));
      const isUp = () => child.seen.stdout.includes('serves the queue');
      await eventually(() => {
        if (!isUp() && child.exitCode === null) throw new Error(`The worker is not up: ${child.seen.stderr}`);
      });
      if (!isUp()) throw new Error(`The worker ended: ${(await child.done).stderr}`);
      return child;
    },
    async events(id) {
      const { stdout } = await box.cli('logs', id, '--json');
      return stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    },
  });
}
