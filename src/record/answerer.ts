import type { Via } from './record.ts';

/** How an answer came and who gave it, such as `browser, phone`. */
export function answererOf({ via, by }: { via: Via; by?: string }): string {
  return by === undefined ? via : `${via}, ${by}`;
}
