// Where workflow files are kept, and which files there are workflows.
import { type Dirent, readdirSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import type { Dialect } from '../workflow/model.ts';
import { realPath, statOf, upward } from './files.ts';
import { installedPackages } from './installed.ts';
import { PROJECT_FOLDERS, projectIsHome } from './place.ts';
import { STARTERS } from './starters.ts';
import type { Place } from './types.ts';

export type Scope = 'bundled' | 'package' | 'global' | 'project';

export interface Layer {
  scope: Scope;
  folder: string;
  dialect: Dialect;
  /** A higher rank shadows a lower one. */
  rank: number;
  /** Leave out the folders inside it. */
  flat?: true;
}

export const RANK = { bundled: 0, uneditedStarter: 1, package: 2, global: 3, project: 6, beside: 7 } as const;

export const WORKFLOW_EXTENSION = /\.(ya?ml|json)$/i;
// Archon keeps the canned replies of its dry runs in `*.stubs.yaml`.
export const NOT_A_WORKFLOW: RegExp = /\.(test|eval|stubs)\.(ya?ml|json)$/i;
const OTHER_FOLDERS = new Set(['commands', 'scripts', 'instructions', 'node_modules']);

export function layersOf(place: Place): Layer[] {
  const layer = (scope: Scope, base: string, dialect: Dialect, rank: number = RANK[scope]): Layer => ({
    scope,
    folder: join(base, 'workflows'),
    dialect,
    rank,
  });
  return [
    { scope: 'bundled', folder: STARTERS, dialect: 'native', rank: RANK.bundled },
    ...installedPackages(place.home).map(({ folder, dialect }) => layer('package', folder, dialect)),
    layer('global', place.home, 'native'),
    ...[...PROJECT_FOLDERS]
      .map(([name, dialect], index) => layer('project', join(place.project, name), dialect, RANK.project - index))
      .slice(projectIsHome(place) ? 1 : 0),
  ];
}

/** The layer's files, those nearer its top first. Links are followed, and each folder is read once. */
export function filesOf(layer: Layer): string[] {
  const files: string[] = [];
  const folders = [layer.folder];
  const seen = new Set<string>();
  for (const folder of folders) {
    const real = realPath(folder);
    if (seen.has(real)) continue;
    seen.add(real);
    for (const entry of entriesOf(folder)) {
      const { name } = entry;
      if (name.startsWith('.')) continue;
      const path = folder + sep + name;
      const kind = entry.isSymbolicLink() ? statOf(path) : entry;
      if (kind?.isDirectory() && !layer.flat && !OTHER_FOLDERS.has(name)) folders.push(path);
      else if (kind?.isFile() && WORKFLOW_EXTENSION.test(name) && !NOT_A_WORKFLOW.test(name)) files.push(path);
    }
  }
  return files;
}

/** In order of name. A folder that is missing or closed to this user is empty, so that it hides no other. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}

/** The dialect of the nearest `.tramline/`, `.keelson/` or `.archon/` above the file. */
export function dialectOfPath(file: string): Dialect | undefined {
  return PROJECT_FOLDERS.get(file.split(sep).findLast((part) => PROJECT_FOLDERS.has(part)) ?? '');
}

/** The `workflows/` folder that holds the file. A project's wins over one of that name nested inside it. */
export function workflowsFolderOf(file: string): string | undefined {
  const named = [...upward(dirname(file))].filter((folder) => basename(folder) === 'workflows');
  return named.find((folder) => PROJECT_FOLDERS.has(basename(dirname(folder)))) ?? named[0];
}
