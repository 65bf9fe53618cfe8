import { join } from 'node:path';
import type { Workflow } from '../workflow/model.ts';
import type { ConfigFile } from './config-file.ts';
import { statOf } from './files.ts';
import { withEnvironment } from './floor.ts';
import { projectIsHome, userFolder } from './place.ts';
import type { Config, Place } from './types.ts';

/** Reads the files as they are now. */
export async function readConfig(place: Place): Promise<Config> {
  const homeFile = join(place.home, 'config.json');
  const home = await readIfPresent(homeFile, 'home');
  const project = projectIsHome(place) ? undefined : await readIfPresent(projectFile(place), 'project');
  const models = new Map(Object.entries(home?.models ?? {}));
  for (const [provider, tiers] of Object.entries(project?.models ?? {})) {
    models.set(provider, { ...models.get(provider), ...tiers });
  }
  const diagnostics = [...(home?.diagnostics ?? []), ...(project?.diagnostics ?? [])];
  return {
    outputDir: project?.outputDir ?? home?.outputDir ?? '.tramline/output',
    defaultProvider: project?.defaultProvider ?? home?.defaultProvider,
    providers: home?.providers ?? {},
    models: Object.fromEntries(models),
    floor: withEnvironment(home?.floor ?? { deniedTools: [] }, homeFile, place.env),
    maxCostUsdPerDay: home?.floor?.maxCostUsdPerDay,
    worktree: (home?.worktree ?? project?.worktree) && { ...home?.worktree, ...project?.worktree },
    notify: home?.notify,
    publicUrl: home?.publicUrl,
    secrets: home?.secrets,
    retentionMs: home?.retention,
    archon: await readArchon(place),
    warnings: diagnostics.map(({ file, line, column, message }) => `${file}:${line}:${column}: ${message}`),
    diagnostics,
  };
}

/** For work that no project's file may hold up, such as recording that a run has stopped. */
export function readHomeConfig(place: Place): Promise<Config> {
  return readConfig({ ...place, project: place.home });
}

function projectFile(place: Place): string {
  return join(place.project, '.tramline', 'config.json');
}

async function readIfPresent(file: string, owner: 'home' | 'project'): Promise<ConfigFile | undefined> {
  return statOf(file) && (await import('./config-file.ts')).readConfigFile(file, owner);
}

async function readArchon({ project, env }: Place): Promise<Config['archon']> {
  const [ofProject, ofUser] = [project, userFolder(env)]
    .map((folder) => join(folder, '.archon', 'config.yaml'))
    .map((file) => statOf(file) && file);
  if (!ofProject && !ofUser) return undefined;
  const files = { project: ofProject, user: ofUser === ofProject ? undefined : ofUser };
  return (await import('./archon/config.ts')).readArchonConfig(files);
}

/** The configuration's `copy` and `setup`, for a workflow that gives none. */
export function worktreeDefaults({ dialect }: Workflow, config: Config | undefined): Config['worktree'] {
  const copy = dialect === 'archon' ? config?.archon?.copyFiles : undefined;
  return copy ? { ...config?.worktree, copy: [...(config?.worktree?.copy ?? []), ...copy] } : config?.worktree;
}
