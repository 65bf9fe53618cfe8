// The commands, scripts and instruction files that a workflow names. Workers get a copy of each that is not committed.
import { join, relative } from 'node:path';
import type { LoadContext } from '../../workflow/source.ts';
import { digestOf, isInside, realPath, writeWhole } from '../../workspace/files.ts';
import { askGit } from '../../workspace/git.ts';
import { loadContext } from '../../workspace/load-context.ts';
import { NamedFiles } from '../../workspace/named-files.ts';
import { repositoryRoot } from '../../workspace/repository.ts';
import { resourceKey } from '../../workspace/resource-copy.ts';
import type { Place } from '../../workspace/types.ts';
import type { Manifest, Repository, ResourceLocation } from '../shared/folder.ts';
import { resourceFinder } from '../shared/resources.ts';

/** Notes each file that the loader finds. Which programs this machine has does not matter. */
export class ResourceCollector {
  readonly context: LoadContext;
  private readonly place: Place;
  private readonly named: NamedFiles;
  private readonly earlier: Map<string, ResourceLocation>;

  /** On a resume, a file that is not on this machine stays as the run had it. */
  constructor(place: Place, earlier?: { folder: string; resources: Manifest['resources'] }) {
    this.named = new NamedFiles(loadContext(place));
    const local = this.named.context;
    this.place = place;
    this.earlier = new Map(earlier?.resources);
    this.context = {
      findWorkflow: local.findWorkflow,
      hasProgram: () => true,
      findResource: (...asked) => {
        const found = local.findResource(...asked);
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
    const pathInCommit = (file: string): string | undefined => {
      if (!root || !isInside(root, realPath(file))) return undefined;
      const path = relative(root, realPath(file));
      const committed = askGit(root, ['rev-parse', '--verify', '--quiet', `${repository.commit}:${path}`], env);
      return committed && committed === askGit(root, ['hash-object', '--', path], env) ? path : undefined;
    };
    const located = [...this.named.found].map(([key, { file, texts }]): [string, ResourceLocation] => {
      const [path, ...imported] = [...texts.keys()].map(pathInCommit);
      if (path && imported.every(Boolean)) return [key, { within: 'checkout', path }];
      // Under their full paths, so that a script's relative imports work there.
      const copy = join('resources', digestOf(JSON.stringify([...texts.values()])).slice(0, 16));
      for (const [original, text] of texts) writeWhole(join(folder, copy, original), text);
      return [key, { within: 'run', path: join(copy, file) }];
    });
    return [...new Map([...this.earlier, ...located])];
  }
}
