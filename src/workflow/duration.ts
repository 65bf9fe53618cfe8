/** The units in which a duration is shown, largest first. */
export const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const WRITABLE_MS: Record<string, number> = { ...UNIT_MS, w: 604_800_000 };

/** A hundred years, so that any duration from now is a date. */
export const MAX_DURATION_MS = 36_525 * 86_400_000;

/** Milliseconds in text such as `90s`, `1.5h`, `1h30m` or `2500`. */
export function parseDuration(text: string): number | undefined {
  const compact = text.replaceAll(' ', '');
  if (/^\d+$/.test(compact)) return Number(compact);
  if (!/^(\d+(\.\d+)?(ms|s|m|h|d|w))+$/.test(compact)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of compact.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * (WRITABLE_MS[unit] ?? 0);
  }
  return Math.round(total);
}
