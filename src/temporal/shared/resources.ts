// The commands, scripts and instruction files that a workflow names, as they travel with a run.
import { join } from 'node:path';
import type { LoadContext } from '../../workflow/source.ts';
import { readText, statOf } from '../../workspace/files.ts';
import { resourceKey } from '../../workspace/resource-copy.ts';
import type { Manifest } from './folder.ts';

type FindResource = LoadContext['findResource'];

export function resourceFinder(
  resources: Manifest['resources'],
  roots: { run: string; checkout: string },
): FindResource {
  return (...asked) => {
    const key = resourceKey(...asked);
    const location = resources.find(([other]) => other === key)?.[1];
    if (!location) return { searched: [join(roots.run, 'resources')] };
    const file = join(roots[location.within], location.path);
    return statOf(file) ? { file, text: readText(file).replaceAll('\r\n', '\n') } : { searched: [join(file, '..')] };
  };
}
