import { existsSync } from 'node:fs';
import { upward } from '../workspace/files.ts';

/** Loads a native package. Its own search for its binary takes a tenth of a short command's time, so the usual one is tried first. */
export function loadAddon<Exports>(name: string, usualBinary: string): Exports {
  const paths = [...upward(import.meta.dirname)].map((folder) => `${folder}/node_modules/${usualBinary}`);
  try {
    const loaded = { exports: {} as Exports };
    process.dlopen(loaded, paths.find(existsSync) ?? '');
    return loaded.exports;
  } catch {
    // On musl, or where it was built from source.
    return process.getBuiltinModule('node:module').createRequire(import.meta.filename)(name);
  }
}
