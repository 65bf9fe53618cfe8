// The tools with which a host agent writes a workflow, and finds out why one went wrong.
import * as z from 'zod';
import { findNode } from '../app/find-node.ts';
import { Refusal } from '../errors/refusal.ts';
import { endOf, startOf } from '../errors/shorten.ts';
import { asText } from '../expression/evaluate.ts';
import { instanceId, type Tool, tool, workflow } from './tool.ts';

/** A long text is given in parts of this size, well under what hosts cut. */
const PART = 12_000;
const LONGEST_ERROR = 2000;

const source = z.string().describe('The whole file, as YAML or JSON');

export const AUTHORING_TOOLS: Record<string, Tool> = {
  ccw_format: tool(
    { description: 'The format of a workflow file, with an example. Read it before you write one.', readOnly: true },
    {
      shape: z
        .enum(['graph', 'flow'])
        .optional()
        .describe('graph (the default): nodes with dependencies, side by side. flow: one step at a time, with loops.'),
    },
    async (_tramline, { shape = 'graph' }) => ({ data: (await import('./format.ts')).formatOf(shape) }),
  ),

  ccw_source: tool(
    { description: "A workflow's source, to change or to learn from.", readOnly: true },
    { workflow, offset: z.coerce.number().int().min(0).optional().describe('The "next" of a long file') },
    async ({ workflows }, { workflow: name, offset = 0 }) => {
      // `describe` also takes a path, with which a host could read any file.
      const found = (await workflows.list()).find((one) => one.name === name);
      if (!found) throw new Refusal('not-found', `There is no workflow named "${name}". ccw_list has the names.`);
      const { file, status, dialect } = found;
      const { source: text } = await workflows.describe(file, { dialect });
      const next = offset + PART < text.length ? offset + PART : undefined;
      return { data: { name, file, status, dialect, source: text.slice(offset, next), next } };
    },
  ),

  ccw_validate: tool(
    { description: 'Check a workflow without saving or running it.', readOnly: true },
    { source },
    async ({ workflows }, given) => ({ data: await workflows.validateSource(given.source) }),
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

  ccw_log: tool(
    { description: 'What one node of a run printed or replied: its end, unless an offset is given.', readOnly: true },
    { instanceId, node: z.string(), offset: z.coerce.number().int().optional().describe('In bytes; 0 is the start') },
    async ({ runs }, { instanceId: run, node, offset = -PART }) => {
      const place = await findNode(runs, run, node);
      const visit = (await runs.visits(run, place.node, place.scope)).at(-1);
      const log = await runs.output(run, { ...place, offset, length: PART });
      // A step that a host agent took streamed nothing, and has only its result.
      const output = log.bytes === 0 ? endOf(asText(visit?.output), PART) || undefined : undefined;
      const error = visit?.error ? startOf(visit.error, LONGEST_ERROR) : undefined;
      return { data: { status: visit?.status ?? 'pending', error, output, ...log } };
    },
  ),
};
