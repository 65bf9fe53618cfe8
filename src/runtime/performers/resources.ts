import { join } from 'node:path';
import type { Provenance } from '../../engine/effects.ts';
import { Failure } from '../../engine/failure.ts';
import { confinementAsked } from '../../workflow/confinement.ts';
import type { ResourceKind } from '../../workflow/source.ts';
import { isInside, realPath } from '../../workspace/files.ts';
import { loadContext } from '../../workspace/load-context.ts';
import { PROJECT_FOLDERS } from '../../workspace/place.ts';
import type { RunContext } from '../context.ts';

/** A link in `.tramline/` and its like is the user's own, since no sandboxed node can write there. */
function leavesProject({ place: { project }, program, setup }: RunContext, file: string): boolean {
  if (!(confinementAsked(program).sandbox || setup.floor.sandbox) || !isInside(project, file)) return false;
  const isProtected = [...PROJECT_FOLDERS.keys()].some((name) => isInside(join(project, name), file));
  return !isProtected && !isInside(realPath(project), realPath(file));
}

/** A command, script or instruction file, as it is now. */
export function readResource(
  run: RunContext,
  kind: ResourceKind,
  name: string,
  from: Pick<Provenance, 'file' | 'dialect'>,
  runtime?: 'node' | 'bun' | 'uv',
): { file: string; text: string } {
  const found = (run.findResource ?? loadContext(run.place).findResource)(kind, name, from, runtime);
  if ('file' in found && leavesProject(run, found.file))
    throw new Failure(`${found.file} links out of the project, and a sandboxed node may have made that link.`, 'fatal');
  if ('file' in found) return found;
  throw new Failure(
    `There is no "${name}" in ${kind}/. These folders were searched: ${found.searched.join(', ')}`,
    'fatal',
  );
}
