import type { JsonObject } from '../../expression/types.ts';
import { closed, requiredIn } from '../key.ts';
import { KIND_KEYS, KINDS, NODE } from './keys.ts';

/** The schema that `#/definitions/node` must hold. */
export function nodeJsonSchema(): JsonObject {
  const companions = KINDS.map((kind) => [kind, requiredIn(KIND_KEYS[kind]).filter((name) => name !== kind)] as const);
  return {
    ...closed(Object.assign({}, NODE, ...Object.values(KIND_KEYS)), requiredIn(NODE)),
    oneOf: KINDS.map((kind) => ({ required: [kind] })),
    dependencies: Object.fromEntries(companions.filter(([, names]) => names.length > 0)),
  };
}
