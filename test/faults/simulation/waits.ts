// What must hold of a run's waits and signals, through any crash. It reads the journal alone.
import { addressOf } from '../../../src/engine/scope.ts';
import { must } from './must.ts';

/** Each wait ends once and never early, and one that was cut short goes on from when it began. */
export function checkEndings(journal, interruption) {
  const [open, ended, cutShort] = [new Map(), new Set(), new Map()];
  for (const event of journal) {
    const { type, ticket, scope, node, at } = event;
    const address = addressOf(scope, node ?? '');
    const wait = open.get(scope + node);
    if (type === 'wait.opened' || type === 'gate.opened') {
      must(!wait && !ended.has(ticket), `${ticket} was opened twice.`);
      open.set(scope + node, event);
      must((cutShort.get(address) ?? event.since) === event.since, `${ticket} started again after a crash.`);
      cutShort.delete(address);
    } else if (['wait.ended', 'gate.answered', 'ask.answered'].includes(type)) {
      must(wait?.ticket === ticket, `${ticket} ended, and was not open.`);
      must(event.by !== 'time' || at >= wait.until, `${ticket} ended ${wait.until - at} ms early.`);
      must(event.by !== 'signal' || !(at >= wait.until), `${ticket} took a signal after its time.`);
      must(
        (type === 'ask.answered') === (type !== 'wait.ended' && wait.ask !== undefined),
        `${ticket} had the wrong kind of answer.`,
      );
      ended.add(ticket);
      open.delete(scope + node);
    } else if (type === 'node.ended' && wait) {
      must(event.status !== 'succeeded', `${wait.ticket} succeeded, and never ended.`);
      if (event.kind === 'wait' && event.reason === interruption) cutShort.set(address, wait.since);
      open.delete(scope + node);
    } else if (type === 'node.reset' && !event.keep) {
      for (const below of cutShort.keys())
        if (below === address || below.startsWith(`${address}[`)) cutShort.delete(below);
    }
  }
}

/** Each signal is recorded once, and used by at most one wait, the oldest of its event first. */
function checkSignals({ journal, signals }) {
  const [unused, awaited] = [[], new Map()];
  for (const event of journal) {
    if (event.type === 'signal.received') unused.push(event);
    if (event.type === 'wait.opened') awaited.set(event.ticket, event.event);
    if (event.type !== 'wait.ended' || event.by !== 'signal') continue;
    const oldest = unused.findIndex((signal) => signal.event === awaited.get(event.ticket));
    must(
      unused[oldest]?.number === event.signal,
      `${event.ticket} took signal ${event.signal}, not the oldest unused.`,
    );
    unused.splice(oldest, 1);
  }
  const received = journal.flatMap(({ type, id }) => (type === 'signal.received' ? id : []));
  must(new Set(received).size === received.length, 'A repeated signal was recorded again.');
  for (const { id } of signals) must(received.includes(id), `The signal "${id}" was lost.`);
}

export function checkWaits(run, interruption) {
  checkEndings(run.journal, interruption);
  checkSignals(run);
}
