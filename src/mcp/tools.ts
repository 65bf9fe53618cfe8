import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import type { Tramline } from '../app/api.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Json } from '../record/record.ts';
import { describeCatalog } from './catalog.ts';

/** A tool answers with data, or with the id of the run whose state is the answer. */
export type ToolAnswer = { data: object } | { run: string };

export interface Tool {
  description: string;
  input: z.ZodObject;
  readOnly?: true;
  call(tramline: Tramline, given: Record<string, unknown>): Promise<ToolAnswer>;
}

/** Clients add arguments of their own, which are ignored. `inputs` for `input` must not be. */
function refuseMisspelt(given: string[], known: string[]): void {
  for (const key of given.filter((name) => !known.includes(name))) {
    const meant = known.find((name) => !given.includes(name) && distance(name.toLowerCase(), key.toLowerCase()) <= 1);
    if (meant) throw new Refusal('usage', `There is no argument "${key}". Send it as "${meant}".`);
  }
}

function tool<Shape extends z.ZodRawShape>(
  about: { description: string; readOnly?: true },
  shape: Shape,
  call: (tramline: Tramline, given: z.output<z.ZodObject<Shape>>) => Promise<ToolAnswer>,
): Tool {
  const input = z.object(shape);
  return {
    ...about,
    input,
    async call(tramline: Tramline, given: Record<string, unknown>): Promise<ToolAnswer> {
      refuseMisspelt(Object.keys(given), Object.keys(shape));
      // Some models must fill every argument, and send null or "" for one that they would leave out.
      const filled = Object.entries(given).filter(([, value]) => value !== null && value !== '');
      const parsed = input.safeParse(Object.fromEntries(filled));
      if (!parsed.success) throw new Refusal('usage', `The arguments are wrong.\n${z.prettifyError(parsed.error)}`);
      return call(tramline, parsed.data);
    },
  };
}

/** Models often send an object as its JSON text. */
function decode(given: unknown): unknown {
  try {
    return typeof given === 'string' ? JSON.parse(given) : given;
  } catch {
    return given;
  }
}

const object = z.preprocess(decode, z.looseObject({})).meta({ type: 'object' });
const instanceId = z.string();
const workflow = z.string().describe('A name from ccw_list');
const source = z.string().describe('The whole file, as YAML or JSON');

export const TOOLS: ReadonlyMap<string, Tool> = new Map(
  Object.entries({
    ccw_list: tool({ description: 'List the workflows and their inputs.', readOnly: true }, {}, async (tramline) => ({
      data: { workflows: await describeCatalog(tramline) },
    })),

    ccw_start: tool(
      { description: 'Start a workflow. The reply has its first steps.' },
      {
        workflow,
        input: object.optional().describe("The workflow's inputs, by name"),
        arguments: z.string().optional().describe("The user's free text"),
        drive: z
          .enum(['agent', 'engine'])
          .optional()
          .describe('agent: you do the steps. engine: Tramline launches agents. Usually left out.'),
      },
      async ({ runs }, { workflow: target, input, arguments: text, drive }) => ({
        run: (
          await runs.start(target, {
            inputs: input as Record<string, Json>,
            arguments: text,
            drive: drive ?? 'auto',
            publishedOnly: true,
          })
        ).id,
      }),
    ),

    ccw_continue: tool(
      { description: "Report a step's result, or the user's answer at a gate. The reply has the next steps." },
      { instanceId, ticket: z.string(), result: object.describe("As the step's prompt says") },
      async ({ runs }, given) => ({
        run: (await runs.submit(given.instanceId, given.ticket, given.result as Record<string, Json>)).id,
      }),
    ),

    ccw_status: tool(
      { description: "A run's current state. Without instanceId, the runs that are open in this project." },
      { instanceId: instanceId.optional() },
      async ({ runs, project }, given) => {
        if (given.instanceId) return { run: given.instanceId };
        const open = await runs.list({ project, status: ['running', 'paused'], limit: Number.MAX_SAFE_INTEGER });
        const shown = open.map(({ id, workflow: name, status, startedAt }) => ({
          instanceId: id,
          workflow: name,
          status: status === 'paused' ? 'waiting' : status,
          startedAt,
        }));
        return { data: { runs: shown } };
      },
    ),

    ccw_cancel: tool({ description: 'Cancel a run.' }, { instanceId }, async ({ runs }, given) => {
      await runs.cancel(given.instanceId, 'The run was cancelled by the host agent.');
      return { run: given.instanceId };
    }),

    ccw_resume: tool(
      { description: 'Go on with a failed or cancelled run from where it stopped.' },
      { instanceId },
      async ({ runs }, given) => {
        const { id, status } = await runs.progress(given.instanceId);
        // To go on with an open run is to be shown its steps.
        if (status !== 'running' && status !== 'paused') await runs.resume(id, { publishedOnly: true });
        return { run: id };
      },
    ),

    ccw_validate: tool(
      { description: 'Check a workflow without saving or running it.', readOnly: true },
      { source },
      async ({ workflows }, given) => ({
        data: await workflows.validateSource(given.source),
      }),
    ),

    ccw_save: tool(
      {
        description:
          'Save a workflow in the project as a draft. It cannot be started until the user runs "tramline publish".',
      },
      { source, name: z.string().optional().describe("The file's name. The workflow's own is in its source.") },
      async ({ workflows }, given) => ({
        data: { ...(await workflows.saveDraft(given.source, given.name)), status: 'draft' },
      }),
    ),

    ccw_explain: tool(
      { description: 'Why a run, or one node of it, ended as it did.', readOnly: true },
      { instanceId, node: z.string().optional() },
      async ({ runs }, given) => ({ data: await runs.explain(given.instanceId, { node: given.node }) }),
    ),

    ccw_plan: tool(
      { description: 'What a workflow would do, without running it.', readOnly: true },
      { workflow },
      async ({ workflows }, given) => ({
        data: await workflows.plan(given.workflow, { publishedOnly: true }),
      }),
    ),
  }),
);

export function listTools(): {
  name: string;
  description: string;
  inputSchema: { type: 'object' };
  annotations?: object;
}[] {
  return [...TOOLS].map(([name, { description, input, readOnly }]) => {
    const { $schema: _, ...schema } = z.toJSONSchema(input, { io: 'input' });
    return {
      name,
      description,
      inputSchema: { ...schema, type: 'object' },
      annotations: readOnly && { readOnlyHint: true },
    };
  });
}
