// A paused run of an earlier protocol has workflows that today's workers cannot replay. All of its state is in the
// journal, so they are ended, and a new workflow goes on from there. Its gates stay open, with the same tickets.
import { setTimeout as sleep } from 'node:timers/promises';
import { compileStored } from '../../app/stored-program.ts';
import { Refusal } from '../../errors/refusal.ts';
import type { StoredRun } from '../../store/store.ts';
import { readHomeConfig } from '../../workspace/config.ts';
import type { Place } from '../../workspace/types.ts';
import { type Launching, launch } from './launch.ts';

const PATIENCE_MS = 10_000;

/** `terminate` ends the old workflows. Whichever process starts the new one, it gives the run once that has happened. */
export async function takeOver(
  backend: Launching,
  here: Place,
  run: StoredRun,
  taskQueue: string,
  terminate: () => Promise<void>,
): Promise<StoredRun> {
  const { mirror, store } = backend;
  const place = { ...here, project: run.project, cwd: run.project };
  const program = await compileStored(place, store.definition(run));
  const config = await readHomeConfig(place);
  await terminate();
  mirror.catchUp(run.id);
  const current = store.reread(run);
  // An old worker has moved it on meanwhile, or another process has taken it over.
  if (current.status !== 'paused' || current.setup.revision !== run.setup.revision) return current;
  const setup = { ...current.setup, revision: run.setup.revision + 1 };
  const manifest = { ...mirror.manifest(run.id), setup, taskQueue };
  const { state, seq } = store.journal(run).replay();
  await launch(backend, place, { id: run.id, manifest, state, after: seq }, { program, config });
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    mirror.catchUp(run.id);
    if (store.reread(run).setup.revision !== run.setup.revision) return store.reread(run);
  }
  throw new Refusal('failed', `Another process is moving the run ${run.id} to this release's workers. Try again.`);
}
