import type { ReactNode } from 'react';

/** A box for an output, which scrolls once the output is long. */
export function Well({ short = false, children }: { short?: boolean; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div className={short ? 'well short' : 'well'} tabIndex={0}>
      {children}
    </div>
  );
}

export const isLong = (text: string): boolean => text.length > 300 || text.trim().includes('\n');
