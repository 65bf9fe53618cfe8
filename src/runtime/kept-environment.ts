// A run may be continued by a process with another environment: the browser's server, or a second shell. So the
// variables that its commands name are kept with it. Of a credential, only the name is kept.
import { filesOf } from '../engine/approval/units.ts';
import { Failure } from '../engine/failure.ts';
import type { RunState } from '../engine/state.ts';
import { unfinishedUnits } from '../engine/unfinished.ts';
import { confinementAsked } from '../workflow/confinement.ts';
import type { Program, Workflow } from '../workflow/model.ts';
import type { LoadContext } from '../workflow/source.ts';
import type { Unit } from '../workflow/units.ts';
import { workflowsOf } from '../workflow/units.ts';
import { worktreeDefaults } from '../workspace/config.ts';
import type { Config, Environment, KeptEnvironment } from '../workspace/types.ts';
import { findNamedFile } from './named-files.ts';
import { isCredential } from './secrets.ts';

type Find = LoadContext['findResource'];

/** Where a run's commands are written. */
interface Commands {
  program: Program;
  config: Config;
  find: Find;
}

/** Any word may be a variable, as in `process.env.TARGET` or `printenv TARGET`, except one that is being assigned. */
const NAME = /(?<=\$\{?)[A-Za-z_]\w*|\b[A-Za-z_]\w*\b(?!=[^=])/g;
/** The shell and Tramline set these anew for each process. */
const SET_ANEW = /^(_|PWD|OLDPWD|SHLVL|ARTIFACTS_DIR|STATE_DIR|(TRAMLINE|KEELSON)_.*)$/;

function commandsOf(unit: Unit, workflow: Workflow, find: Find): string[] {
  if ('command' in unit) return unit.command.filter((part) => typeof part === 'string');
  if ('wait' in unit && 'check' in unit.wait.on) {
    const { check } = unit.wait.on;
    return Array.isArray(check) ? check.filter((part) => typeof part === 'string') : [check.source];
  }
  if ('until' in unit) return [unit.until?.bash?.source ?? ''];
  if (!('body' in unit)) return [];
  return [unit.body.source, ...filesOf(unit).map((file) => findNamedFile(find, workflow, unit, file)?.text ?? '')];
}

/** The words in the commands that a run has yet to finish, less the variables that their nodes set themselves. */
function namedIn({ program, config, find }: Commands, run?: RunState): Set<string> {
  const units = unfinishedUnits(program, run);
  // Any run may be forked into a worktree. One that has begun sets up only those of its nodes.
  const setsUp = !run || [...units.keys()].some((unit) => unit.worktree);
  const furnishings = [...workflowsOf(program).map(({ worktree }) => worktree), worktreeDefaults(program.root, config)];
  const names = new Set(setsUp ? furnishings.flatMap((one) => one?.setup?.match(NAME) ?? []) : []);
  for (const [unit, workflow] of units) {
    const own = ('env' in unit && unit.env) || {};
    for (const text of commandsOf(unit, workflow, find))
      for (const name of text.match(NAME) ?? []) if (!Object.hasOwn(own, name)) names.add(name);
  }
  return names;
}

/** What to keep of `env` when a run starts, or on top of what was kept `before` when it is resumed. */
export function keepEnvironment(
  commands: Commands,
  env: Environment,
  before?: KeptEnvironment,
): KeptEnvironment | undefined {
  const named = namedIn(commands);
  const secrets = confinementAsked(commands.program).secrets.flatMap((name) => env[name]?.trim() || []);
  const values = { ...before?.values };
  const credentials = new Set(before?.credentials);
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || !named.has(name) || SET_ANEW.test(name)) continue;
    delete values[name];
    credentials.delete(name);
    if (isCredential(name, env) || secrets.some((secret) => value.includes(secret))) credentials.add(name);
    else values[name] = value;
  }
  return credentials.size + Object.keys(values).length > 0 ? { values, credentials: [...credentials] } : undefined;
}

export function absentCredentials(kept: KeptEnvironment | undefined, env: Environment): string[] {
  return kept?.credentials.filter((name) => env[name] === undefined) ?? [];
}

/** Those of these credentials that an unfinished command names. */
export function stillNeeded(credentials: string[], commands: Commands, run: RunState): string[] {
  const named = namedIn(commands, run);
  return credentials.filter((name) => named.has(name));
}

/** Fails a command that names a credential which the run was started with and which this process lacks. */
export function requireCredentials(kept: KeptEnvironment | undefined, env: Environment, source: string): void {
  const absent = absentCredentials(kept, env);
  const missing = absent.length === 0 ? [] : absent.filter((name) => source.match(NAME)?.includes(name));
  if (missing.length === 0) return;
  throw new Failure(
    `It did not start: it names ${missing.join(', ')}, which the run was started with and this process lacks. A credential is never stored. Set it, then resume the run.`,
    'fatal',
  );
}
