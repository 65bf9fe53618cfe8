// Keeps an apply or an undo to the changes that a person was shown.
import type { Change } from '../checkpoints/diff.ts';
import { Refusal } from '../errors/refusal.ts';
import { digestOf } from '../workspace/files.ts';

export function digestOfChanges(changes: Change[]): string {
  return digestOf(JSON.stringify(changes.map(({ path, from, to }) => [path, from?.mode, from?.id, to?.mode, to?.id])));
}

export function checkSeen(changes: Change[], digest: string | undefined): void {
  if (digest === undefined || digest === digestOfChanges(changes)) return;
  throw new Refusal(
    'conflict',
    'The changes are no longer those that you were shown, so nothing was done. Look at them again.',
  );
}
