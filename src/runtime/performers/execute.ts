import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Bound, render } from '../../engine/binding.ts';
import { Failure, type Problem } from '../../engine/failure.ts';
import { messageOf } from '../../errors/refusal.ts';
import { LONGEST_WAIT_MS } from '../../process/finish.ts';
import { type Command, launch } from '../../process/launch.ts';
import { which } from '../../process/which.ts';
import type { Needs, Sandbox } from '../../sandbox/types.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Job, RunContext } from '../context.ts';
import { Stream } from '../stream.ts';

const OUTPUT_LIMIT = 256 * 1024 * 1024;
/** Linux takes no single argument or variable over 128 KiB. */
export const ARGUMENT_LIMIT = 100_000;

export interface Executed {
  /** Null if it did not exit by itself, and then `problem` says why. */
  exitCode: number | null;
  problem?: Problem;
  stdout: Stream;
  stderr: Stream;
}

export function workingFolder(run: RunContext, cwd?: Bound): string {
  const { cwd: base, worktree } = run.setup;
  const folder = cwd ? resolve(base, render(cwd, run.values)) : base;
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  const mend = worktree && !cwd ? ` Bring it back with: git worktree add -f ${worktree.path} ${worktree.branch}` : '';
  throw new Failure(`The working folder ${folder} does not exist.${mend}`);
}

const programs = new WeakMap<RunContext, Map<string, string>>();

export function findProgram(run: RunContext, name: string): string {
  const known = programs.get(run) ?? new Map<string, string>();
  const path = known.get(name) ?? which(name, run.place.env);
  if (!path) throw new Failure(`${name} is not on the PATH. Install it, then resume the run.`, 'fatal');
  programs.set(run, known.set(name, path));
  return path;
}

export function bash(run: RunContext, source: string): Command {
  if (source.includes('\0')) throw new Failure('The command holds a NUL byte, which no shell can take.', 'fatal');
  const program = findProgram(run, 'bash');
  if (Buffer.byteLength(source) <= ARGUMENT_LIMIT) return { shell: program, source, args: ['bash'] };
  return { program, args: [run.values.path({ text: source })] };
}

interface Conditions {
  cwd: string;
  env: Environment;
  timeoutMs?: number;
  /** What it needs if it is sandboxed. */
  needs?: Needs;
}

/** Runs a process to its end, within its time and output limits, with both streams going to watchers and to disk. */
export async function execute(job: Job, command: Command, conditions: Conditions): Promise<Executed> {
  if (!job.openSandbox) return attend(job, command, conditions);
  const [program, ...words] = 'shell' in command ? [command.shell, command.source] : [command.program];
  const texts = [...words, ...command.args, ...Object.values(conditions.env).map(String)];
  const sandbox = await job.openSandbox({ ...conditions.needs, programs: [program], cwd: conditions.cwd }, texts);
  try {
    return await attend(job, command, conditions, sandbox);
  } finally {
    await sandbox.close();
  }
}

async function attend(job: Job, command: Command, conditions: Conditions, sandbox?: Sandbox): Promise<Executed> {
  const { cwd, env, timeoutMs } = conditions;
  const policy = { cwd, env, groupsFile: job.run.groupsFile, sandbox };
  const running = launch(command, policy, { after: job.committed });
  const [stdout, stderr] = [new Stream(job, 'stdout'), new Stream(job, 'stderr')];
  let problem: Problem | undefined;
  let keeping = true;
  const end = (message: string, errorClass: Problem['class']): void => {
    problem ??= { message, class: errorClass };
    void running.end();
  };
  const keep =
    (stream: Stream) =>
    (chunk: Buffer): void => {
      if (!keeping) return;
      try {
        if (stdout.bytes + stderr.bytes + chunk.length > OUTPUT_LIMIT)
          throw new Error('it passed the limit of 256 MiB from one node');
        stream.write(chunk);
      } catch (error) {
        keeping = false;
        end(`Its output could not be kept: ${messageOf(error)}.`, 'fatal');
      }
    };
  running.stdout.on('data', keep(stdout));
  running.stderr.on('data', keep(stderr));
  const clear = after(timeoutMs, () => end(`It timed out after ${timeoutMs} ms.`, 'transient'));
  job.onCancel(() => end('It was cancelled.', 'other'));

  const exit = await running.exited;
  clear();
  stdout.close();
  stderr.close();
  if (exit.lingering) {
    job.report({
      type: 'node.notice',
      message: 'It left a background process holding its output. What that prints is not kept.',
    });
  }
  if (exit.error) {
    const what = running.pid ? 'It was ended' : 'It could not be started';
    problem ??= { message: `${what}: ${exit.error.message}`, class: 'other' };
  }
  if (exit.signal) problem ??= { message: `It was killed by ${exit.signal}.`, class: 'other' };
  return { exitCode: problem ? null : exit.code, problem, stdout, stderr };
}

/** Gives its own cancel. `setTimeout` fires at once past 24.8 days, so a longer time is taken in parts. */
export function after(ms: number | undefined, then: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const wait = (left: number): void => {
    const part = Math.min(left, LONGEST_WAIT_MS);
    timer = setTimeout(() => (left > part ? wait(left - part) : then()), part);
  };
  if (ms !== undefined) wait(ms);
  return () => clearTimeout(timer);
}

export function describeExit({ exitCode, problem, stdout, stderr }: Executed): string {
  const tail = stderr.tail(2000) || stdout.tail(2000);
  return `${problem?.message ?? `It exited with code ${exitCode}.`}${tail && `\n${tail}`}`;
}
