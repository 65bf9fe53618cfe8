import { Refusal } from '../errors/refusal.ts';
import { secretsIn } from '../runtime/secrets.ts';
import { NO_TRIALS, type Store, type StoredRun } from '../store/store.ts';
import { statOf } from '../workspace/files.ts';
import type { Place } from '../workspace/types.ts';
import type { RunHandle } from './api.ts';
import type { Backend } from './backend.ts';

export { isOpen } from '../store/store.ts';

/** What the functions behind `Runs` share. */
export interface Core {
  place: Place;
  backend: Backend;
  /** The back end's. */
  store: Store;
  secrets: string[];
}

/** A run goes on in its own project, wherever the command that moves it is typed. */
export function placeOf({ place }: Core, run: StoredRun): Place {
  return { ...place, project: run.project, cwd: run.project, copy: run.setup.copy };
}

export function coreOver(backend: Backend, place: Place): Core {
  return { place, backend, store: backend.store, secrets: secretsIn(place.env) };
}

export function findRun({ store, place }: Core, prefix: string): StoredRun {
  const start = prefix.trim().toLowerCase();
  const [first, second] =
    start === 'last'
      ? store.list({ project: place.project, labels: NO_TRIALS, limit: 1 })
      : start === ''
        ? []
        : store.withPrefix(start);
  if (!first && start === 'last') throw new Refusal('not-found', `The project ${place.project} has no run yet.`);
  if (!first) throw new Refusal('not-found', `There is no run "${prefix}". List the runs with: tramline status`);
  if (second)
    throw new Refusal(
      'usage',
      `"${prefix}" starts more than one run's id, such as ${first.id} and ${second.id}. Give more of it.`,
    );
  return first;
}

/** The run, after recovery if its process has died. */
export function lookAt(core: Core, prefix: string): Promise<StoredRun> {
  return core.backend.refresh(findRun(core, prefix));
}

/** As `lookAt`, for a run that is about to go on: it follows a project that has been moved to this folder. */
export async function lookAtToGoOn(core: Core, prefix: string): Promise<StoredRun> {
  const run = await lookAt(core, prefix);
  if (!core.backend.isLocal || run.owner || statOf(run.project)) return run;
  return (await import('./moved.ts')).followProject(core.place, core.store, run);
}

export function handleOf(
  { backend }: Core,
  run: StoredRun,
  after: number,
  said: Partial<Pick<RunHandle, 'warnings' | 'notices'>> = {},
): RunHandle {
  return {
    id: run.id,
    after,
    warnings: [],
    notices: [],
    ...said,
    settled: ({ wait = true } = {}) => backend.settled(run, wait),
  };
}
