// The stand-ins of an evaluation's trial. A node that its case says nothing of is real.
import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Effect, Outcome } from '../../engine/effects.ts';
import type { ShellStub, Trial } from '../../store/trial.ts';
import type { Job } from '../context.ts';
import { launchPrompt } from '../performers/prompt.ts';
import { answerName, scriptedReply } from '../performers/scripted.ts';
import { namesAt } from './names.ts';
import { answeredTurn, stubbedCommand } from './outcomes.ts';

/** A list's place is the length of a file, so that it holds across a pause and a kill. The last entry repeats. */
function nextStub(folder: string, index: number, list: ShellStub[]): ShellStub {
  const file = join(folder, `stub-${index}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  appendFileSync(file, '.');
  return list[Math.min(statSync(file).size, list.length) - 1] ?? { stdout: '', stderr: '', exitCode: 0 };
}

export function standIn(job: Job, effect: Effect, { answers, shell, real }: Trial): Outcome | undefined {
  if (effect.type !== 'turn' && effect.type !== 'process' && effect.type !== 'shell') return undefined;
  const { run } = job;
  const { values } = run;
  const names = namesAt(run.program, effect.key);
  if (effect.type === 'turn') {
    if (answerName(answers, names) === undefined) return undefined;
    job.report({ type: 'turn.prompted', prompt: values.write(launchPrompt(run, effect)), provider: 'scripted' });
    return answeredTurn(effect, scriptedReply(answers, names, run.answerPlaces), values);
  }
  // A worktree's setup is no node of the file, and has no name.
  if (names.length === 0 || names.some((name) => real.includes(name))) return undefined;
  const index = [...names, '*'].map((name) => shell.findIndex(([key]) => key === name)).find((at) => at >= 0);
  if (index === undefined) return undefined;
  return stubbedCommand(effect, () => nextStub(values.folder, index, shell[index]?.[1] ?? []), values);
}
