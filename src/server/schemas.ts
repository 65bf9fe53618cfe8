// The replies, as the OpenAPI document describes them. The compiler checks each route's reply against its schema.
import { z } from '@hono/zod-openapi';

const text = z.string();
const count = z.number().int();
const time = z.iso.datetime();
const json = z.any();
const shape = z.enum(['graph', 'flow']);

export const RUN_STATUSES = ['running', 'paused', 'succeeded', 'failed', 'cancelled'] as const;
const runStatus = z.enum(RUN_STATUSES);
const nodeStatus = z.enum([...RUN_STATUSES, 'pending', 'skipped']);

const Usage = z
  .object({ inputTokens: count.nullable(), outputTokens: count.nullable(), costUsd: z.number().nullable() })
  .openapi('Usage');

const Diagnostic = z
  .object({ severity: z.enum(['error', 'warning']), code: text, message: text, file: text, line: count, column: count })
  .openapi('Diagnostic');

export const Failure = z.object({ error: text, kind: text, diagnostics: z.array(Diagnostic) }).openapi('Failure');

const OutlineNode = z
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

export const RunSummary = z
  .object({
    id: text,
    workflow: text,
    shape,
    status: runStatus,
    error: text.nullable(),
    definitionHash: text,
    startedAt: time,
    endedAt: time.nullable(),
    wallMs: z.number(),
    project: text,
    drive: z.enum(['engine', 'agent']),
    scripted: z.boolean().optional(),
    usage: Usage,
    interruption: z.enum(['process-lost', 'shutdown', 'terminated']).optional(),
    labels: z.record(text, text).optional(),
    forkedFrom: z.object({ run: text, node: text }).optional(),
  })
  .openapi('RunSummary');

const WaitingGate = z
  .object({
    node: text,
    message: text,
    scope: text,
    id: text,
    ticket: text,
    viaPerson: z.boolean(),
    openedAt: time,
    covers: z.array(z.object({ node: text, command: text, times: count.nullable() })),
    onReject: z.enum(['cancel', 'rework']).optional(),
    reworksLeft: count.nullable(),
    failed: z.array(text),
    changed: z.array(text),
    onApprove: z.enum(['finish', 'repeat']).optional(),
    schema: z.record(text, json).optional(),
  })
  .openapi('WaitingGate');

const NodeRecord = z
  .object({
    id: text,
    name: text,
    kind: text,
    visit: count,
    status: nodeStatus,
    output: json,
    outputFile: text.optional(),
    stderr: text.optional(),
    error: text.nullable(),
    reason: text.nullable(),
    attempts: count,
    turns: count,
    startedAt: time.nullable(),
    endedAt: time.nullable(),
    prompt: text.nullable(),
    provider: text.nullable(),
    model: text.nullable(),
    agentSession: z.object({ id: text, command: text.optional() }).optional(),
    denials: z.array(z.object({ tool: text, calls: count })).optional(),
    usage: Usage,
    answer: z.object({ approved: z.boolean(), via: text, at: time }).optional(),
    children: z
      .array(z.object({ scope: text, index: count, workflow: text, status: runStatus, item: text.optional() }))
      .optional(),
    earlier: z
      .array(z.object({ visit: count, status: nodeStatus, startedAt: time.nullable(), endedAt: time.nullable() }))
      .optional(),
  })
  .openapi('NodeRecord');

export const RunRecord = RunSummary.extend({
  scope: text,
  file: text,
  output: json,
  outputFile: text.optional(),
  inputs: z.record(text, json),
  arguments: text,
  cwd: text,
  checkpoints: z.boolean().optional(),
  onCluster: z.boolean().optional(),
  criticalPathMs: z.number(),
  criticalPath: z.array(text),
  waiting: z.array(WaitingGate),
  outline: z.array(OutlineNode),
  nodes: z.array(NodeRecord),
  seq: count.describe('The last event that this record reflects. Follow the feed from here.'),
}).openapi('RunRecord');

export const MovedRun = RunRecord.extend({
  warnings: z.array(Diagnostic),
  notices: z.array(text).describe('Remarks with no position, such as a finished node that was edited.'),
}).openapi('MovedRun');

export const FeedEvent = z.looseObject({ seq: count, at: time, type: text, scope: text }).openapi('FeedEvent');

export const NodeDetail = z
  .object({
    node: NodeRecord,
    visits: z.array(NodeRecord.pick({ visit: true, status: true })),
    events: z.array(FeedEvent).describe("This visit's events, but for its streamed text."),
  })
  .openapi('NodeDetail');

const Cause = z.object({
  depth: count,
  scope: text,
  node: text.nullable(),
  status: NodeRecord.shape.status,
  text,
  detail: text.optional(),
  root: z.boolean(),
});

const NodeSpending = z.object({
  scope: text,
  node: text,
  ms: z.number(),
  turns: count,
  usage: Usage,
  onCriticalPath: z.boolean(),
});

export const Explanation = z
  .object({
    run: text,
    status: runStatus,
    causes: z.array(Cause).describe('Depth first: the entries one deeper that follow a cause are its own causes.'),
    omitted: count,
    spending: z.object({
      wallMs: z.number(),
      criticalPathMs: z.number(),
      waitedMs: z.number(),
      usage: Usage,
      nodes: z.array(NodeSpending),
    }),
    next: z.array(z.object({ why: text, command: z.array(text) })),
  })
  .openapi('Explanation');

export const OutputWindow = z.object({ text, offset: count, next: count, bytes: count }).openapi('OutputWindow');

export const LogMatches = z
  .object({ matches: z.array(z.object({ offset: count, line: text })), next: count.nullable() })
  .openapi('LogMatches');

export const Artifact = z.object({ path: text, bytes: count, modifiedAt: time }).openapi('Artifact');

const given = { inputs: z.record(text, json), arguments: text };

export const InboxEntry = WaitingGate.extend({
  run: text,
  workflow: text,
  project: text,
  scripted: z.boolean().optional(),
  trail: z.array(text),
  names: z.record(text, text),
  ...given,
  child: z.object({ workflow: text, ...given }).optional(),
  subjects: z.array(
    NodeRecord.pick({
      id: true,
      name: true,
      status: true,
      error: true,
      provider: true,
      output: true,
      outputFile: true,
    }),
  ),
}).openapi('InboxEntry');

export const GateState = z
  .object({
    state: z.enum(['open', 'answered', 'withdrawn']),
    answer: z.object({ approved: z.boolean(), via: text, at: time, message: text.nullable() }).optional(),
  })
  .openapi('GateState');

export const ProjectSummary = z.object({ project: text, workflows: z.array(text) }).openapi('ProjectSummary');

export const BoardEntry = z
  .object({
    key: text,
    workflow: text,
    run: text.nullable(),
    publishedAt: time.nullable(),
    value: json,
    ...given,
    byAgent: z.boolean(),
    scripted: z.boolean().optional(),
    orphaned: z.boolean(),
    latest: RunSummary.optional(),
  })
  .openapi('BoardEntry');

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

export const Plan = PlanWorkflow.extend({ children: z.array(PlanWorkflow), diagnostics: z.array(Diagnostic) }).openapi(
  'Plan',
);

export const ServerInfo = z.object({ version: text, project: text }).openapi('ServerInfo');
