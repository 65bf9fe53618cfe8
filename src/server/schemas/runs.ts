import { z } from '@hono/zod-openapi';
import { count, Diagnostic, json, nodeStatus, OutlineNode, runStatus, shape, text, time, Usage } from './common.ts';
import { Recall } from './memory.ts';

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
    waitedMs: z.number().describe('The part of wallMs in which the run was paused.'),
    asleep: z.boolean().optional().describe('It is paused, and nothing is open for a person to answer.'),
    wakesAt: time.optional().describe('For a paused run: when it is next due.'),
    project: text,
    drive: z.enum(['engine', 'agent']),
    scripted: z.boolean().optional(),
    usage: Usage,
    interruption: z.enum(['process-lost', 'shutdown', 'terminated']).optional(),
    labels: z.record(text, text).optional(),
    trigger: z.object({ name: z.string(), key: z.string() }).nullable(),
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
    until: time.optional(),
    options: z
      .array(z.object({ id: text, label: text }))
      .optional()
      .describe('Set for a question.'),
    multiple: z.boolean().optional(),
    default: text.optional(),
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
    recalled: Recall.optional(),
    usage: Usage,
    answer: z.object({ approved: z.boolean(), via: text, by: text.optional(), at: time }).optional(),
    asleep: z.boolean().optional(),
    choice: z.object({ chosen: z.array(text), via: text, by: text.optional(), at: time }).optional(),
    waitedMs: z.number().optional(),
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
  sleeping: z.array(z.object({ node: text, until: time.nullable(), event: text.nullable(), reason: text.nullable() })),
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
    recalls: z.array(Recall.extend({ scope: text, node: text, visit: count })),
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
  checkpoints: z.boolean().optional(),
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
    chosen: z.array(text).optional(),
    answer: z
      .object({ approved: z.boolean(), via: text, by: text.optional(), at: time, message: text.nullable() })
      .optional(),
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
