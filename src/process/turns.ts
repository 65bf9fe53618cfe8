// Hundreds of nodes may become ready at once. Between a few starts and the next few, the event loop gets a turn, so that
// those that have ended give their descriptors back, and output and requests do not wait for them all.

const STARTS_PER_TURN = 32;

const waiting: (() => void)[] = [];
let left = STARTS_PER_TURN;

function serve(): void {
  while (left > 0 && waiting.length > 0) {
    if (--left === 0) setImmediate(nextTurn);
    waiting.shift()?.();
  }
}

function nextTurn(): void {
  left = STARTS_PER_TURN;
  serve();
}

/** Calls `start`, at once if it can. */
export function inTurn<Result>(start: () => Promise<Result>): Promise<Result> {
  return new Promise((resolve) => {
    waiting.push(() => resolve(start()));
    serve();
  });
}
