import { resolve } from 'node:path';
import { realPath } from '../workspace/files.ts';
import { userFolder } from '../workspace/place.ts';
import type { Place } from '../workspace/types.ts';
import { isWithin } from './view.ts';

/** An entry of `read` or `write`. */
export function pathOf(written: string, base: string, place: Place): string {
  return resolve(
    base,
    written.replace(/^(~|\$HOME)(?=\/|$)/, () => userFolder(place.env)),
  );
}

/** Why a node that may write all of this folder would not be confined. */
export function problemWithRoot(root: string, place: Place): string | undefined {
  const holdsUser = isWithin(realPath(root), realPath(userFolder(place.env)));
  if (!holdsUser && realPath(root) !== realPath(place.home)) return undefined;
  return `A sandboxed node may write to the run's folder, and ${root} holds ${holdsUser ? 'your home folder' : "Tramline's home"}. Run it in a project's folder.`;
}
