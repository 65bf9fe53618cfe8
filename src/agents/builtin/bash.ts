import { exitWithin, LONGEST_WAIT_MS } from '../../process/finish.ts';
import { launch } from '../../process/launch.ts';
import { which } from '../../process/which.ts';
import { policyOf } from '../driver/policy.ts';
import type { Turn } from '../driver/types.ts';

const DEFAULT_TIMEOUT_MS = 600_000;
const OUTPUT_KEPT = 30_000;

/** Its message is the command's output, as a success would give it. */
export class CommandFailed extends Error {}

export async function bash(turn: Turn, input: { command: string; timeout?: number }): Promise<string> {
  const shell = which('bash', turn.context.env) ?? '/bin/bash';
  const { apiKeyEnv } = turn.provider.config;
  const policy = policyOf(turn, apiKeyEnv ? { [apiKeyEnv]: undefined } : {});
  const running = launch({ shell, source: input.command, args: ['bash'] }, policy);
  let output = '';
  let dropped = 0;
  for (const stream of [running.stdout, running.stderr]) {
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      dropped += Math.max(0, output.length + chunk.length - OUTPUT_KEPT);
      output = (output + chunk).slice(-OUTPUT_KEPT);
    });
  }
  const end = (): Promise<void> => running.end();
  const timeoutMs = Math.min(input.timeout ?? DEFAULT_TIMEOUT_MS, LONGEST_WAIT_MS);
  turn.signal.addEventListener('abort', end);
  const { timedOut, ...exit } = await exitWithin(running, timeoutMs);
  turn.signal.removeEventListener('abort', end);
  await end();
  if (exit.error) throw exit.error;
  const ending = timedOut ? `stopped after ${timeoutMs} ms` : `exit ${exit.code ?? exit.signal}`;
  const said = `${dropped > 0 ? `[${dropped} characters left out]\n…` : ''}${output}\n[${ending}]`;
  if (timedOut || exit.code !== 0) throw new CommandFailed(said);
  return said;
}
