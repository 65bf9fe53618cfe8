import type { ProcessOutcome, ProcessRequest } from '../../engine/effects.ts';
import type { Job } from '../context.ts';
import { deliver } from './delivery.ts';
import { bash, describeExit, execute, workingFolder } from './execute.ts';

export async function performProcess(job: Job, request: ProcessRequest): Promise<ProcessOutcome> {
  const { run } = job;
  const cwd = workingFolder(run, request.cwd);
  const script =
    request.runtime === 'bash' ? undefined : await (await import('./script.ts')).prepareScript(run, request);
  const { env, prelude } = deliver(run, request, script?.source ?? request.source);
  const command = script?.command ?? bash(run, prelude + request.source);
  const executed = await execute(job, command, { cwd, env, timeoutMs: request.timeoutMs });
  const { exitCode, stdout, stderr } = executed;
  const problem =
    exitCode === 0 ? undefined : { message: describeExit(executed), class: executed.problem?.class ?? 'other' };
  return {
    type: 'process',
    exitCode,
    output: stdout.value(),
    stderr: stderr.bytes > 0 ? stderr.value() : undefined,
    problem,
  };
}
