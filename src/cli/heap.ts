import { runInNewContext } from 'node:vm';

const SHORT_RUN_MS = 200;
/** Node 20 optimises code so early that it takes more of the nodes' processor time than it saves. Later ones lack the flag. */
const OPTIMISE_LATER = process.versions.node.startsWith('20.') ? ['--interrupt-budget=1500000'] : [];

/**
 * A run mostly waits for its nodes, so a larger heap buys it no speed. A changed flag voids the compiled code that starts a
 * command quickly, so a short run is left alone.
 */
export function keepHeapSmall(): void {
  setTimeout(async () => {
    const { setFlagsFromString } = await import('node:v8');
    for (const flag of ['--optimize-for-size', '--expose-gc', ...OPTIMISE_LATER]) setFlagsFromString(flag);
    // V8 sizes the heap at the end of a full collection.
    runInNewContext('gc()');
  }, SHORT_RUN_MS).unref();
}
