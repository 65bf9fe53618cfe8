// The script, command and instruction files that a program names, as they are now. An approval covers their text.
import { createHash } from 'node:crypto';
import { fileKey, filesOf } from '../../engine/approval/units.ts';
import type { Outcome } from '../../engine/effects.ts';
import { unitsOf } from '../../workflow/units.ts';
import { withImports } from '../../workspace/imports.ts';
import { loadContext } from '../../workspace/load-context.ts';
import type { RunContext } from '../context.ts';
import { findNamedFile } from '../named-files.ts';

export function performFiles(run: RunContext): Outcome {
  const { root, children } = run.program;
  const find = run.findResource ?? loadContext(run.place).findResource;
  const digests: Record<string, string> = {};
  const texts: Record<string, string> = {};
  for (const [call, workflow] of [[undefined, root] as const, ...Object.entries(children)]) {
    for (const unit of unitsOf(workflow)) {
      for (const named of filesOf(unit)) {
        const key = fileKey(call, unit, named);
        const found = findNamedFile(find, workflow, unit, named);
        const all =
          found && (named.kind === 'scripts' ? [...withImports(found.file, found.text).values()] : [found.text]);
        digests[key] = all ? createHash('sha256').update(JSON.stringify(all)).digest('base64url') : 'missing';
        if (found && unit.irreversible) texts[key] = found.text;
      }
    }
  }
  return { type: 'files', digests, texts };
}
