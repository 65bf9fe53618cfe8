import type { ProcessOutcome, ProcessRequest } from '../../engine/effects.ts';
import type { Job } from '../context.ts';
import { requireCredentials } from '../kept-environment.ts';
import { deliver } from './delivery.ts';
import { bash, describeExit, execute, workingFolder } from './execute.ts';

export async function performProcess(job: Job, request: ProcessRequest): Promise<ProcessOutcome> {
  const { run } = job;
  const cwd = workingFolder(run, request.cwd);
  const script =
    request.runtime === 'bash' ? undefined : await (await import('./script.ts')).prepareScript(run, request);
  const { env, prelude, unexported } = deliver(job, request, script?.source ?? request.source);
  if (!job.openSandbox) requireCredentials(run.setup.kept, env, script?.source ?? request.source);
  const command = script?.command ?? bash(run, prelude + request.source);
  for (const { variable, failure, isOwn } of unexported) {
    if (!(await import('./expansions.ts')).isOnlyExpanded(request.source, variable)) throw failure;
    const message = `${variable} is too large to export, so only bash sees it. A program can read ${variable}_FILE.`;
    if (isOwn) job.report({ type: 'node.notice', message });
  }
  const executed = await execute(job, command, {
    cwd,
    env,
    timeoutMs: request.timeoutMs,
    needs: script?.folder ? { read: [script.folder] } : undefined,
  });
  const { exitCode, stdout, stderr } = executed;
  const problem =
    exitCode === 0 ? undefined : { message: describeExit(executed), class: executed.problem?.class ?? 'other' };
  return {
    type: 'process',
    exitCode,
    output: stdout.value(),
    stderr: stderr.bytes > 0 ? stderr.value() : undefined,
    // Test runners put their failures on stdout, and npm puts its own noise on stderr.
    printed: request.until && problem ? `${stdout.tail(3000)}\n${stderr.tail(2000)}`.trim() : undefined,
    problem,
  };
}
