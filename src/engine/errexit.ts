// `errexit: true`. The options go on the source's first line, so that bash's messages keep their line numbers.
import type { Bound } from './binding.ts';

const OPTIONS = 'set -eo pipefail; ';

export const strictSource = (source: string): string => OPTIONS + source;

/** A host agent runs a flow's command in its own shell, which would keep the options and then exit. Hence the subshell. */
export const strictCommand = (command: Bound): Bound => [`(${OPTIONS}`, ...command, '\n)'];
