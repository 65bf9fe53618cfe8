// How any process tells a running `serve` that something has been stored for later, so that it need not keep looking.
import { closeSync, openSync, utimesSync, watch } from 'node:fs';
import { join } from 'node:path';

const bellOf = (home: string): string => join(home, 'bell');

/** Call it after the commit. */
export function ringBell(home: string): void {
  try {
    const now = new Date();
    utimesSync(bellOf(home), now, now);
  } catch {
    // No service has ever listened here.
  }
}

/** Throws where files cannot be watched. */
export function listenForBell(home: string, signal: AbortSignal, heard: () => void): void {
  closeSync(openSync(bellOf(home), 'a', 0o600));
  watch(bellOf(home), { signal, persistent: false }, heard).on('error', heard);
}
