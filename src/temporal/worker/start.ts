import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Identity, isAlive, ownIdentity } from '../../process/identity.ts';
import { readConfig } from '../../workspace/config.ts';
import { statOf, writeWhole } from '../../workspace/files.ts';
import { prepareHome } from '../../workspace/home.ts';
import { entriesOf } from '../../workspace/layers.ts';
import { findPlace } from '../../workspace/place.ts';
import { connect, poll } from '../ports.ts';
import { type ClusterSettings, clusterSettings } from '../settings.ts';
import { SharedFolder } from '../shared/folder.ts';
import { activitiesOf } from './activities.ts';
import { Checkouts } from './checkouts.ts';
import { Contexts } from './contexts.ts';
import { Notifier } from './notifier.ts';
import { Performer } from './performer.ts';

const SWEEP_MS = 60_000;
/** After its last node, a worker stays this long to turn that run's next one away, so that it moves at once. */
const LINGER_MS = 1500;

export interface RunningWorker {
  id: string;
  settings: ClusterSettings;
  /** Resolves once it has drained. */
  done: Promise<void>;
  /** Takes no new node, and stops once those that it has have finished. */
  drain(): Promise<void>;
  quit(): void;
}

/** Deletes the checkouts of this machine's workers that were killed. */
async function clearRemains(folder: string): Promise<void> {
  for (const { name } of entriesOf(folder)) {
    const file = join(folder, name, 'owner.json');
    const owner: Identity | undefined = statOf(file) && JSON.parse(readFileSync(file, 'utf8'));
    if (owner && !isAlive(owner)) await rm(join(folder, name), { recursive: true, force: true });
  }
}

export async function startWorker(flags: Record<string, unknown>, concurrency: number): Promise<RunningWorker> {
  const given = findPlace(process.cwd(), { ...process.env });
  prepareHome(given);
  const settings = clusterSettings(flags, given);
  // The client's errors name their cause, and it gives up soon on a server that is not there.
  await (await connect(settings)).close();

  const id = `${hostname()}-${process.pid}-${randomBytes(2).toString('hex')}`;
  const folder = join(given.home, 'workers', id);
  await clearRemains(join(given.home, 'workers'));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeWhole(join(folder, 'owner.json'), JSON.stringify(ownIdentity()));
  // A node is given no way to the cluster, where it could answer gates.
  const inherited = Object.entries(given.env).filter(([name]) => !name.startsWith('TRAMLINE_TEMPORAL_'));
  const env = Object.fromEntries(inherited);
  const place = { ...given, project: folder, cwd: folder, env };
  await readConfig(place);

  const shared = new SharedFolder(settings.shared);
  const checkouts = new Checkouts(shared, id, folder, place);
  const at = { worker: id, shared, checkouts, contexts: new Contexts(shared, place) };
  const performer = new Performer(at, concurrency);
  const notifier = new Notifier(place, settings);
  const pollers = await poll(settings, {
    worker: id,
    concurrency,
    cache: join(place.home, 'cache'),
    activities: activitiesOf(at, place, notifier),
    perform: (...given) => performer.perform(...given),
  });
  void notifier.keepRetrying();
  setInterval(() => checkouts.sweep().catch(() => {}), SWEEP_MS).unref();
  return {
    id,
    settings,
    done: pollers.done.then(() => notifier.idle()).then(() => rm(folder, { recursive: true, force: true })),
    async drain(): Promise<void> {
      performer.draining = true;
      pollers.leavePool();
      const wasBusy = performer.busy > 0;
      while (performer.busy > 0) await sleep(50);
      if (wasBusy) await sleep(LINGER_MS);
      pollers.stop();
    },
    quit: () => performer.quit(),
  };
}
