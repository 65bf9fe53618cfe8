// Finds the moment that a restore or a fork goes back to, and the work after it that is not going to be done again.
import type { Event } from '../engine/events.ts';
import type { ResumePlan } from '../engine/resume-plan.ts';
import { addressOf } from '../engine/scope.ts';
import type { ScopeState } from '../engine/state.ts';
import type { History, Span } from './history.ts';

export interface Resuming {
  state: ScopeState;
  plan: ResumePlan;
  /** The id of the node or step that it resumes from. */
  from?: string;
  assumeDone: string[];
}

export interface RestorePoint {
  /** The first event of what is taken back. */
  seq: number;
  /** Work that ended after that, and changed files, by nodes that keep their results. */
  staying: Span[];
}

function runsAgain(history: History, { state, plan, from, assumeDone }: Resuming): (span: Span) => boolean {
  const resets = new Map(plan.resets.map((reset) => [reset.node, reset]));
  return (span) => {
    if (assumeDone.includes(addressOf(span.scope, span.node))) return false;
    const top = history.nodeIn('', span) ?? '';
    if (state.shape === 'flow') return from !== undefined || (top === state.flow.at && !span.finished);
    const reset = resets.get(top);
    if (!reset) return state.nodes.get(top)?.status === 'pending' && !span.finished;
    return reset.keep || reset.why === 'recheck' ? !span.finished : true;
  };
}

/** The starts of a node, from its latest back through those that it only repeated: by a resume, or for a rework. */
function startsOf(events: Event[], node: string): number[] {
  let starts: number[] = [];
  let repeats = false;
  let hasFailed = false;
  for (const [at, event] of events.entries()) {
    if (event.scope !== '') continue;
    if (event.type === 'run.resumed') repeats ||= event.from === node || hasFailed;
    if (!('node' in event) || event.node !== node) continue;
    if (event.type === 'node.ended') hasFailed = event.status !== 'succeeded' && !event.next;
    if (event.type === 'node.reset') repeats = event.why !== 'round' && event.why !== 'converge';
    if (event.type !== 'node.started' || event.attempt > 1) continue;
    starts = [at + 1, ...(repeats ? starts : [])];
    repeats = false;
  }
  return starts;
}

/** Gives nothing if the nodes that will run again have not started. */
export function findRestorePoint(events: Event[], history: History, resuming: Resuming): RestorePoint | undefined {
  const isAgain = runsAgain(history, resuming);
  const spans = history.standingSince(0);
  const kept = spans.filter((span) => !isAgain(span) && span.before.id !== span.after?.id);
  const staying = (seq: number): Span[] => kept.filter(({ after }) => (after?.seq ?? seq) >= seq);
  if (resuming.from === undefined) {
    const first = spans.find((span) => !span.finished && isAgain(span) && span.before.id !== span.after?.id);
    return first && { seq: first.before.seq, staying: staying(first.before.seq) };
  }
  const starts = startsOf(events, resuming.from);
  const seq = starts.findLast((start) => staying(start).length === 0) ?? starts[0];
  return seq === undefined ? undefined : { seq, staying: staying(seq) };
}
