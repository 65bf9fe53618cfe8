import { z } from '@hono/zod-openapi';
import { text, time } from './common.ts';

export const memoryStatus = z.enum(['pending', 'approved', 'rejected']);

const recalled = { memoryId: text, type: text, summary: text, content: text, status: memoryStatus, createdAt: time };

export const Recall = z.object({ query: text, entries: z.array(z.object(recalled)) });

export const MemoryEntry = z
  .object({
    ...recalled,
    run: text.nullable(),
    workflow: text.nullable(),
    node: text.nullable(),
    sourceRefs: z.array(z.object({ kind: text, uri: text, title: text.optional(), sourceTimestamp: text.optional() })),
    confidence: z.number().nullable(),
    staleAt: time.nullable(),
    reviewedAt: time.nullable(),
  })
  .openapi('MemoryEntry');
