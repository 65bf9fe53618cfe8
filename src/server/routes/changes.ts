// What a run did to the files: seeing it, undoing it, applying it, and deleting the run.
import { z } from '@hono/zod-openapi';
import type { Runs } from '../../app/api.ts';
import { Refusal } from '../../errors/refusal.ts';
import { type Api, json, REFUSED, RunId, Scope } from './describe.ts';

const text = z.string();

const ChangedFile = z
  .object({
    path: text,
    status: z.enum(['added', 'modified', 'deleted', 'renamed']),
    additions: z.number().int(),
    deletions: z.number().int(),
    from: text.optional(),
    binary: z.boolean().optional(),
  })
  .openapi('ChangedFile');

const Patch = z.object({ files: z.array(ChangedFile), patch: text }).openapi('Patch');

const Changes = Patch.extend({
  overlaps: z.array(text).optional(),
  items: z.array(Patch).optional(),
  sinceLastAsked: Patch.optional(),
  digest: text.optional(),
}).openapi('Changes');

const Query = z.object({
  node: text.optional().describe('A node or step, or one item of a fan-out as `tries[1]`. By default, the whole run.'),
  scope: Scope,
  ticket: text.optional().describe("A gate's ticket, for the files as that gate shows them."),
  against: text.optional().describe('Another run. Gives the patch from the files that it left to those of this one.'),
  encoding: z.enum(['utf8', 'base64', 'none']).optional().describe('Of the patch. `none` leaves it out.'),
  digest: z.stringbool().optional().describe('For the whole run, also give the `digest` that apply and undo take.'),
});

const Seen = z.object({
  digest: text.optional().describe('That of the changes as they were read. If they differ now, the reply is 409.'),
});
const Undone = z.object({ files: z.array(text), saved: text, notices: z.array(text) }).openapi('Undone');
const Applied = z.object({ files: z.array(ChangedFile), notices: z.array(text) }).openapi('Applied');
const Pruned = z
  .object({ runs: z.array(text), worktrees: z.array(text), kept: z.array(z.object({ run: text, why: text })) })
  .openapi('Pruned');
const Prune = z.strictObject({
  force: z.boolean().optional().describe('Also delete a worktree that holds uncommitted work.'),
  dryRun: z.boolean().optional(),
});

export function changeRoutes(api: Api, runs: Runs): void {
  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/changes',
      operationId: 'getChanges',
      summary: 'What a run or one node changed in the files',
      request: { params: RunId, query: Query },
      responses: { 200: json(Changes, 'As `tramline changes --json` prints it.'), ...REFUSED },
    },
    async (c) => {
      const { id } = c.req.valid('param');
      const { against, ...query } = c.req.valid('query');
      if (against === undefined) return c.json(await runs.changes(id, query), 200);
      if (Object.keys(query).length > 0) throw new Refusal('usage', '"against" takes no other parameter.');
      const { files } = await runs.diff(against, id);
      if (!files) throw new Refusal('conflict', 'Only runs with checkpoints in one repository can be compared.');
      return c.json(files, 200);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/runs/{id}/undo',
      operationId: 'undoRun',
      summary: 'Revert all that an ended run changed',
      request: { params: RunId, body: json(Seen, 'What the person saw.') },
      responses: { 200: json(Undone, 'What was put back.'), ...REFUSED },
    },
    async (c) => c.json(await runs.undo(c.req.valid('param').id, c.req.valid('json')), 200),
  );

  api.openapi(
    {
      method: 'post',
      path: '/runs/{id}/apply',
      operationId: 'applyRun',
      summary: "Merge a worktree run's changes into the checkout",
      request: { params: RunId, body: json(Seen, 'What the person saw.') },
      responses: { 200: json(Applied, 'What changed in the checkout.'), ...REFUSED },
    },
    async (c) => c.json(await runs.apply(c.req.valid('param').id, c.req.valid('json')), 200),
  );

  api.openapi(
    {
      method: 'post',
      path: '/runs/{id}/prune',
      operationId: 'pruneRun',
      summary: 'Delete an ended run, with its worktree and checkpoints',
      request: { params: RunId, body: json(Prune, 'How.') },
      responses: { 200: json(Pruned, 'What was deleted, or why it was kept.'), ...REFUSED },
    },
    async (c) => c.json(await runs.prune({ ...c.req.valid('json'), run: c.req.valid('param').id }), 200),
  );
}
