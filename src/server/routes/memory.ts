// A project's memory, and its review.
import { z } from '@hono/zod-openapi';
import type { ProjectMemory, Tramline } from '../../app/api.ts';
import { MemoryEntry, memoryStatus } from '../schemas/memory.ts';
import { type Api, Count, json, REFUSED } from './describe.ts';

const text = z.string();
const query = z.object({ project: text.optional().describe("A project's folder. The server's own if absent.") });
const params = z.object({ id: text.describe("An entry's `memoryId`, or a unique prefix of one.") });
const Edits = z.strictObject({ type: text.optional(), summary: text.optional(), content: text.optional() });
const responses = { 200: json(MemoryEntry, 'The entry.'), ...REFUSED };

export function memoryRoutes(api: Api, tramline: Tramline): void {
  const memoryOf = ({ project }: { project?: string }): ProjectMemory =>
    (project ? tramline.inProject(project) : tramline).memory;

  api.openapi(
    {
      method: 'get',
      path: '/memory',
      operationId: 'listMemory',
      summary: "The entries of a project's memory",
      request: {
        query: query.extend({ status: memoryStatus.optional(), limit: Count.default(100), offset: Count.optional() }),
      },
      responses: { 200: json(z.array(MemoryEntry), 'Newest first.'), ...REFUSED },
    },
    async (c) => c.json(await memoryOf(c.req.valid('query')).list(c.req.valid('query')), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/memory/search',
      operationId: 'searchMemory',
      summary: 'What a recall would give',
      request: {
        query: query.extend({
          text,
          pending: z.stringbool().optional(),
          maxItems: Count.optional(),
          recencyDays: Count.optional(),
        }),
      },
      responses: { 200: json(z.array(MemoryEntry), 'Best first.'), ...REFUSED },
    },
    async (c) => {
      const asked = c.req.valid('query');
      return c.json(await memoryOf(asked).search(asked.text, asked), 200);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/memory',
      operationId: 'addMemory',
      summary: 'Add an entry, which is approved at once',
      request: { query, body: { ...json(Edits.required({ content: true }), 'Its text.'), required: true } },
      responses: { 201: responses[200], ...REFUSED },
    },
    async (c) => {
      const { content, ...options } = c.req.valid('json');
      return c.json(await memoryOf(c.req.valid('query')).add(content, options), 201);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/memory/{id}/approve',
      operationId: 'approveMemory',
      summary: 'Let runs recall an entry',
      request: { query, params, body: json(Edits, 'What to change in it first.') },
      responses,
    },
    async (c) =>
      c.json(await memoryOf(c.req.valid('query')).approve(c.req.valid('param').id, c.req.valid('json')), 200),
  );

  api.openapi(
    {
      method: 'post',
      path: '/memory/{id}/reject',
      operationId: 'rejectMemory',
      summary: 'Keep an entry from being recalled, or drafted again',
      request: { query, params },
      responses,
    },
    async (c) => c.json(await memoryOf(c.req.valid('query')).reject(c.req.valid('param').id), 200),
  );

  api.openapi(
    {
      method: 'delete',
      path: '/memory/{id}',
      operationId: 'forgetMemory',
      summary: 'Delete an entry',
      request: { query, params },
      responses,
    },
    async (c) => c.json(await memoryOf(c.req.valid('query')).forget(c.req.valid('param').id), 200),
  );
}
