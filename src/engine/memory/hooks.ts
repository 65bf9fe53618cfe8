// A node's recall before its work, and its writebacks after.
import type { Recall, Writeback } from '../../workflow/model.ts';
import type { NodeEnding } from '../events.ts';
import { Failure } from '../failure.ts';
import type { Task, Work } from '../task.ts';
import { sameValue } from '../value.ts';
import type { WritebackRequest } from './requests.ts';
import { NOTHING_RECALLED, type Recalled } from './types.ts';

/** A memory that cannot be read leaves the node to work without it. */
function* search(task: Task, asked: Pick<Recalled, 'query' | 'limits'>): Work<Pick<Recalled, 'entries' | 'count'>> {
  try {
    const { entries, count } = yield* task.perform<'recall'>({ type: 'recall', ...asked });
    return { entries, count };
  } catch (error) {
    if (!(error instanceof Failure) || task.machine.stopping) throw error;
    task.notice(`Nothing was recalled. ${error.message}`);
    return { entries: NOTHING_RECALLED, count: 0 };
  }
}

/** It searches once for all the attempts of a visit, and a resume that asks the same is given the same. */
export function* recall(task: Task, { query: template, limits }: Recall): Work<void> {
  const earlier = task.state.memory?.recalled;
  if (earlier?.visit === task.state.visit) return;
  task.checkStop();
  const query = yield* task.text(template);
  const isSame =
    earlier && sameValue(earlier.query, query) && JSON.stringify(earlier.limits) === JSON.stringify(limits);
  const { entries, count } = isSame ? earlier : yield* search(task, { query, limits });
  task.record({ type: 'memory.recalled', query, limits, entries, count, again: isSame || undefined });
}

function describe(task: Task, { on, ...terms }: Writeback, ending: NodeEnding): WritebackRequest {
  const { scope, node } = task.key;
  task.ending = ending;
  const request: WritebackRequest = {
    ...terms,
    type: 'writeback',
    origin: JSON.stringify([scope, node, terms.under, task.state.memory?.repeats ?? 0]),
    workflow: task.machine.workflow.name,
    summary: task.bind(terms.summary),
    content: task.bind(terms.content),
    sourceRefs: terms.sourceRefs.map((source) => ({ ...source, uri: task.bind(source.uri) })),
  };
  task.ending = undefined;
  return request;
}

/** The node's work is done by now, so a writeback that fails is only a notice. */
export function* writeBack(task: Task, writebacks: Writeback[], ending: NodeEnding): Work<void> {
  // An interrupted run is closed by a process that performs no effects.
  if (task.machine.stopping?.mode === 'interrupt') return;
  for (const writeback of writebacks) {
    if (writeback.on === 'success' && ending.status !== 'succeeded') continue;
    try {
      const { drafted, notices } = yield* task.perform<'writeback'>(describe(task, writeback, ending));
      for (const notice of notices) task.notice(notice);
      if (drafted) task.record({ type: 'memory.drafted', ...drafted });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      task.notice(`Its ${writeback.under} drafted no entry. ${error.message}`);
    }
  }
}
