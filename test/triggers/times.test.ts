import { expect, test, vi } from 'vitest';
import { isSurplus, scheduleTimes } from '../../src/temporal/shared/calendar.ts';
import { dueTimes, timeAfter } from '../../src/triggers/times.ts';
import { GATE, noting, project, setClock } from './support.ts';

const HOUR = 3_600_000;
const keysOf = async (box, state = 'started') =>
  (await box.history('t')).flatMap((one) => (one.state === state ? one.key : []));

/** The times that fire when a service looks every half hour. */
function fired(line, from, to) {
  const on = { kind: 'cron', line, timezone: 'Europe/Berlin', missed: 'skip' };
  const times = [];
  let next = timeAfter(on, Date.parse(from));
  for (let now = Date.parse(from); now <= Date.parse(to); now += HOUR / 2) {
    const due = dueTimes(on, next, 0, now);
    times.push(...due.onTime.map((time) => new Date(time).toISOString().slice(5, 16)));
    next = due.next;
  }
  return times;
}

test('a daily job runs once on the day when its time is left out', () => {
  expect(fired('30 2 * * *', '2027-03-27T00:00Z', '2027-03-29T12:00Z')).toEqual([
    '03-27T01:30',
    '03-28T01:00',
    '03-29T00:30',
  ]);
});

test('a daily job runs once on the day when its time comes twice, and an hourly one goes on', () => {
  expect(fired('30 2 * * *', '2027-10-30T00:00Z', '2027-11-01T12:00Z')).toEqual([
    '10-30T00:30',
    '10-31T00:30',
    '11-01T01:30',
  ]);
  expect(fired('30 2,14 * * *', '2027-10-31T00:00Z', '2027-10-31T20:00Z')).toEqual(['10-31T00:30', '10-31T13:30']);
  expect(fired('30 * * * *', '2027-10-31T00:00Z', '2027-10-31T02:00Z')).toEqual(['10-31T00:30', '10-31T01:30']);
});

test('only times after it was enabled start a run, and two processes start one', async () => {
  const box = project();
  setClock('2027-01-04T02:00:30Z');
  const { triggers } = await box.enable(
    noting({ t: { cron: '0 3 * * 1-5', timezone: 'Europe/Berlin', inputs: { what: 'all' } } }),
  );
  expect(triggers[0].nextTimes[0]).toBe('2027-01-05T02:00:00.000Z');
  expect((await box.wake()).woken).toEqual([]);
  vi.setSystemTime(new Date('2027-01-05T02:00:01Z'));
  await Promise.all([box.wake(), box.wake()]);
  expect(box.lines()).toEqual(['all']);
  const [run] = await box.runs.list();
  expect(run.trigger).toEqual({ name: 't', key: '2027-01-05T02:00:00.000Z' });
  expect(await box.triggers.list()).toMatchObject([
    { workflow: 'w', name: 't', kind: 'cron', project: box.dir, changed: false, error: null },
  ]);
  expect((await box.triggers.list())[0]).toMatchObject({
    nextAt: '2027-01-06T02:00:00.000Z',
    lastAt: '2027-01-05T02:00:01.000Z',
    lastRun: run.id,
  });
});

test.each([
  ['once', ['started', 'started']],
  ['skip', ['skipped', 'started']],
])('after downtime, missed: %s', async (missed, states) => {
  const box = project();
  setClock('2027-01-01T00:00Z');
  await box.enable(noting({ t: { every: '1h', missed } }));
  for (const time of ['2027-01-03T07:20Z', '2027-01-03T07:40Z', '2027-01-03T08:00:02Z']) {
    vi.setSystemTime(new Date(time));
    await box.wake();
  }
  expect(await box.states('t')).toEqual(states);
});

test('a time that came while nothing ran is missed, however recent, if the interval is short', () => {
  const on = { kind: 'every', everyMs: 1000, missed: 'skip' };
  expect(dueTimes(on, 1000, 5050, 5060)).toEqual({ missed: 1000, onTime: [], next: 6000 });
  expect(dueTimes(on, 1000, 500, 3060)).toEqual({ onTime: [1000, 2000, 3000], next: 4000 });
});

test('a clock that is set back repeats no time, and one that is corrected does not silence the trigger', async () => {
  const box = project();
  setClock('2027-01-01T00:30Z');
  await box.enable(noting({ t: { cron: '0 * * * *', timezone: 'UTC' } }));
  const visit = async (...times) => {
    for (const time of times) {
      vi.setSystemTime(new Date(time));
      await box.wake();
    }
  };
  await visit('2027-01-01T01:00Z', '2027-01-01T02:00Z', '2027-01-01T00:59Z', '2027-01-01T01:00Z', '2027-01-01T02:00Z');
  expect(await keysOf(box)).toEqual(['2027-01-01T01:00:00.000Z', '2027-01-01T02:00:00.000Z']);
  await visit('2031-01-01T00:30Z', '2027-01-01T01:30Z', '2027-01-01T02:00Z', '2027-01-01T03:00Z', '2027-01-01T04:00Z');
  expect((await keysOf(box)).map((key) => key.slice(11, 13))).toEqual(['01', '02', '03', '04']);
});

test('a time is skipped while the last run is paused, and enabling again keeps the next time', async () => {
  const box = project();
  setClock('2027-01-01T00:00Z');
  await box.enable(noting({ t: { every: '1h' } }, GATE));
  vi.setSystemTime(Date.now() + HOUR / 2);
  await box.triggers.enable('w');
  for (const step of [HOUR / 2, HOUR]) {
    vi.setSystemTime(Date.now() + step);
    await box.wake();
  }
  const [first, second] = await box.history('t');
  expect(second).toMatchObject({ state: 'skipped', reason: `The run ${first.run} was still paused.` });
  await box.approve({ id: first.run });
  vi.setSystemTime(Date.now() + HOUR);
  await box.wake();
  expect(await box.states('t')).toEqual(['started', 'skipped', 'started']);
});

test('a Temporal Schedule is given the time that the clocks skip, and a worker drops the one that they repeat', () => {
  const on = { kind: 'cron', line: '30 2 * * *', timezone: 'Europe/Berlin', missed: 'once' };
  const [usual, moved] = scheduleTimes(on, Date.parse('2027-01-01')).calendars;
  expect([usual.hour, usual.minute, usual.day.length]).toEqual([[2], [30], 31]);
  expect(moved).toEqual({ year: [2027], month: [3], day: [28], hour: [3], minute: [0], second: [0] });
  const times = ['2027-03-28T01:00Z', '2027-10-31T00:30Z', '2027-10-31T01:30Z'];
  expect(times.map((time) => isSurplus(on, Date.parse(time)))).toEqual([false, false, true]);
  const either = { ...on, line: '0 3 1 * 1' };
  expect(scheduleTimes(either, 0).calendars[0].day).toBeUndefined();
  expect(['01', '02', '04'].map((day) => isSurplus(either, Date.parse(`2027-01-${day}T02:00Z`)))).toEqual([
    false,
    true,
    false,
  ]);
});
