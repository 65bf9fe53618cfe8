import { randomBytes } from 'node:crypto';
import type { Opening } from '../engine/tree.ts';
import { type Values, writeTyped } from '../engine/value.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Json } from '../expression/types.ts';
import type { Drive } from '../record/record.ts';
import type { Setup } from '../store/store.ts';
import { bindInputs } from '../workflow/inputs.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { AgentLimits, Program, Workflow } from '../workflow/model.ts';
import type { Definition, Diagnostic, LoadContext } from '../workflow/source.ts';
import { findSource } from '../workspace/catalog.ts';
import { readConfig } from '../workspace/config.ts';
import { limitsAgents } from '../workspace/floor.ts';
import { loadContext } from '../workspace/load-context.ts';
import type { Config, Floor, Place, Worktree } from '../workspace/types.ts';
import { baseBranch, createWorktree, removeWorktree, repositoryRoot } from '../workspace/worktree.ts';
import { checkLock, preflight, programOf, workflowsOf } from './admit.ts';
import type { RunHandle, StartOptions } from './api.ts';
import { type Core, findRun, handleOf } from './core.ts';
import { refuseDeep } from './nesting.ts';

function limitsOf(workflow: Workflow): AgentLimits[] {
  if (workflow.shape === 'flow') return workflow.steps.flatMap((step) => ('limits' in step ? step.limits : []));
  return workflow.nodes.flatMap((node) => {
    const holder = node.kind === 'approval' ? node.onReject : node;
    return holder && 'agent' in holder ? holder.agent.limits : [];
  });
}

/** A host agent's tools are outside the engine's control, so it cannot drive where the operator limits them. */
function chooseDrive(wanted: StartOptions['drive'], program: Program, floor: Floor): Drive {
  const hasFloor = limitsAgents(floor);
  if (wanted === 'agent' && hasFloor) {
    throw new Refusal(
      'forbidden',
      'The operator has set a floor, which cannot be enforced on a host agent. Start it with drive: "engine".',
    );
  }
  if (wanted !== 'auto') return wanted ?? 'engine';
  const limitsTools = workflowsOf(program)
    .flatMap(limitsOf)
    .some((limits) => limits.allowedTools || limits.deniedTools?.length);
  return hasFloor || limitsTools ? 'engine' : 'agent';
}

/** A workflow that has been loaded and checked, and could start now. */
export interface Startable {
  program: Program;
  definition: Definition;
  config: Config;
  setup: Setup;
  inputs: [string, Json][];
  warnings: Diagnostic[];
}

/** `elsewhere` is the loader's view for a run whose nodes go to other machines. */
export async function prepareStart(
  place: Place,
  target: string,
  options: StartOptions,
  elsewhere?: LoadContext,
): Promise<Startable> {
  const { dialect, publishedOnly, provider, model, answers } = options;
  const source = await findSource(place, target, { dialect, publishedOnly });
  const config = await readConfig(place);
  const loaded = await loadWorkflow(source, elsewhere ?? loadContext(place));
  const program = programOf(loaded);
  const { root } = program;
  refuseDeep(options.inputs ?? {}, 'An input');
  const { inputs, problems } = bindInputs(root.inputs, options.inputs ?? {});
  if (problems.length > 0)
    throw new Refusal(
      'usage',
      `"${root.name}" cannot start. ${problems.join(' ')} On the command line, give an input with --input NAME=VALUE.`,
    );

  const { floor } = config;
  const drive = chooseDrive(options.drive, program, floor);
  const setup: Setup = {
    file: source.file,
    cwd: place.project,
    drive,
    flags: { provider, model },
    answers,
    floor,
    snapshot: root.snapshot,
    revision: 0,
  };
  const warnings = await preflight(place, loaded, config, setup, elsewhere !== undefined);
  const needsProject = workflowsOf(program).find((workflow) => workflow.requiresProject);
  if (needsProject && !repositoryRoot(place.project, place.env)) {
    throw new Refusal(
      'usage',
      `"${needsProject.name}" has requiresProject, and ${place.project} is not in a git repository. Run it in one.`,
    );
  }
  const { definition } = loaded;
  if ([definition.root, ...Object.values(definition.named)].some((file) => file.dialect === 'archon')) {
    setup.baseBranch = baseBranch(place.project, place.env);
  }
  return { program, definition, config, setup, inputs, warnings };
}

/** Sets where the run works: in a new worktree, or in place and under the strongest lock that any of its workflows asks for. */
async function chooseCheckout(
  place: Place,
  id: string,
  { program, setup }: Startable,
  wanted?: boolean,
): Promise<Worktree | undefined> {
  const { name, worktree } = program.root;
  const repository = repositoryRoot(place.project, place.env);
  if (wanted ?? (worktree.enabled === 'if-repository' ? repository !== undefined : worktree.enabled)) {
    setup.worktree = await createWorktree(place, {
      id,
      workflow: name,
      branch: worktree.branch,
    });
    setup.cwd = setup.worktree.cwd ?? setup.worktree.path;
    return setup.worktree;
  }
  const locks = workflowsOf(program).map((workflow) => workflow.locking);
  setup.checkout = repository ?? place.project;
  setup.locking = locks.includes('exclusive') ? 'exclusive' : locks.find(Boolean);
  return undefined;
}

export function newRunId(): string {
  return randomBytes(8).toString('hex');
}

export function startInput({ inputs }: Startable, options: StartOptions, values: Values): Opening {
  const stored = Object.fromEntries(inputs.map(([name, value]) => [name, writeTyped(values, value)]));
  return { type: 'start', inputs: stored, arguments: values.write(options.arguments ?? '') };
}

export async function start(core: Core, target: string, options: StartOptions = {}): Promise<RunHandle> {
  const { place, store, runtime } = core;
  const startable = await prepareStart(place, target, options);
  const { program, definition, config, setup, warnings } = startable;
  const run = { id: newRunId(), workflow: program.root.name, project: place.project, setup };
  const worktree = await chooseCheckout(place, run.id, startable, options.worktree);
  try {
    const live = await runtime.build(run, program, config);
    runtime.takeOn(live, [startInput(startable, options, live.context.values)], () => {
      checkLock(core, setup);
      return store.create(run, definition);
    });
  } catch (error) {
    if (worktree) await removeWorktree(worktree, place.env, { force: true });
    throw error;
  }
  return handleOf(core, findRun(core, run.id), 0, { warnings, notices: config.warnings });
}
