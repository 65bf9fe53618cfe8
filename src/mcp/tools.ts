import * as z from 'zod';
import { parseJson } from '../expression/json.ts';
import type { Json } from '../record/record.ts';
import { AUTHORING_TOOLS } from './authoring.ts';
import { describeCatalog } from './catalog.ts';
import { fittedChanges } from './fit.ts';
import { instanceId, type Tool, tool, workflow } from './tool.ts';

/** Models often send an object as its JSON text. */
function decode(given: unknown): unknown {
  return typeof given === 'string' ? (parseJson(given) ?? given) : given;
}

const object = z.preprocess(decode, z.looseObject({})).meta({ type: 'object' });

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

    ccw_cancel: tool(
      { description: 'Cancel a run.' },
      { instanceId, message: z.string().optional().describe('The reason') },
      async ({ runs }, given) => {
        await runs.cancel(given.instanceId, given.message ?? 'The run was cancelled by the host agent.');
        return { run: given.instanceId };
      },
    ),

    ccw_resume: tool(
      { description: 'Go on with a failed or cancelled run from where it stopped.' },
      { instanceId, from: z.string().optional().describe('Run this node and all below it again') },
      async ({ runs }, { instanceId: run, from }) => {
        const { id, status } = await runs.progress(run);
        // Resuming an open run only shows its steps. With `from` it is refused.
        if (from !== undefined || (status !== 'running' && status !== 'paused'))
          await runs.resume(id, { from, publishedOnly: true });
        return { run: id };
      },
    ),

    ccw_explain: tool(
      { description: 'Why a run, or one node of it, ended as it did.', readOnly: true },
      { instanceId, node: z.string().optional() },
      async ({ runs }, given) => ({ data: await runs.explain(given.instanceId, { node: given.node }) }),
    ),

    ccw_changes: tool(
      { description: 'What a run, or one node of it, changed in the files, as a patch.', readOnly: true },
      { instanceId, node: z.string().optional() },
      async ({ runs }, given) => ({
        data: await fittedChanges(runs, given.instanceId, await runs.changes(given.instanceId, { node: given.node })),
      }),
    ),

    ccw_plan: tool(
      { description: 'What a workflow would do, without running it.', readOnly: true },
      { workflow },
      async ({ workflows }, given) => ({
        data: await workflows.plan(given.workflow, { publishedOnly: true }),
      }),
    ),

    ...AUTHORING_TOOLS,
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
