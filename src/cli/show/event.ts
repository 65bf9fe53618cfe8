import { startOf } from '../../errors/shorten.ts';
import { writeJson } from '../../expression/json.ts';
import { answererOf } from '../../record/answerer.ts';
import type { FeedEvent, Json, Usage } from '../../record/record.ts';
import { sleepWords } from '../../record/sleeping.ts';
import { cost, count, duration, oneLine, statusWord } from './text.ts';

export type NodeFeedEvent = Extract<FeedEvent, { node: string }>;

const TOOL_INPUT_SHOWN = 160;
const TOOL_OUTPUT_LINES = 10;

export function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : value === undefined || value === null ? '' : writeJson(value);
}

/** A tool and what it was called on: the command, path or pattern where the input has one. */
export function toolCall(tool: string, input: Json): string {
  const fields = typeof input === 'object' && input !== null && !Array.isArray(input) ? input : {};
  const subject = fields.command ?? fields.pattern ?? fields.file_path ?? fields.path ?? fields.url ?? input;
  return oneLine(`${tool} ${textOf(subject)}`, TOOL_INPUT_SHOWN);
}

function firstLines(text: string): string {
  const lines = text.trimEnd().split('\n');
  const shown = lines.slice(0, TOOL_OUTPUT_LINES).map((line) => startOf(line, TOOL_INPUT_SHOWN));
  const left = lines.length - shown.length;
  return [...shown, ...(left > 0 ? [`… ${count(left, 'more line')}; logs --json has all of it`] : [])].join('\n');
}

function spent({ inputTokens, outputTokens, costUsd }: Usage): string[] {
  const tokens = (inputTokens ?? 0) + (outputTokens ?? 0);
  return [...(tokens > 0 ? [count(tokens, 'token')] : []), ...(costUsd === null ? [] : [cost(costUsd)])];
}

export interface Description {
  /** Safe to print. */
  headline: string;
  /** As it came, and maybe several lines. */
  detail?: string;
  /** Shown in the log, but left out of a run's progress. */
  minor?: true;
}

/** One event in words, but for streamed output. `tookMs` is known for the end of a node whose start was seen. */
export function describeEvent(event: Exclude<FeedEvent, { type: 'node.output' }>, tookMs?: number): Description {
  switch (event.type) {
    case 'run.started':
      return { headline: `${oneLine(event.workflow)} started` };
    case 'run.resumed':
      return { headline: `resumed${event.from ? ` from ${oneLine(event.from)}` : ''}` };
    case 'run.forked':
      return { headline: `forked from ${event.run}, at ${oneLine(event.from)}` };
    case 'checkpoint.taken':
      return {
        headline: `checkpoint ${event.id?.slice(0, 12) ?? 'not taken'} (${event.when})`,
        detail: event.missing,
        minor: true,
      };
    case 'workspace.assigned':
    case 'worktree.opened':
      return { headline: `works in the worktree ${event.workspace}`, minor: true };
    case 'worktree.closed':
      return { headline: `left the worktree ${event.workspace}`, minor: true };
    case 'changes.gathered':
      return {
        headline: event.keptAside ? 'its changes are kept aside' : 'its changes are ready to merge',
        minor: true,
      };
    case 'merge.started':
      return { headline: 'merging changes', minor: true };
    case 'merge.undone':
      return { headline: 'no changes were merged', minor: true };
    case 'restore.requested':
      return { headline: 'the files are to be restored', minor: true };
    case 'files.restored':
      return { headline: 'files restored', detail: `What was there is in the commit ${event.saved}.`, minor: true };
    case 'run.paused':
      return { headline: 'paused', minor: true };
    case 'run.continued':
      return { headline: 'continued', minor: true };
    case 'run.stopping':
      return { headline: 'stopping', detail: event.error, minor: true };
    case 'run.ended':
      return { headline: statusWord(event.status), detail: event.error, ...(event.scope ? {} : { minor: true }) };
    case 'run.notice':
    case 'node.notice':
      return { headline: 'note', detail: event.message };
    case 'node.started':
      return { headline: event.attempt > 1 ? `started attempt ${event.attempt}` : 'started' };
    case 'node.retrying':
      return { headline: `failed, and is tried again in ${duration(event.delayMs)}`, detail: event.error };
    case 'node.ended': {
      const took = tookMs === undefined ? '' : ` in ${duration(tookMs)}`;
      const branch = event.next?.label ? ` → ${oneLine(event.next.label)}` : '';
      const forced = event.review?.forcedApproval ? ' (forced: the review used all its iterations)' : '';
      const detail = event.error ?? event.reason ?? textOf(event.summary);
      return { headline: statusWord(event.status) + took + branch + forced, detail };
    }
    case 'node.reset':
      return { headline: `will run again (${event.why.replace('_', ' ')})`, minor: true };
    case 'turn.started':
      return { headline: 'turn started', minor: true };
    case 'turn.prompted':
      return { headline: `prompt for ${oneLine(event.provider)}`, detail: textOf(event.prompt), minor: true };
    case 'turn.ended': {
      const session = event.agentSession ? [`session ${event.agentSession.id}`] : [];
      const facts = oneLine([event.model ?? event.provider, ...spent(event.usage), ...session].join(', '));
      return { headline: `turn ended (${facts})`, detail: event.error ?? event.mismatch };
    }
    case 'step.offered':
      return { headline: 'offered to the host agent' };
    case 'gate.opened':
      return { headline: 'waits for an answer', detail: textOf(event.message) };
    case 'gate.outdated':
      return { headline: 'is asked again', detail: event.changed.join('\n') };
    case 'gate.answered':
      return {
        headline: `${event.approved ? 'approved' : 'rejected'} (${answererOf(event)})`,
        detail: textOf(event.text),
      };
    case 'ask.answered':
      return {
        headline: `answered ${oneLine(event.chosen.join(', '))} (${answererOf(event)})`.replace('  ', ' '),
        detail: textOf(event.text),
      };
    case 'wait.opened':
      return { headline: oneLine(sleepWords(event)), ...(event.brief && { minor: true }) };
    case 'wait.ended':
      return { headline: `woke by ${event.by}`, minor: true };
    case 'signal.received':
      return { headline: `signal ${oneLine(event.event)}` };
    case 'loop.iterated':
      return { headline: `iteration ${event.iteration} ended` };
    case 'loop.repeated':
      return { headline: `round ${event.round} begins` };
    case 'child.started':
      return { headline: `started the child ${oneLine(event.child)}`, minor: true };
    case 'child.ended':
      return { headline: `the child ${oneLine(event.child)} ${statusWord(event.status)}`, minor: true };
    case 'tool.called':
      return { headline: `tool ${toolCall(event.tool, event.input)}` };
    case 'tool.ended':
      return {
        headline: `tool ${oneLine(event.tool)} ${event.failed ? 'failed' : 'ended'}`,
        detail: firstLines(textOf(event.output)),
        minor: true,
      };
    case 'host.refused':
      return { headline: `the sandbox refused ${event.host}` };
    case 'memory.recalled': {
      const entries = `${event.count} ${event.count === 1 ? 'entry' : 'entries'}`;
      return { headline: `recalled ${entries} from memory${event.again ? ', as before the resume' : ''}` };
    }
    case 'memory.drafted':
      return event.known
        ? { headline: `the memory has this entry already: ${event.memoryId}`, minor: true }
        : { headline: `drafted the memory entry ${event.memoryId}, to be reviewed with: tramline memory list` };
    case 'tool.denied':
      return { headline: `not allowed: tool ${toolCall(event.tool, event.input)}` };
  }
}
