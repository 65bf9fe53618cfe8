// The pool of forkers. A new one costs as much as several quick commands, so while a few commands that may prove quick
// are running, the next waits for one of theirs.
import { Forker } from './forker.ts';
import { which } from './which.ts';

/** How long a command may still prove quick. */
const QUICK_MS = 40;
const QUICK_AT_ONCE = 8;
const IDLE_MS = 5000;

const idle: Forker[] = [];
/** When each forker was taken, until it is given back or its command has proved slow. */
const recent = new Map<Forker, number>();
const waiting: ((forker: Forker | undefined) => void)[] = [];
let waitTimer: NodeJS.Timeout | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let bash: string | undefined;

/** The first use of `performance` costs a millisecond of every command's start. */
export const elapsedMs = (): number => process.uptime() * 1000;

function serve(): void {
  const now = elapsedMs();
  for (const [forker, since] of recent) if (now - since >= QUICK_MS) recent.delete(forker);
  while (waiting.length > 0 && (idle.length > 0 || recent.size < QUICK_AT_ONCE)) {
    const forker = idle.pop() ?? (bash ? Forker.start(bash) : undefined);
    if (forker?.isReusable === false) {
      forker.close();
      continue;
    }
    forker?.setIdle(false);
    if (forker) recent.set(forker, now);
    waiting.shift()?.(forker);
  }
  clearTimeout(waitTimer);
  if (waiting.length > 0) waitTimer = setTimeout(serve, QUICK_MS / 4);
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
