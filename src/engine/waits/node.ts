// A `wait` node or step.
import { startOf } from '../../errors/shorten.ts';
import type { Wait } from '../../workflow/model.ts';
import type { ProcessRequest } from '../effects.ts';
import { Failure } from '../failure.ts';
import type { Task, Work } from '../task.ts';
import type { Value } from '../value.ts';
import { nextCheck, parseInstant } from './times.ts';
import type { Signal, Sleep } from './types.ts';
import { outcomeOrTime } from './wait.ts';

const CHECK_TIMEOUT_MS = 10 * 60_000;

function* timeOf(task: Task, { on }: Wait<unknown>, since: number): Work<number | undefined> {
  if ('forMs' in on) return since + on.forMs;
  if (!('until' in on)) return undefined;
  const text = yield* task.message(on.until);
  const at = parseInstant(text);
  if (at !== undefined) return at;
  const example = 'Give ISO 8601 with an offset or Z, such as 2030-01-31T09:00:00Z.';
  throw new Failure(`Its "until" is ${JSON.stringify(startOf(text, 200))}, which is not a time. ${example}`, 'fatal');
}

function* open(task: Task, wait: Wait<unknown>, timeoutMs: number | undefined): Work<void> {
  const since = task.state.waitingSince ?? task.machine.engine.now;
  const { on, deadlineMs } = wait;
  const ends = [
    { lapse: 'satisfied', until: yield* timeOf(task, wait, since) },
    { lapse: 'expired', until: deadlineMs === undefined ? undefined : since + deadlineMs },
    { lapse: 'timeout', until: timeoutMs === undefined ? undefined : since + timeoutMs },
  ] as const;
  const [first] = ends.filter(({ until }) => until !== undefined).sort((a, b) => (a.until ?? 0) - (b.until ?? 0));
  const about = { event: 'event' in on ? on.event : undefined, everyMs: 'check' in on ? on.everyMs : undefined };
  task.checkStop();
  task.record({ type: 'wait.opened', ticket: task.ticket, since, ...first, ...about });
}

function* passes(task: Task, request: ProcessRequest, until = Number.POSITIVE_INFINITY): Work<boolean> {
  const timeoutMs = Math.max(1, Math.min(CHECK_TIMEOUT_MS, until - task.machine.engine.now));
  try {
    const { exitCode, problem } = yield* task.perform<'process'>({ ...request, poll: true, timeoutMs });
    if (problem && (exitCode === 126 || exitCode === 127 || problem.class === 'fatal'))
      throw new Failure(`Its until_bash could not be run. ${problem.message}`, 'other');
    return !problem;
  } catch (error) {
    // A worker that was lost says nothing about what is being waited for.
    if (error instanceof Failure && error.class === 'transient') return false;
    throw error;
  }
}

/** False if the time ran out first. The checks leave nothing in the journal. */
function* poll(task: Task, { since, until, everyMs = 1 }: Sleep, describe: () => ProcessRequest): Work<boolean> {
  const { engine } = task.machine;
  const end = until ?? Number.POSITIVE_INFINITY;
  let next = nextCheck(since, everyMs, since === engine.now ? since : engine.waits.checkedBefore);
  for (;;) {
    yield* outcomeOrTime(task, Math.min(next, end));
    if (engine.now >= end && engine.now > since) return false;
    if (yield* passes(task, describe(), until)) return true;
    next = nextCheck(since, everyMs, engine.now + 1);
  }
}

function awaited({ event, everyMs }: Sleep): string {
  if (event !== undefined) return `the event "${event}"`;
  return everyMs === undefined ? 'its time' : 'its until_bash to pass';
}

/** Gives the node's output. `describe` gives the process of an `until_bash`. */
export function* waitFor<Command>(
  task: Task,
  { wait, timeoutMs }: { wait: Wait<Command>; timeoutMs?: number },
  describe: (command: Command) => ProcessRequest,
): Work<Value> {
  if (!task.state.open) yield* open(task, wait, timeoutMs);
  const sleep = task.state.open;
  if (sleep?.kind !== 'sleep') throw new Error(`"${task.node}" is not asleep.`);
  task.machine.releaseSlot(task);
  const { on } = wait;
  let signal: Signal | undefined;
  let by: 'time' | 'signal' | 'check' = 'time';
  if ('check' in on) {
    try {
      if (yield* poll(task, sleep, () => describe(on.check))) by = 'check';
    } catch (error) {
      if (!task.machine.stopping) task.record({ type: 'wait.ended', ticket: sleep.ticket, by: 'check' });
      throw error;
    }
  } else {
    signal = (yield* outcomeOrTime<'signal'>(task))?.signal;
    if (signal) by = 'signal';
  }
  task.record({ type: 'wait.ended', ticket: sleep.ticket, by, signal: signal?.number });
  const status = by === 'time' ? sleep.lapse : 'satisfied';
  if (status === 'timeout')
    throw new Failure(`It timed out after ${timeoutMs} ms, waiting for ${awaited(sleep)}.`, 'transient');
  const fields = { status: status ?? 'satisfied', waited_ms: task.machine.engine.now - sleep.since };
  if (!signal) return yield* task.read({ kind: 'object', fields, values: {} });
  const values = { payload: signal.payload ?? { text: 'null', json: true as const } };
  return yield* task.read({ kind: 'object', fields: { ...fields, event: signal.event }, values });
}
