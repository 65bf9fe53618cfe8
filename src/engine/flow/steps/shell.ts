import type { Flow, ShellStep } from '../../../workflow/model.ts';
import { NO_USAGE, type ShellRequest } from '../../effects.ts';
import type { NodeEnding } from '../../events.ts';
import type { Task, Work } from '../../task.ts';
import { performOrHandOver } from '../../turn.ts';
import { failed, succeeded } from '../route.ts';

export function* shell(task: Task, step: ShellStep, flow: Flow): Work<NodeEnding> {
  // biome-ignore lint/correctness/useYield: performOrHandOver takes work, because preparing a turn may wait.
  function* describe(): Work<ShellRequest> {
    const { name, isolation, expectedExitCodes, timeoutMs, captureStdout, stdoutMaxBytes, stderrMaxBytes, verifyHash } =
      step;
    return {
      type: 'shell',
      name,
      isolation,
      command: task.bind(step.command),
      errexit: step.errexit,
      settings: { expectedExitCodes, timeoutMs, captureStdout, stdoutMaxBytes, stderrMaxBytes, verifyHash },
      captureToFile: Array.isArray(step.captureToFile) ? task.bind(step.captureToFile) : step.captureToFile,
    };
  }
  const { result, byHost } = yield* performOrHandOver<'shell'>(task, describe);
  if (byHost) task.record({ type: 'turn.ended', provider: 'host', model: null, usage: NO_USAGE });
  const { output, summary } = result;
  return result.failed ? failed(flow, step, result.failed, { output, summary }) : succeeded(step, { output, summary });
}
