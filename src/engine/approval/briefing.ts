// What a gate tells the person besides its message.
import type { Workflow } from '../../workflow/model.ts';
import type { Unit } from '../../workflow/units.ts';
import type { Briefing, FileDigests } from '../events.ts';
import { Failure } from '../failure.ts';
import { answerInline, type QueryResult } from '../query.ts';
import { addressOf } from '../scope.ts';
import type { Task, Work } from '../task.ts';
import { gatesOf } from './check.ts';
import { coversOf } from './covers.ts';
import type { Gates } from './gates.ts';
import { hasIrreversible, namesFiles } from './units.ts';

const MOST_REASONS = 10;

/** The nodes above this one that failed, by their addresses, with those above its parents. */
export function failedAbove({ machine: { engine, workflow, state }, node }: Task): string[] {
  const inherited = state.fromParent?.failed ?? [];
  if (!state.hasFailures) return inherited;
  const before = [...gatesOf(engine.program, workflow, state).before(node)];
  const failed = before.filter((id) => id !== node && state.nodes.get(id)?.status === 'failed');
  return [...inherited, ...failed.map((id) => addressOf(state.scope, id))];
}

/** The length of a list that is written out in the file, or that the run made before this gate. */
function countOf(task: Task, gates: Gates, unit: Unit, workflow: Workflow): number | null {
  const { state } = task.machine;
  const isHere = workflow === task.machine.workflow;
  if (!('kind' in unit)) {
    if (!isHere || gates.wayTo(unit.id, task.node).some(({ id }) => 'source' in gates.unit(id))) return null;
    const name = ('list' in unit && unit.list) || state.flow.latestList;
    const list = name === undefined ? undefined : state.flow.lists.get(name);
    return list ? list.count - list.done : null;
  }
  const items = unit.kind === 'workflow' ? (unit.fanOut?.items ?? []) : [];
  const isSettled = items.every((part) => {
    if (typeof part === 'string') return true;
    const { from } = part;
    return isHere && (from.kind === 'input' || (from.kind === 'output' && gates.before(task.node).has(from.node)));
  });
  try {
    const list = isSettled && answerInline({ kind: 'list', source: task.bind(items), label: '', objects: false });
    return list ? (list as QueryResult['list']).count : null;
  } catch (error) {
    if (error instanceof Failure) return null;
    throw error;
  }
}

export function* brief(task: Task): Work<Pick<Briefing, 'covers' | 'failed' | 'changed'> & { files?: FileDigests }> {
  const { engine, workflow, state } = task.machine;
  const { program } = engine;
  const reasons = task.state.changed ?? (task.state.asked === 0 ? state.fromParent?.changed : undefined) ?? [];
  const more = reasons.length - MOST_REASONS;
  const changed = more > 0 ? [...reasons.slice(0, MOST_REASONS), `There are ${more} more changes.`] : reasons;
  if (!hasIrreversible(program, program.root)) return { covers: [], failed: failedAbove(task), changed };
  const read = namesFiles(program, program.root) ? yield* task.perform<'files'>({ type: 'files' }) : undefined;
  const gates = gatesOf(program, workflow, state);
  const covers = coversOf(program, state.scope, task.node, {
    texts: read?.texts ?? {},
    isDone: ({ id }, owner) =>
      owner === workflow && state.shape === 'graph' && state.nodes.get(id)?.status === 'succeeded',
    countOf: (unit, owner) => countOf(task, gates, unit, owner),
  });
  return { covers, failed: failedAbove(task), changed, files: read?.digests };
}
