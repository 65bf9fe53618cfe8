import { z } from '@hono/zod-openapi';
import { count, Diagnostic, json, OutlineNode, shape, text } from './common.ts';

export const WorkflowSummary = z
  .object({
    name: text,
    description: text,
    shape,
    scope: z.enum(['bundled', 'package', 'global', 'project']),
    status: z.enum(['draft', 'published']),
    file: text,
    snapshot: text.optional(),
    problem: text.optional(),
    tags: z.array(text).optional(),
    shadowedBy: text.optional(),
  })
  .openapi('WorkflowSummary');

export const Validation = z.object({ ok: z.boolean(), diagnostics: z.array(Diagnostic) }).openapi('Validation');

export const CatalogHealth = Validation.extend({
  workflows: z.array(
    z.object({
      file: text,
      errors: count,
      warnings: count,
      lacks: z.enum(['agent', 'other']).nullable().describe('What would refuse a run here and now.'),
    }),
  ),
}).openapi('CatalogHealth');

const InputDeclaration = z.object({
  required: z.boolean(),
  default: json.optional(),
  description: text.optional(),
  type: text.optional(),
  enum: z.array(json).optional(),
});

export const WorkflowDetail = WorkflowSummary.extend({
  ...Validation.shape,
  source: text,
  definitionHash: text.nullable(),
  programHash: text.nullable(),
  inputs: z.record(text, InputDeclaration).nullable(),
  outline: z.array(OutlineNode),
}).openapi('WorkflowDetail');

const PlanNode = z
  .object({
    id: text,
    kind: text,
    irreversible: z.boolean(),
    agent: z
      .object({
        provider: text.nullable(),
        providerFrom: text,
        model: text.nullable(),
        modelFrom: text,
        tools: z.array(text),
        toolsFrom: text,
        fallback: z.array(z.object({ provider: text.nullable(), model: text.nullable() })).optional(),
        onQuota: z.enum(['fail', 'wait']).optional(),
      })
      .optional(),
    commands: z.array(z.object({ kind: text, text: text.nullable(), file: text.optional() })),
    gate: z.object({ message: text, via: z.enum(['person', 'any']) }).optional(),
    child: text.optional(),
    details: z.array(z.object({ label: text, text })),
  })
  .openapi('PlanNode');

const PlanWorkflow = z
  .object({
    workflow: text,
    shape,
    file: text,
    definitionHash: text,
    maxAgentTurns: z.number().nullable(),
    maxAgentTurnsReason: text.nullable(),
    nodes: z.array(PlanNode),
  })
  .openapi('PlanWorkflow');

export const Plan = PlanWorkflow.extend({
  children: z.array(PlanWorkflow),
  triggers: z.array(z.object({ name: text, kind: text, on: text })).optional(),
  diagnostics: z.array(Diagnostic),
}).openapi('Plan');

export const ServerInfo = z.object({ version: text, project: text }).openapi('ServerInfo');
