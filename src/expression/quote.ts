import type { Quoting } from './types.ts';

/** Text that a POSIX shell reads back as exactly `value`, when it stands in `position`. */
export function quoteFor(position: Quoting, value: string): string {
  const inner = value.replaceAll("'", `'\\''`);
  switch (position) {
    case 'single':
      return inner;
    case 'bare':
      return `'${inner}'`;
    case 'double':
      // Leaving the double quotes also keeps `!` from an interactive shell's history expansion.
      return `"'${inner}'"`;
  }
}

/** Text that an agent is to take as data. It cannot close the tags, or open another pair. */
export function userData(text: string): string {
  return `<user-data>\n${text.replaceAll(/<(?=[\s/]{0,64}user-data)/gi, '&lt;')}\n</user-data>`;
}
