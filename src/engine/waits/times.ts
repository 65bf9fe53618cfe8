const INSTANT = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:Z|([+-]\d\d)(?::?(\d\d))?)$/i;

/** Milliseconds since the epoch, for ISO 8601 with an offset or Z. Without one, a time would differ between machines. */
export function parseInstant(text: string): number | undefined {
  const [, day, time, hours, minutes = '00'] = INSTANT.exec(text.trim()) ?? [];
  const at = Date.parse(`${day}T${time}${hours ? `${hours}:${minutes}` : 'Z'}`);
  // Date.parse takes 30 February for a day in March.
  return Number.isNaN(at) || !new Date(`${day}T00:00Z`).toISOString().startsWith(day ?? '') ? undefined : at;
}

/** The first check of a poll that falls at or after `from`. */
export function nextCheck(since: number, everyMs: number, from: number): number {
  return since + Math.max(0, Math.ceil((from - since) / everyMs)) * everyMs;
}
