import type { Effect, Outcome } from '../engine/effects.ts';
import { Failure } from '../engine/failure.ts';
import { answerQuery } from '../engine/query.ts';
import { codeOf, messageOf } from '../errors/refusal.ts';
import { isConfined } from '../workflow/confinement.ts';
import type { Job, RunContext } from './context.ts';
import { performProcess } from './performers/process.ts';

export function failedOutcome(error: unknown): Outcome {
  if (error instanceof Failure) return { type: 'failed', problem: { message: error.message, class: error.class } };
  const isFull = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '');
  const message = `${messageOf(error)}${isFull ? '. Make room on the disk, then resume the run.' : ''}`;
  return { type: 'failed', problem: { message, class: 'fatal' } };
}

/** Gives an effect's outcome at once, if it has nothing to wait for and nothing that must be announced first. */
export type Shortcut = (effect: Effect) => Outcome | undefined;

/** With it, a host agent's result and its next step are one commit. */
export async function shortcutFor(run: RunContext): Promise<Shortcut> {
  const host = run.setup.drive === 'agent' ? await import('./performers/hand-over.ts') : undefined;
  return (effect) => {
    try {
      if (effect.type === 'read') return { type: 'read', result: answerQuery(effect.query, run.values) };
      return effect.type === 'turn' || effect.type === 'shell'
        ? host?.handOver(run.within(effect.workspace), effect)
        : undefined;
    } catch (error) {
      return failedOutcome(error);
    }
  };
}

async function byType(job: Job, effect: Effect): Promise<Outcome> {
  const { trial } = job.run.setup;
  const stoodIn = trial && (await import('./stand-ins/trial.ts')).standIn(job, effect, trial);
  if (stoodIn) return stoodIn;
  if (effect.workspace !== undefined && job.run.exchange)
    await (await import('./performers/workspace.ts')).reach(job.run);
  switch (effect.type) {
    case 'workspace':
      return (await import('./performers/workspace.ts')).performWorkspace(job, effect.action);
    case 'process':
      return performProcess(effect.poll ? { ...job, keepsNothing: true, report: () => {} } : job, effect);
    case 'turn':
      return (await import('./performers/turn.ts')).performTurn(job, effect);
    case 'shell':
      return (await import('./performers/shell.ts')).performShell(job, effect);
    case 'command':
      return (await import('./performers/command.ts')).performCommand(job, effect);
    case 'files':
      return (await import('./performers/files.ts')).performFiles(job.run);
    case 'recall':
      return (await import('./performers/memory.ts')).performRecall(job, effect);
    case 'writeback':
      return (await import('./performers/memory.ts')).performWriteback(job, effect);
    case 'check':
      return (await import('./performers/schema.ts')).performCheck(effect, job.run.values);
    case 'queue-time':
      return (await import('./queue-time.ts')).readQueueTime(job.run.events(), effect);
    case 'read':
      return { type: 'read', result: answerQuery(effect.query, job.run.values) };
    case 'yield':
      return { type: 'yield' };
    case 'child':
      throw new Error('The engine runs its own children.');
  }
}

/** Never rejects: whatever goes wrong is the effect's outcome. */
export function perform(job: Job, effect: Effect): Promise<Outcome> {
  if (!isConfined(job.run.program, job.run.setup.floor)) return byType(job, effect).catch(failedOutcome);
  return import('./performers/confined.ts')
    .then(({ performConfined }) => performConfined(job, effect, byType))
    .catch(failedOutcome);
}
