import type { Job } from './job.ts';

const wakeRuns: Job = async ({ runs }) => {
  const { woken, failed, next } = await runs.wake();
  const problems = failed.map(({ id, error }) => `The run ${id} is due, and could not be woken. ${error}`);
  return { woken, problems, nextAt: next === null ? undefined : Date.parse(next) };
};

const sendNotifications: Job = async ({ runs }) => {
  const { next, problems } = await runs.sendNotifications();
  return { problems, nextAt: next === null ? undefined : Date.parse(next) };
};

const fireTriggers: Job = ({ triggers }, options) => triggers.pass(options);

/** All that `serve` does by itself, and that `wake` does once. */
export const JOBS: Job[] = [wakeRuns, fireTriggers, sendNotifications];
