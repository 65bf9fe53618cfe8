// The JSON Schema of a flow, for editors. The loader does its own checking, with positions.
import type { JsonObject } from '../../expression/types.ts';
import { closed, requiredIn } from '../key.ts';
import { CONFIG, FLOW, STEP, STEP_TYPES } from './keys.ts';

export function flowJsonSchema(): JsonObject {
  const configs = STEP_TYPES.map((type): JsonObject => {
    const config = closed({ ...CONFIG[type], irreversible: STEP.irreversible });
    return {
      if: { properties: { type: { const: type } }, required: ['type'] },
      // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword, and nothing awaits this.
      then: { properties: { config }, required: requiredIn(CONFIG[type]).length > 0 ? ['config'] : [] },
    };
  });
  const steps = { type: 'array', items: { ...closed(STEP), allOf: configs } };
  return closed({ ...FLOW, steps: { ...FLOW.steps, schema: steps } });
}
