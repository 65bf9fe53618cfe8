// A run as a host agent sees it. Each reply says what to do now, so that a model needs no other guide.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Runs } from '../app/api.ts';
import { startOf } from '../errors/shorten.ts';
import { type Briefing, briefingLines, briefingOf, rejectionEffect } from '../record/briefing.ts';
import type { HostStep, Progress, Question, Sleeping, WaitingGate } from '../record/record.ts';
import { sleepWords } from '../record/sleeping.ts';

/** Under the 25 seconds that no call may pass. */
export const CALL_LIMIT_MS = 20_000;
/** With steps on offer, how long to wait for others that are about to be. */
const GATHER_MS = 150;

/** A host cuts a long reply, so it gets the start of a long command. The terminal and the browser have all of it. */
const COMMAND_SHOWN = 2000;

export type RunState = Partial<Briefing & Question> & {
  instanceId: string;
  workflow: string;
  status: 'running' | 'waiting' | 'completed' | 'failed' | 'cancelled';
  steps: HostStep[];
  message?: string;
  ticket?: string;
  /** Every open gate, when there is more to say than `message` and `ticket` do. */
  gates?: (Partial<Briefing & Question> & { node: string; message: string; ticket: string })[];
  sleeping?: Sleeping[];
  next?: string;
};

/** What the work gives, or nothing if the deadline comes first. The work goes on. */
export async function until<Result>(deadline: number, work: Promise<Result>): Promise<Result | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), Math.max(0, deadline - Date.now())).unref();
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** The run's progress once it needs something or has ended, or at the deadline. */
export async function awaitProgress(runs: Runs, id: string, deadline: number): Promise<Progress> {
  let limit = deadline;
  for (let pause = 2; ; pause = Math.min(pause * 2, 50)) {
    const progress = await runs.progress(id);
    if (progress.steps.length + progress.waiting.length > 0) limit = Math.min(limit, Date.now() + GATHER_MS);
    // No other process may be there to wake the run, so a call does, and stays for a time that falls within it.
    const due = Math.min(
      ...progress.sleeping.map(({ until: time }) => (time ? Date.parse(time) : Number.POSITIVE_INFINITY)),
    );
    const isWoken = !progress.busy && due <= Date.now() && (await runs.wake(id)).woken.length > 0;
    if (!isWoken && ((!progress.busy && due > limit) || Date.now() >= limit)) return progress;
    await sleep(pause);
  }
}

function shortBriefing(gate: WaitingGate): Partial<Briefing & Question> {
  if (gate.options) return { options: gate.options, multiple: gate.multiple };
  const covers = gate.covers?.map((covered) => ({ ...covered, command: startOf(covered.command, COMMAND_SHOWN) }));
  return { ...briefingOf(gate), covers };
}

function howToRelay({ options, multiple }: WaitingGate): string {
  const ask = options?.length ? 'this message and its options,' : 'this message';
  const said = '"summary": "<what they said>"';
  const choose = `"choose": [${multiple ? 'the ids of the options' : 'the id of the option'} that they chose]`;
  const result = !options ? `"approved": true or false, ${said}` : options.length > 0 ? `${choose}, ${said}` : said;
  return `Show the user ${ask} and wait for their answer. Never answer for them. Then call ccw_continue with this ticket and result {${result}}.`;
}

function alsoTell(gate: WaitingGate): string {
  if (gate.options) return '';
  const effect = rejectionEffect(gate);
  const facts =
    briefingLines(gate).length > 0 ? ' With it, show what is under covers, changed, failed and onApprove.' : '';
  return facts + (effect ? ` Tell them that a rejection ${effect}.` : '');
}

export function stateOf({ id, workflow, status, steps, waiting, sleeping, busy, message }: Progress): RunState {
  const base = { instanceId: id, workflow, steps, sleeping: sleeping.length > 0 ? sleeping : undefined };
  if (status === 'succeeded') return { ...base, status: 'completed', message: message ?? '' };
  if (status === 'failed' || status === 'cancelled') {
    const next = 'Tell the user. Call ccw_resume only if they want to try again.';
    return { ...base, status, message: message ?? '', next };
  }
  const gates = waiting.map((one) => ({
    node: one.node,
    message: one.message,
    ticket: one.ticket,
    ...shortBriefing(one),
  }));
  const [gate] = waiting;
  if (steps.length > 0) {
    const next = gate && 'Do the steps first. The gates are for the user, and you will be told when to ask.';
    return { ...base, status: 'running', gates: gate && gates, next };
  }
  const [asleep] = sleeping;
  if (!gate && asleep && (status === 'paused' || !busy)) {
    const next =
      'The run is asleep, and needs nothing from you. Tell the user the message and stop. Call ccw_status when they ask.';
    return { ...base, status: 'waiting', message: `"${asleep.node}" ${sleepWords(asleep)}.`, next };
  }
  if (!gate) return { ...base, status: 'running', next: 'The engine is busy. Call ccw_status again.' };
  const next = gate.viaPerson
    ? `Only the user can answer, with "tramline ${gate.options ? 'answer' : 'approve'} ${id}" in a terminal or in the browser. Show them the message, and call ccw_status once they have.`
    : howToRelay(gate);
  return {
    ...base,
    status: 'waiting',
    message: gate.message,
    ticket: gate.ticket,
    ...shortBriefing(gate),
    gates: gates.length > 1 ? gates : undefined,
    next: next + alsoTell(gate),
  };
}
