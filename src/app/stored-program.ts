import { Refusal } from '../errors/refusal.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { Program } from '../workflow/model.ts';
import type { Definition, LoadContext, Loaded, Source } from '../workflow/source.ts';
import { loadContext } from '../workspace/load-context.ts';
import type { Place } from '../workspace/types.ts';

export function storedSource({ named }: Definition, name: string): Source | undefined {
  return Object.hasOwn(named, name) ? named[name] : undefined;
}

/** Loads stored workflow files. Their commands and scripts are found through `files`. */
export function loadStored(definition: Definition, files: LoadContext, options?: { rules?: boolean }): Promise<Loaded> {
  return loadWorkflow(
    definition.root,
    { ...files, findWorkflow: async (name) => storedSource(definition, name) },
    options,
  );
}

/** Compiles the files as a run stored them, whatever has become of them since. */
export async function compileStored(place: Place, definition: Definition): Promise<Program> {
  const { program, diagnostics } = await loadStored(definition, loadContext(place), { rules: false });
  if (!program) throw new Refusal('invalid', `The stored copy of ${definition.root.file} does not load.`, diagnostics);
  return program;
}
