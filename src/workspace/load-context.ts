import { relative, sep } from 'node:path';
import { which } from '../process/which.ts';
import type { LoadContext } from '../workflow/source.ts';
import { findChild } from './catalog.ts';
import { workflowsFolderOf } from './layers.ts';
import { findInCopy } from './resource-copy.ts';
import { findResource } from './resources.ts';
import type { Place } from './types.ts';

/** It remembers nothing, so one that is kept sees every edit. */
export function loadContext(place: Place): LoadContext {
  return {
    findWorkflow: async (name, from) => findChild(place, name, from),
    findResource: (...asked) => (place.copy ? findInCopy(place.copy, ...asked) : findResource(place, ...asked)),
    hasProgram: (name) => which(name, place.env) !== undefined,
  };
}

/** The folder directly under `workflows/` that holds the file, else `default`. */
export function outputPackage(file: string): string {
  const folder = workflowsFolderOf(file);
  const [first, ...rest] = folder ? relative(folder, file).split(sep) : [];
  return first && rest.length > 0 ? first : 'default';
}
