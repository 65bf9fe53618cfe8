import type { Interruption, RunEnding } from './events.ts';
import type { Input } from './tree.ts';

const PROCESS_ENDED = 'The run was interrupted: the process that was running it ended. Resume it to go on.';
const MESSAGES: Record<Interruption, string> = {
  'process-lost': PROCESS_ENDED,
  shutdown: PROCESS_ENDED,
  terminated: 'The run was interrupted: its Temporal workflow was ended from outside. Resume it to go on.',
};

/** The input that ends a run whose effects have been lost, or with `drain` are about to be. */
export function interruption(cause: Interruption, mode: 'interrupt' | 'drain' = 'interrupt'): Input {
  return {
    type: 'stop',
    stop: { ending: { status: 'failed', error: MESSAGES[cause], interruption: cause }, mode },
  };
}

/** Journals of the first release have only the message, which does not tell a shutdown from a lost process. */
export function causeOfInterruption({ status, error, interruption: cause }: RunEnding): Interruption | undefined {
  if (cause || status !== 'failed') return cause;
  return (['process-lost', 'terminated'] as const).find((known) => MESSAGES[known] === error);
}
