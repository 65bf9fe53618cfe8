import { unitsOf } from '../../workflow/units.ts';
import { Failure } from '../failure.ts';
import { addressOf } from '../scope.ts';
import type { Task, Work } from '../task.ts';
import { act, afterWork, takesCheckpoints } from './checkpoints.ts';

/** Fails a node with `mutates_checkout: false` that has changed files. Outside a repository nothing is checked. */
export function* checkUntouched(task: Task): Work<void> {
  if (!takesCheckpoints(task)) return;
  yield* afterWork(task);
  const { touched } = yield* act(task, { kind: 'touched' });
  if (!touched) return;
  const readers = unitsOf(task.machine.workflow).flatMap((unit) =>
    'readOnly' in unit ? addressOf(task.key.scope, unit.id) : [],
  );
  const writers = touched.others.filter((other) => !readers.includes(other));
  const found = `It has "mutates_checkout: false", and these files changed while it ran: ${touched.paths}.`;
  if (writers.length === 0) throw new Failure(found, 'fatal');
  task.notice(`${found} It is not failed, because ${writers.join(', ')} ran at the same time and may have done that.`);
}
