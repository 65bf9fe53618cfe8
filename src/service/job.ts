import type { Pass, PassOptions, Tramline } from '../app/api.ts';

/** Does whatever of its work is due. It must be cheap when nothing is, and safe beside another process's pass. */
export type Job = (tramline: Tramline, options: PassOptions) => Promise<Pass>;
