// A node's own worktree, and the kind of node that applies what one has kept aside.
import { isObject } from '../../../expression/evaluate.ts';
import { present } from '../../fields.ts';
import type { ApplyNode, OwnWorktree } from '../../model.ts';
import { NODE_TRAITS } from '../../traits.ts';
import { readOwnWorktree } from '../../worktrees.ts';
import { APPLY, ISOLATION, KIND_KEYS } from '../keys.ts';
import type { Draft } from '../layout.ts';
import { INNER_LEFTOVERS } from '../leftovers.ts';
import { type Reading, readTemplate, textContextOf } from '../reading.ts';
import { nodeFor } from '../references.ts';

export function worktreeOf({ fields, kind }: Draft): OwnWorktree | undefined {
  const { performer } = NODE_TRAITS[kind];
  if (performer === 'engine' || performer === 'person') return undefined;
  const isIsolated = ISOLATION.isolation.read(fields) === 'worktree';
  return readOwnWorktree(fields) ?? (isIsolated ? { merge: false, keepsBranch: true } : undefined);
}

export function readApply(reading: Reading): Pick<ApplyNode, 'from' | 'item'> {
  const map = KIND_KEYS.apply.apply.read(reading.draft.fields);
  const [fields, key] = map ? [map, 'from'] : [reading.draft.fields, 'apply'];
  const name = APPLY.from.read(fields, key);
  const item = map && readTemplate(reading, map, APPLY.item);
  map?.finish(INNER_LEFTOVERS);
  const found = name ? nodeFor(textContextOf(reading, fields, key), name, `"apply"`) : undefined;
  const source = found && reading.graph.topology.byId.get(found.id);
  if (!source) return { from: name };
  const { worktree, isolation, fan_out: fanOut } = source.fields.data;
  const keepsAside = isolation === 'worktree' || (isObject(worktree) && worktree.merge === false);
  if (!keepsAside) {
    fields.error(key, 'invalid-value', `"${name}" keeps no changes aside. Give it "worktree: {merge: false}".`);
  } else if (item && !fanOut)
    map?.error('item', 'invalid-value', `"${name}" has no fan_out, so it has no items. Remove "item".`);
  return present({ from: source.id, item });
}
