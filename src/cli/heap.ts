import { runInNewContext } from 'node:vm';

const LOOK_MS = 200;
/** Below this, the extra collections of a small heap would cost processor time and save little. */
const LARGE_BYTES = 80 * 1024 * 1024;
/** Node 20 optimises code so early that it takes more of the nodes' processor time than it saves. Later ones lack the flag. */
const OPTIMISE_LATER = process.versions.node.startsWith('20.') ? ['--interrupt-budget=1500000'] : [];

function setFlags(flags: string[]): void {
  for (const flag of flags) process.getBuiltinModule('node:v8').setFlagsFromString(flag);
}

/**
 * A run mostly waits for its nodes, so a large heap buys it little speed. A changed flag voids the compiled code that starts a
 * command quickly, so a short run is left alone.
 */
export function keepHeapSmall(): void {
  setTimeout(setFlags, LOOK_MS, OPTIMISE_LATER).unref();
  const looking = setInterval(() => {
    if (process.memoryUsage.rss() < LARGE_BYTES) return;
    clearInterval(looking);
    setFlags(['--optimize-for-size', '--expose-gc']);
    // V8 sizes the heap at the end of a full collection.
    runInNewContext('gc()');
  }, LOOK_MS).unref();
}
