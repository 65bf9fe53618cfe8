import { z } from '@hono/zod-openapi';

export const text = z.string();
export const count = z.number().int();
export const time = z.iso.datetime();
export const json = z.any();
export const shape = z.enum(['graph', 'flow']);

export const RUN_STATUSES = ['running', 'paused', 'succeeded', 'failed', 'cancelled'] as const;
export const runStatus = z.enum(RUN_STATUSES);
export const nodeStatus = z.enum([...RUN_STATUSES, 'pending', 'skipped']);

export const Usage = z
  .object({ inputTokens: count.nullable(), outputTokens: count.nullable(), costUsd: z.number().nullable() })
  .openapi('Usage');

export const Diagnostic = z
  .object({ severity: z.enum(['error', 'warning']), code: text, message: text, file: text, line: count, column: count })
  .openapi('Diagnostic');

export const Failure = z.object({ error: text, kind: text, diagnostics: z.array(Diagnostic) }).openapi('Failure');

export const OutlineNode = z
  .object({
    id: text,
    kind: text,
    name: text.optional(),
    dependsOn: z.array(text).optional(),
    parent: text.optional(),
    next: z.array(z.object({ to: text, label: text.optional() })).optional(),
    irreversible: z.boolean().optional(),
  })
  .openapi('OutlineNode');
