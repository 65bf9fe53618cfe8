import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Exchange } from '../changes/run-files.ts';
import type { Event, Key, NodeFact } from '../engine/events.ts';
import type { Settings } from '../engine/settings.ts';
import type { MemoryLocation } from '../memory/location.ts';
import type { Needs, Sandbox } from '../sandbox/types.ts';
import type { Setup } from '../store/store.ts';
import { FileValues } from '../store/values.ts';
import type { Program } from '../workflow/model.ts';
import type { LoadContext } from '../workflow/source.ts';
import { digestOf } from '../workspace/files.ts';
import { worktreesOf } from '../workspace/repository.ts';
import type { Config, Environment, Place } from '../workspace/types.ts';
import type { Hider } from './hider.ts';
import { RunSecrets } from './run-secrets.ts';
import { secretsIn } from './secrets.ts';
import { setupWithin, workspaceSettings } from './workspace-settings.ts';

/** What an outer run gave this process is not handed on as if it were this run's. */
const OUTER_RUN =
  /^((TRAMLINE|KEELSON)_(NODE_|INPUTS_|REF_|ARGUMENTS)|(ARGUMENTS|REJECTION_REASON|LOOP_PREV_OUTPUT|LOOP_USER_INPUT)$)/;

/** The runs that started a process, outermost first. None of them takes an approval from it. */
export function enclosingRuns(env: Environment): string[] {
  return [env.TRAMLINE_OUTER_RUNS, env.TRAMLINE_RUN_ID].flatMap((ids) => ids?.split(',') ?? []).filter(Boolean);
}

/** Everything that the performers of one run's effects share. */
export class RunContext {
  readonly id: string;
  /** The run's own project, whichever folder this process is in. */
  readonly place: Place;
  readonly program: Program;
  readonly config: Config;
  values: FileValues;
  readonly artifactsDir: string;
  groupsFile: string;
  /** The credentials in this process's environment, and in the `env` of an Archon project. */
  readonly secrets: string[];
  readonly runSecrets: RunSecrets;
  /** The next place in each `--answers` list, counting turns that have not ended. */
  readonly answerPlaces = new Map<string, number>();
  stateDir: string;
  /** Absent for the project's own, in the home. A test has none. */
  memory?: MemoryLocation | 'none';
  /** Set on a worker, where the files that a workflow names are not where they were when it was loaded. */
  findResource?: LoadContext['findResource'];
  setup: Setup;
  /** The run's journal so far. */
  events: () => Iterable<Event> = () => [];
  /** Set on a worker. */
  exchange?: Exchange;
  /** The node's worktree that this is a view from, and the context of the run as a whole. */
  readonly workspace?: string;
  readonly whole: RunContext = this;
  private base?: Environment;

  constructor(run: { id: string; folder: string; setup: Setup }, place: Place, program: Program, config: Config) {
    this.id = run.id;
    this.setup = run.setup;
    this.place = place;
    this.program = program;
    this.config = config;
    this.values = new FileValues(run.folder);
    this.artifactsDir = artifactsDirOf(run.folder);
    this.groupsFile = groupsFileOf(run.folder);
    // Trials must learn nothing from each other, and leave nothing for real runs.
    this.stateDir = run.setup.trial ? join(run.folder, 'state') : stateDirOf(place);
    this.secrets = [place.env, config.archon?.env ?? {}].flatMap((env) => secretsIn(env));
    this.runSecrets = new RunSecrets(run.folder, this.secrets);
  }

  get settings(): Settings {
    const { baseBranch, answers, drive } = this.setup;
    return {
      builtins: {
        RUN_ID: this.id,
        ARTIFACTS_DIR: this.artifactsDir,
        STATE_DIR: this.stateDir,
        BASE_BRANCH: baseBranch,
        DOCS_DIR: this.config.archon?.docsDir ?? 'docs/',
      },
      scripted: answers !== undefined,
      isTrial: this.setup.trial !== undefined,
      launches: drive === 'engine',
      hasQueues: Object.values(this.config.providers).some(({ maxConcurrent }) => maxConcurrent !== undefined),
      waitsForQuota: this.setup.trigger !== undefined,
      needsPerson: this.setup.floor.via === 'person',
      workspace: workspaceSettings(this.program, this.setup, this.place, this.config),
    };
  }

  /** The run as seen from a node's worktree. */
  within(workspace: string | undefined): RunContext {
    if (workspace === undefined) return this;
    const folder = this.exchange?.worktrees ?? worktreesOf(this.place);
    return Object.assign(Object.create(this), {
      workspace,
      setup: setupWithin(this.setup, this.place, this.id, folder, workspace),
    });
  }

  /** What every process of the run is given. The first call makes the folders that it names. */
  environment(): Environment {
    this.base ??= this.environmentOf((name) => !OUTER_RUN.test(name));
    return this.base;
  }

  /** The run's own variables, and those of this process that `isInherited` picks. */
  environmentOf(isInherited: (name: string) => boolean): Environment {
    for (const folder of [this.artifactsDir, this.stateDir]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    const env = { ...this.setup.kept?.values, ...this.place.env };
    const outer = enclosingRuns(env);
    return {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => isInherited(name))),
      ...(outer.length > 0 && { TRAMLINE_OUTER_RUNS: outer.join(',') }),
      TRAMLINE_RUN_ID: this.id,
      KEELSON_RUN_ID: this.id,
      TRAMLINE_ARTIFACTS_DIR: this.artifactsDir,
      KEELSON_ARTIFACTS_DIR: this.artifactsDir,
      ARTIFACTS_DIR: this.artifactsDir,
      STATE_DIR: this.stateDir,
    };
  }
}

export function stateDirOf({ home, project }: Place): string {
  const key = digestOf(project).slice(0, 12);
  return join(home, 'state', `${basename(project)}-${key}`);
}

export function artifactsDirOf(runFolder: string): string {
  return join(runFolder, 'artifacts');
}

export function groupsFileOf(runFolder: string): string {
  return join(runFolder, 'groups');
}

/** One effect in flight. */
export interface Job {
  run: RunContext;
  key: Key;
  /** Set if the effect is being prepared while its event is committed. It must do nothing until then. */
  committed?: Promise<void>;
  /** Only the end of what it prints is held, and no file is made. */
  keepsNothing?: true;
  /** Set in a run that names secrets. */
  hider?: Hider;
  /** Set for a sandboxed node. It may read the stored values whose files `texts` name. */
  openSandbox?(needs: Needs, texts: string[]): Promise<Sandbox>;
  /** Sets what a cancel does. It is called at once if the cancel came first. */
  onCancel(end: () => void): void;
  /** Adds to the feed something that the engine does not decide on. */
  report(fact: NodeFact): void;
}
