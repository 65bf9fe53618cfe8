// The pool of forkers. A new one costs as much as several quick commands, so while a few commands that may prove quick
// are running, the next waits for one of theirs.
import { Forker } from './forker.ts';
import { which } from './which.ts';

/** How long a command may still prove quick. A busy engine misses ticks, and so does not take its own delay for theirs. */
const QUICK_TICKS = 4;
const TICK_MS = 10;
const QUICK_AT_ONCE = 20;
const IDLE_MS = 5000;

const idle: Forker[] = [];
/** The ticks since each forker was taken, until it is given back or its command has proved slow. */
const recent = new Map<Forker, number>();
const waiting: ((forker: Forker | undefined) => void)[] = [];
let isTicking = false;
let idleTimer: NodeJS.Timeout | undefined;
let bash: string | undefined;

function tick(): void {
  isTicking = false;
  for (const [forker, ticks] of recent) {
    if (ticks + 1 < QUICK_TICKS) recent.set(forker, ticks + 1);
    else recent.delete(forker);
  }
  serve();
}

function serve(): void {
  while (waiting.length > 0 && (idle.length > 0 || recent.size < QUICK_AT_ONCE)) {
    const forker = idle.pop() ?? (bash ? Forker.start(bash) : undefined);
    if (forker?.isReusable === false) {
      forker.close();
      continue;
    }
    forker?.setIdle(false);
    if (forker) recent.set(forker, 0);
    waiting.shift()?.(forker);
  }
  if (isTicking || recent.size === 0) return;
  isTicking = true;
  setTimeout(tick, TICK_MS).unref();
}

/** Calls `use` with a forker of its own, at once if it can. There is none on a system without /proc or bash. */
export function withForker<Result>(use: (forker: Forker | undefined) => Promise<Result>): Promise<Result> {
  if (process.platform === 'linux') bash ??= which('bash', { PATH: `/usr/bin:/bin:${process.env.PATH}` });
  return new Promise((resolve) => {
    waiting.push((forker) => resolve(use(forker)));
    serve();
  });
}

/** A forker is used again only if its pipes were read to their end. */
export function giveBack(forker: Forker, isDrained: boolean): void {
  recent.delete(forker);
  if (isDrained && forker.isReusable) {
    forker.setIdle(true);
    idle.push(forker);
    idleTimer ??= setTimeout(() => {
      for (const unused of idle.splice(0)) unused.close();
    }, IDLE_MS).unref();
    idleTimer.refresh();
  } else forker.close();
  if (waiting.length > 0) serve();
}
