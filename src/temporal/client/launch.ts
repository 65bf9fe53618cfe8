// Commits an admitted start or resume to a cluster. The first events are made here, so a refusal needs no worker and
// a run that is waiting for one can already be seen.

import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { baseOf } from '../../app/archon.ts';
import type { Admitted, AdmittedStart, Committed, Pending } from '../../app/backend.ts';
import { apply } from '../../engine/apply.ts';
import type { Event } from '../../engine/events.ts';
import { relationsOf, ScopeEngine } from '../../engine/scope-engine.ts';
import { emptyRun, type RunState } from '../../engine/state.ts';
import { Refusal } from '../../errors/refusal.ts';
import { writeJson } from '../../expression/json.ts';
import { RunContext } from '../../runtime/context.ts';
import { clusterWorkspaceSettings } from '../../runtime/workspace-settings.ts';
import type { Store, StoredRun } from '../../store/store.ts';
import type { Program } from '../../workflow/model.ts';
import { digestOf } from '../../workspace/files.ts';
import type { Place } from '../../workspace/types.ts';
import type { Cluster } from '../ports.ts';
import { type Batch, memoryOf, type Prepared, workflowIdOf } from '../protocol.ts';
import { type ClusterSettings, noWorker } from '../settings.ts';
import type { Manifest, SharedFolder } from '../shared/folder.ts';
import type { Mirror } from '../shared/mirror.ts';
import { describeRepository, stateKeyOf } from './repository.ts';
import { ResourceCollector } from './resources.ts';

/** Each Temporal workflow of a run holds the whole program in its worker's memory. */
const LARGEST_PROGRAM = 16 * 2 ** 20;

/** How long the loser of a race for an idempotency key waits for the winner's run to be written. */
const WINNER_MS = 10_000;

/** What a launch needs of the back end. */
export interface Launching {
  store: Store;
  mirror: Mirror;
  settings: ClusterSettings;
  cluster(): Promise<Cluster>;
}

export function checkSize(program: Program): void {
  const size = Buffer.byteLength(JSON.stringify(program));
  if (size <= LARGEST_PROGRAM) return;
  const sizes = `compiles to ${Math.ceil(size / 2 ** 20)} MiB, and the limit is ${LARGEST_PROGRAM / 2 ** 20} MiB`;
  const advice = 'Move long text into command or script files.';
  throw new Refusal(
    'usage',
    `"${program.root.name}" is too large for Temporal: it ${sizes}. Nothing was run. ${advice}`,
  );
}

interface Launched {
  id: string;
  manifest: Manifest;
  state: RunState;
  inherited?: Event[];
}

/** One key gives one id, and Temporal starts a workflow with that id only once. */
export function idOfKey(shared: SharedFolder, key: string): string {
  return digestOf(`${shared.identity()} ${key}`).slice(0, 16);
}

/** Makes the first events and the arguments of the run's next workflow. With no `opening`, it goes on from `state` as it is. */
export function prepareLaunch(
  shared: SharedFolder,
  place: Place,
  { id, manifest, state, inherited = [], lostAfterMs }: Launched & { lostAfterMs: number },
  { program, config, opening }: Pick<Admitted, 'program' | 'config'> & Partial<Admitted>,
): Prepared & { outbox: Batch } {
  const context = new RunContext({ id, folder: shared.run(id), setup: manifest.setup }, place, program, config);
  context.stateDir = shared.stateDir(manifest);
  const settings = {
    ...context.settings,
    // Only a worker knows its own limits.
    hasQueues: true,
    workspace: clusterWorkspaceSettings(program, manifest.repository !== undefined, config),
  };
  const input = opening && shared.writing(() => opening(context.values));
  const events = input ? new ScopeEngine(program, state, settings, relationsOf('')).admit(input, Date.now()) : [];
  shared.writing(() => context.runSecrets.note([manifest.definition, events]));

  const launched = shared.writing(() => shared.saveManifest(id, manifest));
  const workflowId = workflowIdOf(id, manifest.setup.revision);
  const outbox: Batch = {
    writer: workflowId,
    from: 0,
    entries: [{ type: 'launched', manifest: launched.manifest }, ...inherited, ...events],
  };
  const own: RunState = { ...state, scopes: new Map([...state.scopes].filter(([scope]) => scope === '')) };
  const brief = {
    launch: launched,
    settings,
    lostAfterMs,
    lineage: [''],
    memory: memoryOf(own, relationsOf(''), outbox),
  };
  return { workflowId, args: [brief, writeJson(program)], outbox };
}

/** Starts the run's next workflow, unless another process has. */
export async function launch(
  backend: Launching,
  place: Place,
  { after, ...launched }: Launched & { after: number },
  admitted: Parameters<typeof prepareLaunch>[3],
): Promise<Committed | undefined> {
  const { id, manifest } = launched;
  const { shared } = backend.mirror;
  const cluster = await backend.cluster();
  const isPolled = await cluster.isPolled(manifest.taskQueue);
  const { lostAfterMs } = backend.settings;
  const { workflowId, args, outbox } = prepareLaunch(shared, place, { ...launched, lostAfterMs }, admitted);
  if (!(await cluster.start(workflowId, manifest.taskQueue, args))) return undefined;
  // The workflow writes the same batch, so the run is not lost if this process ends here.
  shared.writing(() => shared.write(id, outbox));
  backend.mirror.discover();
  const [run] = backend.store.withPrefix(id);
  return run && { run, after, notices: isPolled ? [] : [`The run is waiting. ${noWorker(backend.settings)}`] };
}

async function start(
  backend: Launching,
  place: Place,
  collector: ResourceCollector,
  admitted: AdmittedStart,
): Promise<Committed | undefined> {
  const { mirror, store, settings } = backend;
  const { program, definition, setup } = admitted;
  checkSize(program);
  const id = setup.key ? idOfKey(mirror.shared, setup.key.value) : randomBytes(8).toString('hex');
  const { repository, notices } = setup.forkedFrom
    ? { repository: mirror.manifest(setup.forkedFrom.run).repository, notices: [] }
    : describeRepository(place, id, program.root.worktree.enabled ? await baseOf(place, admitted) : undefined);
  await backend.cluster();
  const manifest: Manifest = {
    workflow: program.root.name,
    project: place.project,
    setup,
    definition,
    repository,
    resources: mirror.shared.writing(() => collector.copyTo(store.folder(id), repository)),
    stateKey: stateKeyOf(place, repository),
    taskQueue: settings.taskQueue,
  };
  const inherited = (await admitted.inheritance?.journal(id, store.folder(id))) ?? [];
  const state = emptyRun();
  for (const event of inherited) apply(state, event);
  const committed = await launch(backend, place, { id, manifest, state, after: inherited.length, inherited }, admitted);
  if (committed) return { ...committed, notices: [...notices, ...committed.notices] };
  for (const deadline = Date.now() + WINNER_MS; store.withPrefix(id).length === 0 && Date.now() < deadline; ) {
    await sleep(50);
    mirror.discover();
  }
  return undefined;
}

export function beginStart(backend: Launching, place: Place): Pending<AdmittedStart> {
  const collector = new ResourceCollector(place);
  return { files: collector.context, commit: (admitted) => start(backend, place, collector, admitted) };
}

export function beginResume(backend: Launching, place: Place, run: StoredRun): Pending<Admitted> {
  const { mirror, store, settings } = backend;
  const earlier = mirror.manifest(run.id);
  const folder = store.folder(run.id);
  const collector = new ResourceCollector(place, { folder, resources: earlier.resources });
  async function commit(admitted: Admitted): Promise<Committed | undefined> {
    checkSize(admitted.program);
    const { state, seq } = store.journal(run).replay();
    if (store.reread(run).setup.revision !== run.setup.revision) return undefined;
    const manifest: Manifest = {
      ...earlier,
      setup: admitted.setup,
      definition: admitted.definition,
      resources: mirror.shared.writing(() => collector.copyTo(folder, earlier.repository)),
      taskQueue: settings.taskQueue,
    };
    return launch(backend, place, { id: run.id, manifest, state, after: seq }, admitted);
  }
  return { files: collector.context, commit };
}
