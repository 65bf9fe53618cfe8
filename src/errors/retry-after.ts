/** The time that a `Retry-After` header names, in seconds from now or as a date. In milliseconds since the epoch. */
export function retryTime(header: string | null | undefined): number | undefined {
  const after = header?.trim() ?? '';
  if (/^\d+(\.\d+)?$/.test(after)) return Date.now() + Number(after) * 1000;
  // HTTP's oldest form of a date names no zone. It means GMT, where `Date.parse` takes the local one.
  const time = Date.parse(/:\d\d \d{4}$/.test(after) ? `${after} GMT` : after);
  return Number.isNaN(time) ? undefined : time;
}
