// The `worktree` of one node or step.
import type { Fields } from './fields.ts';
import type { OwnWorktree } from './model.ts';
import { OWN_WORKTREE } from './shared-keys.ts';

export function readOwnWorktree(fields: Fields): OwnWorktree | undefined {
  const { enabled = true, merge = true } = OWN_WORKTREE.worktree.read(fields) ?? { enabled: false };
  return enabled ? { merge } : undefined;
}
