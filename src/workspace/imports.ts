import { dirname, resolve } from 'node:path';
import { readText, statOf } from './files.ts';

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"\n]+)['"]/g;

/** A script is what it says together with the files that it imports by a relative path. */
export function withImports(file: string, text: string): Map<string, string> {
  const texts = new Map([[file, text]]);
  for (const [importer, source] of texts) {
    for (const [, path = ''] of source.matchAll(RELATIVE_IMPORT)) {
      const imported = resolve(dirname(importer), path);
      if (!texts.has(imported) && statOf(imported)?.isFile()) texts.set(imported, readText(imported));
    }
  }
  return texts;
}
