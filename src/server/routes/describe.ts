// The parts that routes' descriptions share.
import { type OpenAPIHono, z } from '@hono/zod-openapi';
import type { Signed } from '../access.ts';
import { Failure } from '../schemas.ts';

export type Api = OpenAPIHono<Signed>;

type JsonContent<Schema> = { description: string; content: { 'application/json': { schema: Schema } } };

export function json<Schema extends z.ZodType>(schema: Schema, description: string): JsonContent<Schema> {
  return { description, content: { 'application/json': { schema } } };
}

export const REFUSED = { '4XX': json(Failure, 'The request was refused. `error` says why and what to do.') };

export const RunId = z.object({ id: z.string().describe("A run's id, or a unique prefix of one.") });

export const Scope = z.string().optional().describe("A child run's `scope`. The root run if absent.");

export const Count = z.coerce.number().int().min(0);

export const Flag = z
  .enum(['true', 'false'])
  .optional()
  .transform((flag) => flag === 'true');

export const Seen = {
  definitionHash: z
    .string()
    .optional()
    .describe("The workflow's, as it was read. If the file has changed, the reply is 409."),
  programHash: z.string().optional().describe('The same, for the file together with each that it includes or starts.'),
};
