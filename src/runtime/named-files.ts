import type { NamedFile } from '../engine/approval/units.ts';
import type { Workflow } from '../workflow/model.ts';
import type { LoadContext } from '../workflow/source.ts';
import type { Unit } from '../workflow/units.ts';

/** A file that a node or step names, looked for as it will be when that runs. */
export function findNamedFile(
  find: LoadContext['findResource'],
  workflow: Workflow,
  unit: Unit,
  { kind, name }: NamedFile,
): { file: string; text: string } | undefined {
  const from = { file: unit.site.file, dialect: ('dialect' in unit && unit.dialect) || workflow.dialect };
  const found = find(kind, name, from, 'runtime' in unit ? unit.runtime : undefined);
  return 'file' in found ? found : undefined;
}
