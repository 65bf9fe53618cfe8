// What a run's agents, commands and people did, as the stubs of a case.

import { addressOf } from '../../engine/scope.ts';
import { isObject, parseJson } from '../../expression/evaluate.ts';
import { hasSignal } from '../../expression/signal.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import type { FeedEvent } from '../../record/record.ts';
import { workflowCalled } from '../../runtime/stand-ins/names.ts';
import { present } from '../../workflow/fields.ts';
import type { GraphNode, Program, Step, Wait, Workflow } from '../../workflow/model.ts';
import { NODE_TRAITS } from '../../workflow/traits.ts';
import { unitsById } from '../../workflow/units.ts';
import { textOf } from '../words.ts';

type Section = 'answers' | 'shell' | 'approvals' | 'signals';
type NodeEvent = Extract<FeedEvent, { node: string }>;
type Ending = Extract<FeedEvent, { type: 'node.ended' }>;
type Stub = [Section, Json];

interface Entry {
  scope: string;
  node: string;
  stub?: Stub;
  /** It stopped its node, so a resume does it again. */
  failed: boolean;
}

/** The reasons for which a resume replaces a node's earlier work. A case replays the run as if it had gone straight. */
const REDONE = new Set(['resume', 'from', 'always_run', 'collector']);

function shellStub(stdout: Json, stderr: Json, exitCode: Json): Stub {
  return [
    'shell',
    { stdout: textOf(stdout), ...(stderr && { stderr }), ...(exitCode !== 0 && { exitCode: exitCode ?? 1 }) },
  ];
}

function stubsOfNode(node: GraphNode, event: NodeEvent): Stub[] {
  const until = 'until' in node ? node.until : undefined;
  if (event.type === 'turn.ended' && node.kind === 'approval' && !event.error) return [['answers', 'Reworked.']];
  if (event.type === 'loop.iterated') {
    const reply = textOf(event.output);
    const isSignalled = until?.signal !== undefined && hasSignal(reply, until.signal);
    // A reply that was held to a schema is stored without its signal, and so is every reply in some dialects.
    const isLost = event.finished && !isSignalled && until?.signal !== undefined && (!until.bash || until.stripsSignal);
    const tests =
      isSignalled || (isLost && node.kind === 'loop') || !until?.bash
        ? []
        : [shellStub(event.error ?? '', '', event.finished ? 0 : 1)];
    if (node.kind !== 'loop') return tests;
    const lost = isLost ? `\n<promise>${until?.signal}</promise>` : '';
    return [['answers', reply + lost], ...tests];
  }
  if (event.type !== 'node.ended' || event.status === 'skipped' || event.status === 'cancelled') return [];
  const { output = null, stderr = null, error } = event;
  const { performer } = NODE_TRAITS[node.kind];
  if (performer === 'process')
    return [shellStub(output, stderr, error ? Number(/exited with code (\d+)/.exec(error)?.[1] ?? 1) : 0)];
  if (node.kind === 'loop') return error && !event.exhausted ? [['answers', { $error: error }]] : [];
  return performer === 'agent' ? [['answers', error ? { $error: error } : textOf(output)]] : [];
}

function resultOf(step: Step, { output, summary, error, next, reviewValue }: Ending): Json {
  if (error !== undefined && !next && output === undefined && summary === undefined) return { $error: error };
  if (error !== undefined) return present({ status: 'failure', output, summary }) as JsonObject;
  if (step.type === 'review' && isObject(reviewValue)) {
    const { iterations: _iterations, forcedApproval: _forced, ...verdict } = reviewValue;
    return present({ output: verdict, summary }) as JsonObject;
  }
  if (step.type !== 'decision')
    return present({ output: output ?? (summary === undefined ? '' : undefined), summary }) as JsonObject;
  const taken = step.transitions.find(({ to, label }) => to === next?.to && label === next.label);
  const branchLabel = step.branches.find(({ transitionId }) => transitionId === taken?.id)?.label;
  return present({ branchLabel, output, summary }) as JsonObject;
}

function stubsOfStep(step: Step, event: NodeEvent): Stub[] {
  if (event.type !== 'node.ended' || event.status === 'skipped' || event.status === 'cancelled') return [];
  if ('limits' in step) return [['answers', resultOf(step, event)]];
  if (step.type !== 'shell') return [];
  const { stdout = '', stderr = '', exitCode = event.error ? 1 : 0 } = isObject(event.output) ? event.output : {};
  return [shellStub(stdout, stderr, exitCode)];
}

/** A wait that ran out needs no signal, and a check that never passes. */
function stubsOfWait({ on }: Wait<unknown>, event: NodeEvent): Stub[] {
  if (event.type !== 'node.ended' || event.status === 'skipped' || event.status === 'cancelled') return [];
  const output = typeof event.output === 'string' ? parseJson(event.output) : event.output;
  const isSatisfied = isObject(output) && output.status === 'satisfied';
  if ('check' in on) return [shellStub('', '', isSatisfied ? 0 : 1)];
  return 'event' in on && isSatisfied ? [['signals', output.payload ?? null]] : [];
}

function stubsOf(member: GraphNode | Step, event: NodeEvent): Stub[] {
  if ('wait' in member) return stubsOfWait(member.wait, event);
  return 'type' in member ? stubsOfStep(member, event) : stubsOfNode(member, event);
}

function answerStub(event: Extract<FeedEvent, { type: 'gate.answered' | 'ask.answered' }>): Json {
  if (event.type === 'ask.answered') return { choose: event.chosen, ...(event.text && { message: event.text }) };
  const verdict = event.approved ? 'approve' : 'reject';
  return event.text ? { [verdict]: event.text } : verdict;
}

function afterResume(entries: Entry[], event: FeedEvent, isFlow: boolean): Entry[] {
  const isOwn = (entry: Entry, node: string): boolean => entry.scope === event.scope && entry.node === node;
  if (event.type === 'node.reset' && (REDONE.has(event.why) || event.why === 'stale')) {
    const isBelow = ({ scope }: Entry): boolean => scope.startsWith(`${event.scope}${event.node}[`);
    return entries.filter((entry) =>
      event.keep ? !(isOwn(entry, event.node) && entry.failed) : !isOwn(entry, event.node) && !isBelow(entry),
    );
  }
  if (event.type !== 'run.resumed' || !isFlow) return entries;
  const { from, scope } = event;
  if (from === undefined) return entries.filter((entry) => entry.scope !== scope || !entry.failed);
  const start = entries.findLastIndex((entry) => isOwn(entry, from) && !entry.stub);
  return entries.filter((entry, index) => start < 0 || index < start || !entry.scope.startsWith(scope));
}

async function entriesOf(events: AsyncIterable<FeedEvent>, program: Program): Promise<Entry[]> {
  const workflows = new Map<string, Workflow | undefined>();
  let entries: Entry[] = [];
  for await (const event of events) {
    if (event.type === 'run.started') workflows.set(event.scope, workflowCalled(program, event.call));
    const workflow = workflows.get(event.scope);
    entries = afterResume(entries, event, workflow?.shape === 'flow');
    const member = 'node' in event && workflow ? unitsById(workflow).get(event.node) : undefined;
    if (!member || !('node' in event)) continue;
    const { scope, node } = event;
    if (event.type === 'node.started' && event.attempt === 1) entries.push({ scope, node, failed: false });
    if (event.type === 'gate.opened') entries.push({ scope, node, stub: ['approvals', 'wait'], failed: true });
    const asked =
      (event.type === 'gate.answered' || event.type === 'ask.answered') &&
      entries.findLast((entry) => entry.scope === scope && entry.node === node && entry.stub?.[0] === 'approvals');
    if (asked)
      Object.assign(asked, { stub: ['approvals', answerStub(event)], failed: 'approved' in event && !event.approved });
    const failed = event.type === 'node.ended' && event.status === 'failed' && !event.next;
    for (const stub of stubsOf(member, event)) entries.push({ scope, node, stub, failed });
  }
  return entries;
}

export async function recordedStubs(
  events: AsyncIterable<FeedEvent>,
  program: Program,
): Promise<Partial<Record<Section, JsonObject>>> {
  const sections = new Map<Section, Map<string, Json[]>>();
  for (const { scope, node, stub } of await entriesOf(events, program)) {
    if (!stub) continue;
    const lists = sections.get(stub[0]) ?? new Map<string, Json[]>();
    sections.set(stub[0], lists);
    if (!lists.get(addressOf(scope, node))?.push(stub[1])) lists.set(addressOf(scope, node), [stub[1]]);
  }
  const entry = (section: Section, list: Json[]): Json =>
    list.length === 1 ? (list[0] ?? null) : section === 'signals' ? { $each: list } : list;
  const written = (section: Section, lists: Map<string, Json[]>): JsonObject =>
    Object.fromEntries([...lists].map(([name, list]) => [name, entry(section, list)]));
  return Object.fromEntries([...sections].map(([section, lists]) => [section, written(section, lists)]));
}
