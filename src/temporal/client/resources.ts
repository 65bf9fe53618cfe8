// The commands, scripts and instruction files that a workflow names. Workers get a copy of each that is not committed.
import { basename, join, relative } from 'node:path';
import type { LoadContext } from '../../workflow/source.ts';
import { digestOf, isInside, realPath, writeWhole } from '../../workspace/files.ts';
import { askGit } from '../../workspace/git.ts';
import { loadContext } from '../../workspace/load-context.ts';
import { repositoryRoot } from '../../workspace/repository.ts';
import { resourceKey } from '../../workspace/resource-copy.ts';
import type { Place } from '../../workspace/types.ts';
import type { Manifest, Repository, ResourceLocation } from '../shared/folder.ts';
import { resourceFinder } from '../shared/resources.ts';

/** Notes each file that the loader finds. Which programs this machine has does not matter. */
export class ResourceCollector {
  readonly context: LoadContext;
  private readonly place: Place;
  private readonly found = new Map<string, { file: string; text: string }>();
  private readonly earlier: Map<string, ResourceLocation>;

  /** On a resume, a file that is not on this machine stays as the run had it. */
  constructor(place: Place, earlier?: { folder: string; resources: Manifest['resources'] }) {
    const local = loadContext(place);
    this.place = place;
    this.earlier = new Map(earlier?.resources);
    this.context = {
      findWorkflow: local.findWorkflow,
      hasProgram: () => true,
      findResource: (...asked) => {
        const found = local.findResource(...asked);
        if ('file' in found) this.found.set(resourceKey(...asked), found);
        const kept = this.earlier.get(resourceKey(...asked));
        if ('file' in found || !earlier || !kept) return found;
        // Only a worker can read the checkout, and it checks the file there.
        if (kept.within === 'checkout') return { file: kept.path, text: '' };
        return resourceFinder(earlier.resources, { run: earlier.folder, checkout: '' })(...asked);
      },
    };
  }

  /** Copies into the run's folder each file that the commit does not have as it is here. */
  copyTo(folder: string, repository?: Repository): Manifest['resources'] {
    const { project, env } = this.place;
    const root = repository && repositoryRoot(project, env);
    const located = [...this.found].map(([key, { file, text }]): [string, ResourceLocation] => {
      if (root && isInside(root, realPath(file))) {
        const path = relative(root, realPath(file));
        const committed = askGit(root, ['rev-parse', '--verify', '--quiet', `${repository.commit}:${path}`], env);
        if (committed && committed === askGit(root, ['hash-object', '--', path], env))
          return [key, { within: 'checkout', path }];
      }
      const path = join('resources', digestOf(text).slice(0, 16), basename(file));
      writeWhole(join(folder, path), text);
      return [key, { within: 'run', path }];
    });
    return [...new Map([...this.earlier, ...located])];
  }
}
