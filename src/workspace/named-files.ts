// The commands, scripts and instruction files that a workflow names, for whoever keeps a copy of them.
import type { LoadContext } from '../workflow/source.ts';
import { withImports } from './imports.ts';
import { resourceKey } from './resource-copy.ts';

export interface NamedFile {
  file: string;
  isScript: boolean;
  /** Its text, and that of the files that a script imports by a relative path. */
  texts: Map<string, string>;
}

/** Notes each file that a load finds through `context`. */
export class NamedFiles {
  readonly context: LoadContext;
  /** By `resourceKey`. */
  readonly found = new Map<string, NamedFile>();

  constructor(files: LoadContext) {
    const findResource: LoadContext['findResource'] = (...asked) => {
      const found = files.findResource(...asked);
      if (!('file' in found)) return found;
      const { file, text } = found;
      const isScript = asked[0] === 'scripts';
      const texts = isScript ? withImports(file, text) : new Map([[file, text]]);
      this.found.set(resourceKey(...asked), { file, isScript, texts });
      return found;
    };
    this.context = { ...files, findResource };
  }

  /** The text of every file, by its path. */
  get texts(): Map<string, string> {
    return new Map([...this.found.values()].flatMap(({ texts }) => [...texts]));
  }
}
