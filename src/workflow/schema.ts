import type { JsonObject } from '../expression/types.ts';
import { flowJsonSchema } from './flow/schema.ts';
import { GRAPH } from './graph/keys.ts';
import { nodeJsonSchema } from './graph/schema.ts';
import { closed } from './key.ts';

/** The JSON Schema of a workflow file of either shape, for editors. Draft 7 is the one that they all read. */
export function workflowJsonSchema(): JsonObject {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Tramline workflow',
    type: 'object',
    if: { required: ['steps'] },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword, and nothing awaits this.
    then: flowJsonSchema(),
    else: closed(GRAPH),
    definitions: { node: nodeJsonSchema() },
  };
}
