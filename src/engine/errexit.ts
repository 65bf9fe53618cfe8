// `errexit: true`. The options go on the source's first line, so that bash's messages keep their line numbers.

const OPTIONS = 'set -eo pipefail; ';

export const strictSource = (source: string): string => OPTIONS + source;
