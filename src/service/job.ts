import type { RunHandle, Tramline } from '../app/api.ts';

/** What one pass of a job did. */
export interface Pass {
  /** When it next has something to do, in milliseconds since the epoch, as far as it knows now. */
  nextAt?: number;
  /** The runs that it has taken on. `tramline wake` carries them until they rest, and lists them. */
  woken?: RunHandle[];
  /** What it could not do. `serve` says each once, for as long as it lasts. */
  problems?: string[];
}

/** Does whatever of its work is due. It must be cheap when nothing is, and safe beside another process's pass. */
export type Job = (tramline: Tramline) => Promise<Pass>;
