// Starting a run and moving it on. Each route replies once the change is committed, and the run goes on afterwards.
import { z } from '@hono/zod-openapi';
import type { Runs } from '../../app/api.ts';
import { Refusal } from '../../errors/refusal.ts';
import { MovedRun, RunRecord } from '../schemas.ts';
import { type Api, json, REFUSED, RunId, Seen } from './describe.ts';

/** Many languages' clients send null or "" for what they leave out. */
function optional<Value>(schema: z.ZodType<Value>, description: string): z.ZodType<Value | undefined, unknown> {
  return schema
    .nullish()
    .describe(description)
    .transform((value) => value || undefined)
    .optional();
}

const text = z.string();

const Start = z.strictObject({
  workflow: z.string().min(1).describe("A published workflow's name in the catalog."),
  inputs: optional(z.record(text, z.any()), 'Text is converted to the declared type.'),
  arguments: optional(text, "The run's free text."),
  idempotencyKey: optional(text, 'A second start with this key makes no run, and gives the first.'),
  labels: optional(z.record(text, text), 'They are kept with the run, and shown in its record.'),
  ...Seen,
});

const StartHeaders = z.object({ 'idempotency-key': optional(text, 'The same as `idempotencyKey`.') });

/** The header's standard puts the key in quotes, and most clients do not. */
function keyOf(header: string | undefined, inBody: string | undefined): string | undefined {
  const key = header?.replace(/^"(.+)"$/, '$1') ?? inBody;
  if (inBody === undefined || key === inBody) return key;
  throw new Refusal('usage', 'The Idempotency-Key header and "idempotencyKey" differ. Send only one of them.');
}

const LineComment = z.strictObject({
  path: text.min(1),
  line: z.number().int().min(1),
  side: z.enum(['old', 'new']).optional().describe('`old` counts the lines of the file as it was.'),
  code: text.optional().describe('The code on the line. It is looked up if it is left out.'),
  text: text.min(1),
});

const Answer = z.strictObject({
  node: optional(text, 'The gate. Needed when several are open, unless `ticket` is given.'),
  ticket: optional(
    text,
    'From `waiting`. It names one opening of the gate, so a stale answer cannot reach a later one.',
  ),
  message: optional(text, "The gate's output, or the reason for a rejection."),
  comments: optional(z.array(LineComment), "Remarks on lines of the gate's diff, which are added to the message."),
});

const Choice = Answer.omit({ comments: true }).extend({
  choose: optional(z.union([text, z.array(text)]), 'The ids of the options that are chosen.'),
  message: optional(text, 'The text of the answer.'),
});

const Signal = z.strictObject({
  event: text.min(1).describe('An event that a node of the run waits for.'),
  payload: z.any().optional().describe("Data for the wait's output, of at most 1 MiB."),
  id: optional(text, 'A second signal with this id changes nothing.'),
});

const Resume = z.strictObject({
  from: optional(text, 'Run this node and all below it again.'),
  node: optional(text, 'An earlier name for `from`.'),
  message: optional(text, 'Not used.'),
  rerun: optional(z.array(text), 'Irreversible nodes that may start again.'),
  assumeDone: optional(z.array(text), 'Irreversible nodes to take as succeeded.'),
  restore: optional(z.boolean(), 'First put the files back as they were before the nodes that run again.'),
});

const Fork = Resume.pick({ rerun: true, assumeDone: true }).extend({
  from: text.min(1).describe('Run this node and all below it, on the files as they were before it.'),
  inputs: optional(z.record(text, z.any()), 'Those that differ from the first run.'),
  provider: optional(text, 'For every agent.'),
  model: optional(text, 'For every agent.'),
});

const Cancel = z.strictObject({ node: optional(text, 'Not used.'), message: optional(text, 'The reason.') });

const responses = { 200: json(RunRecord, 'The record just after the change.'), ...REFUSED };

export function steeringRoutes(api: Api, runs: Runs): void {
  api.openapi(
    {
      method: 'post',
      path: '/runs',
      operationId: 'startRun',
      summary: 'Start a run',
      request: { headers: StartHeaders, body: { ...json(Start, 'What to run.'), required: true } },
      responses: {
        201: json(MovedRun, 'The new record.'),
        200: json(MovedRun, 'The run that this idempotency key had started.'),
        ...REFUSED,
      },
    },
    async (c) => {
      const { workflow, ...options } = c.req.valid('json');
      options.idempotencyKey = keyOf(c.req.valid('header')['idempotency-key'], options.idempotencyKey);
      const { id, warnings, notices, repeated } = await runs.start(workflow, { ...options, publishedOnly: true });
      c.header('Location', `/api/runs/${id}`);
      return c.json({ ...(await runs.record(id)), warnings, notices }, repeated ? 200 : 201);
    },
  );

  for (const verb of ['approve', 'reject'] as const) {
    api.openapi(
      {
        method: 'post',
        path: `/runs/{id}/${verb}`,
        operationId: `${verb}Gate`,
        summary: verb === 'approve' ? 'Approve an open gate' : 'Reject an open gate',
        request: { params: RunId, body: json(Answer, 'Which gate, and the text of the answer.') },
        responses,
      },
      async (c) => {
        const answer = { ...c.req.valid('json'), approved: verb === 'approve', via: c.get('via'), by: c.get('by') };
        const { id } = await runs.answer(c.req.valid('param').id, answer);
        return c.json(await runs.record(id), 200);
      },
    );
  }

  api.openapi(
    {
      method: 'post',
      path: '/runs/{id}/answer',
      operationId: 'answerQuestion',
      summary: 'Answer an open question',
      request: { params: RunId, body: json(Choice, 'Which question, what is chosen, and the text of the answer.') },
      responses,
    },
    async (c) => {
      const { choose = [], ...rest } = c.req.valid('json');
      const { id } = await runs.answer(c.req.valid('param').id, {
        ...rest,
        choose: [choose].flat(),
        via: c.get('via'),
        by: c.get('by'),
      });
      return c.json(await runs.record(id), 200);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/runs/{id}/signal',
      operationId: 'signalRun',
      summary: 'Send a run an event. One that comes before its wait opens is kept',
      request: { params: RunId, body: { ...json(Signal, 'The event and its data.'), required: true } },
      responses,
    },
    async (c) => {
      const { event, ...options } = c.req.valid('json');
      const { id } = await runs.signal(c.req.valid('param').id, event, options);
      return c.json(await runs.record(id), 200);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/runs/{id}/resume',
      operationId: 'resumeRun',
      summary: 'Resume a run, or run it again from a node',
      request: { params: RunId, body: json(Resume, 'Where from.') },
      responses: { 200: json(MovedRun, 'The record just after resuming.'), ...REFUSED },
    },
    async (c) => {
      const { from, node, rerun, assumeDone, restore } = c.req.valid('json');
      if (from !== undefined && node !== undefined && from !== node)
        throw new Refusal('usage', '"node" is an earlier name for "from". Send only one of them.');
      const options = { from: from ?? node, rerun, assumeDone, restore, publishedOnly: true };
      const { id, warnings, notices } = await runs.resume(c.req.valid('param').id, options);
      return c.json({ ...(await runs.record(id)), warnings, notices }, 200);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/runs/{id}/fork',
      operationId: 'forkRun',
      summary: 'Start a new run from a node of this one, in a new worktree',
      request: { params: RunId, body: { ...json(Fork, 'Where from, and what to do differently.'), required: true } },
      responses: { 201: json(MovedRun, 'The new record.'), ...REFUSED },
    },
    async (c) => {
      const { id, warnings, notices } = await runs.fork(c.req.valid('param').id, {
        ...c.req.valid('json'),
        publishedOnly: true,
      });
      c.header('Location', `/api/runs/${id}`);
      return c.json({ ...(await runs.record(id)), warnings, notices }, 201);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/runs/{id}/cancel',
      operationId: 'cancelRun',
      summary: 'Cancel a run and wait until it has ended',
      request: { params: RunId, body: json(Cancel, 'Why.') },
      responses,
    },
    async (c) => {
      const { id } = c.req.valid('param');
      await runs.cancel(id, c.req.valid('json').message);
      return c.json(await runs.record(id), 200);
    },
  );
}
