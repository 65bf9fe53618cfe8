import type { Opening } from '../engine/tree.ts';
import { type Values, writeTyped } from '../engine/value.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Drive, Json } from '../record/record.ts';
import { keepEnvironment } from '../runtime/kept-environment.ts';
import type { Setup } from '../store/store.ts';
import { needsEngine } from '../workflow/confinement.ts';
import { bindInputs } from '../workflow/inputs.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { Program } from '../workflow/model.ts';
import type { Diagnostic, LoadContext, Loaded } from '../workflow/source.ts';
import { agentLimitsIn, usesArchon, workflowsOf } from '../workflow/units.ts';
import { findSource } from '../workspace/catalog.ts';
import { readConfig } from '../workspace/config.ts';
import { limitsAgents, mergeFloors } from '../workspace/floor.ts';
import { loadContext } from '../workspace/load-context.ts';
import { baseBranch, repositoryRoot } from '../workspace/repository.ts';
import type { Floor } from '../workspace/types.ts';
import { preflight, programOf, resumesItself } from './admit.ts';
import type { RunHandle, Runs, StartOptions } from './api.ts';
import type { AdmittedStart } from './backend.ts';
import { type Core, handleOf } from './core.ts';
import { refuseDeep } from './nesting.ts';
import { checkSeen } from './seen.ts';
import { checkKeyAndLabels, earlierStart } from './start-key.ts';

type Target = Parameters<Runs['start']>[0];

/** Of a start that a trigger or an evaluation asks for. Without `load`, the target is read from the catalog. */
export interface Triggered extends Pick<Setup, 'trigger' | 'trial'> {
  load?(files: LoadContext): Promise<Loaded>;
}

const nameOf = (target: Target): string => (typeof target === 'string' ? target : target?.name);

/** A host agent's tools are outside the engine's control, so it cannot drive where the operator limits them. */
function chooseDrive(wanted: StartOptions['drive'], program: Program, floor: Floor, isLocal: boolean): Drive {
  if (!isLocal && wanted === 'agent')
    throw new Refusal('usage', 'A host agent cannot drive a run on Temporal. Start it with drive: "engine".');
  if (!isLocal) return 'engine';
  const hasFloor = limitsAgents(floor);
  if (wanted === 'agent' && hasFloor) {
    throw new Refusal(
      'forbidden',
      'The operator has set a floor, which cannot be enforced on a host agent. Start it with drive: "engine".',
    );
  }
  if (wanted !== 'auto') return wanted ?? 'engine';
  const limitsTools = agentLimitsIn(program).some(
    (limits) =>
      limits.allowedTools ||
      limits.deniedTools?.length ||
      limits.requiredTools?.length ||
      limits.failsOnToolError ||
      limits.providerRequired,
  );
  return hasFloor || limitsTools || needsEngine(program) ? 'engine' : 'agent';
}

async function load({ place }: Core, target: Target, options: StartOptions, files: LoadContext): Promise<Loaded> {
  const { dialect, publishedOnly } = options;
  const source =
    typeof target === 'string'
      ? await findSource(place, target, { dialect, publishedOnly })
      : (await import('./given-definition.ts')).sourceOfDefinition(place, target, options);
  return loadWorkflow(source, files);
}

export function openingOf(inputs: [string, Json][], text: string): (values: Values) => Opening {
  return (values) => ({
    type: 'start',
    inputs: Object.fromEntries(inputs.map(([name, value]) => [name, writeTyped(values, value)])),
    arguments: values.write(text),
  });
}

/** Refuses a workflow unless it could start now. A fork also has the floor and the kept variables of its first run. */
export async function admit(
  core: Core,
  loaded: Loaded,
  options: StartOptions & Pick<Setup, 'trigger' | 'trial'>,
  earlier?: Pick<Setup, 'floor' | 'kept'>,
): Promise<AdmittedStart & { warnings: Diagnostic[] }> {
  const { place, backend } = core;
  const { provider, model, answers, labels, worktree, trigger, trial } = options;
  const config = await readConfig(place);
  const program = programOf(loaded);
  checkSeen(program, options);
  const { root } = program;
  refuseDeep(options.inputs ?? {}, 'An input');
  const { inputs, problems } = bindInputs(root.inputs, options.inputs ?? {});
  if (problems.length > 0)
    throw new Refusal(
      'usage',
      `"${root.name}" cannot start. ${problems.join(' ')} On the command line, give an input with --input NAME=VALUE.`,
    );

  const floor = earlier ? mergeFloors(earlier.floor, config.floor) : config.floor;
  const drive = chooseDrive(options.drive, program, floor, backend.isLocal);
  const setup: Setup = {
    file: loaded.definition.root.file,
    cwd: place.project,
    drive,
    flags: { provider, model },
    answers,
    floor,
    kept: keepEnvironment({ program, config, find: loadContext(place).findResource }, place.env, earlier?.kept),
    snapshot: root.snapshot,
    revision: 0,
    trigger,
    trial,
    copy: backend.isLocal ? place.copy : undefined,
    autoResume: resumesItself(core, loaded, { trigger, trial }),
    labels,
  };
  const warnings = await preflight(place, loaded, config, setup, !backend.isLocal);
  const needsProject = workflowsOf(program).find((workflow) => workflow.requiresProject);
  if (needsProject && !repositoryRoot(place.project, place.env)) {
    throw new Refusal(
      'usage',
      `"${needsProject.name}" has requiresProject, and ${place.project} is not in a git repository. Run it in one.`,
    );
  }
  const { definition } = loaded;
  if (usesArchon(program)) setup.baseBranch = config.archon?.baseBranch ?? baseBranch(place.project, place.env);
  const opening = openingOf(inputs, options.arguments ?? '');
  return { program, definition, config, setup, opening, worktree, warnings };
}

/** The one way in which a run starts, on every back end. */
export async function start(
  core: Core,
  target: Target,
  options: StartOptions = {},
  by?: Triggered,
): Promise<RunHandle> {
  checkKeyAndLabels(options);
  const earlier = earlierStart(core, nameOf(target), options.idempotencyKey);
  if (earlier) return earlier;
  const pending = await core.backend.beginStart(core.place);
  const loaded = await (by?.load?.(pending.files) ?? load(core, target, options, pending.files));
  const { warnings, ...admitted } = await admit(core, loaded, { ...options, trigger: by?.trigger, trial: by?.trial });
  const key =
    options.idempotencyKey === undefined ? undefined : { value: options.idempotencyKey, target: nameOf(target) };
  const committed = await pending.commit({ ...admitted, setup: { ...admitted.setup, key } });
  if (committed) {
    const notices = [...admitted.config.warnings, ...committed.notices];
    return handleOf(core, committed.run, 0, { warnings, notices });
  }
  const winner = earlierStart(core, nameOf(target), options.idempotencyKey);
  if (winner) return winner;
  throw new Refusal('conflict', 'Another process is starting a run with this idempotency key. Try again.');
}
