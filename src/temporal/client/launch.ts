// Starting and resuming on a cluster. The checks and the first events are made here, so a refusal needs no
// worker and a run that is waiting for one can already be seen.
import { preflight, programOf } from '../../app/admit.ts';
import type { ResumeOptions, RunHandle, StartOptions } from '../../app/api.ts';
import { findRun, handleOf, lookAt, placeOf } from '../../app/core.ts';
import { checkResumable, reload, resumeInput } from '../../app/resume.ts';
import { Branch, kinOf } from '../../engine/branch.ts';
import { ResumeRefused } from '../../engine/failure.ts';
import { emptyRun, type RunState } from '../../engine/state.ts';
import type { Opening } from '../../engine/tree.ts';
import { Refusal } from '../../errors/refusal.ts';
import { RunContext } from '../../runtime/context.ts';
import { FileValues } from '../../store/values.ts';
import type { Program } from '../../workflow/model.ts';
import { readConfig } from '../../workspace/config.ts';
import { mergeFloors } from '../../workspace/floor.ts';
import type { Config } from '../../workspace/types.ts';
import { type Batch, memoryOf, workflowIdOf } from '../protocol.ts';
import { noWorker } from '../settings.ts';
import type { Manifest } from '../shared/folder.ts';
import { describeRepository, stateKeyOf } from './repository.ts';
import { ResourceCollector } from './resources.ts';
import type { ClusterCore } from './runtime.ts';

/** Each Temporal workflow of a run holds the whole program in its worker's memory. */
const LARGEST_PROGRAM = 16 * 2 ** 20;

interface Ready {
  id: string;
  manifest: Manifest;
  program: Program;
  config: Config;
  state: RunState;
  input: Opening;
}

function checkSize(program: Program): void {
  const size = Buffer.byteLength(JSON.stringify(program));
  if (size <= LARGEST_PROGRAM) return;
  const sizes = `compiles to ${Math.ceil(size / 2 ** 20)} MiB, and the limit is ${LARGEST_PROGRAM / 2 ** 20} MiB`;
  const advice = 'Move long text into command or script files.';
  throw new Refusal(
    'usage',
    `"${program.root.name}" is too large for Temporal: it ${sizes}. Nothing was run. ${advice}`,
  );
}

/** Gives the notices. */
async function launch(core: ClusterCore, { id, manifest, program, config, state, input }: Ready): Promise<string[]> {
  const { store, runtime, place } = core;
  const { shared } = store;
  const context = new RunContext({ id, folder: shared.run(id), setup: manifest.setup }, place, program, config);
  context.stateDir = shared.stateDir(manifest);
  const { settings } = context;
  const events = new Branch(program, state, settings, kinOf('')).admit(input, Date.now());
  const cluster = await runtime.cluster();
  const isPolled = await cluster.isPolled();

  const launched = store.shared.writing(() => shared.saveManifest(id, manifest));
  const workflowId = workflowIdOf(id, manifest.setup.revision);
  const outbox: Batch = {
    writer: workflowId,
    from: 0,
    entries: [{ type: 'launched', manifest: launched.manifest }, ...events],
  };
  const own: RunState = { ...state, scopes: new Map([...state.scopes].filter(([scope]) => scope === '')) };
  const brief = { launch: launched, settings, lineage: [''], memory: memoryOf(own, kinOf(''), outbox) };
  if (!(await cluster.start(workflowId, [brief, program])))
    throw new Refusal('conflict', `Another process has just resumed the run ${id}.`);
  // The workflow writes the same batch, so the run is not lost if this process ends here.
  store.shared.writing(() => shared.write(id, outbox));
  store.discover();
  const notices = events.flatMap((event) => (event.type === 'run.notice' ? event.message : []));
  return [...config.warnings, ...notices, ...(isPolled ? [] : [`The run is waiting. ${noWorker(runtime.settings)}`])];
}

export async function start(core: ClusterCore, target: string, options: StartOptions = {}): Promise<RunHandle> {
  const { place, store, runtime } = core;
  if (options.drive === 'agent')
    throw new Refusal('usage', 'A host agent cannot drive a run on Temporal. Start it with drive: "engine".');
  const { newRunId, prepareStart, startInput } = await import('../../app/start.ts');
  const collector = new ResourceCollector(place);
  const startable = await prepareStart(place, target, { ...options, drive: 'engine' }, collector.context);
  const { program, definition, config, setup, warnings } = startable;
  checkSize(program);
  const id = newRunId();
  const { repository, notices } = describeRepository(place, id);
  await runtime.cluster();
  const folder = store.folder(id);
  const manifest: Manifest = {
    workflow: program.root.name,
    project: place.project,
    setup,
    definition,
    repository,
    resources: store.shared.writing(() => collector.copyTo(folder, repository)),
    stateKey: stateKeyOf(place, repository),
    taskQueue: runtime.settings.taskQueue,
  };
  const input = store.shared.writing(() => startInput(startable, options, new FileValues(folder)));
  const said = await launch(core, { id, manifest, program, config, state: emptyRun(), input });
  return handleOf(core, findRun(core, id), 0, { warnings, notices: [...notices, ...said] });
}

export async function resume(core: ClusterCore, prefix: string, options: ResumeOptions = {}): Promise<RunHandle> {
  const { store, runtime } = core;
  const run = await lookAt(core, prefix);
  checkResumable(run, options);
  const { state, seq } = runtime.replay(run);
  const earlier = store.manifest(run.id);
  const place = placeOf(core, run);
  const folder = store.folder(run.id);
  const config = await readConfig(place);
  const collector = new ResourceCollector(place, { folder, resources: earlier.resources });
  const loaded = await reload(place, earlier.definition, collector.context);
  const program = programOf(loaded);
  checkSize(program);
  const floor = mergeFloors(run.setup.floor, config.floor);
  const setup = { ...run.setup, floor, snapshot: program.root.snapshot, revision: run.setup.revision + 1 };
  const warnings = await preflight(place, loaded, config, setup, true);
  const manifest: Manifest = {
    ...earlier,
    setup,
    definition: loaded.definition,
    resources: store.shared.writing(() => collector.copyTo(folder, earlier.repository)),
    taskQueue: runtime.settings.taskQueue,
  };
  try {
    const notices = await launch(core, { id: run.id, manifest, program, config, state, input: resumeInput(options) });
    return handleOf(core, run, seq, { warnings, notices });
  } catch (error) {
    throw error instanceof ResumeRefused ? new Refusal('conflict', error.message) : error;
  }
}
