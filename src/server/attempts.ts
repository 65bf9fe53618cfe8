const WINDOW_MS = 60_000;
const MOST_WRONG = 10;

/** Counts each caller's wrong secrets within a minute. */
export class Attempts {
  /** In the order in which their minutes began. */
  private readonly callers = new Map<string, { since: number; wrong: number }>();

  /** The seconds until the caller may try again, or 0. */
  waitOf(caller: string): number {
    const now = performance.now();
    for (const [other, { since }] of this.callers) {
      if (now - since < WINDOW_MS) break;
      this.callers.delete(other);
    }
    const { since = now, wrong = 0 } = this.callers.get(caller) ?? {};
    return wrong < MOST_WRONG ? 0 : Math.ceil((since + WINDOW_MS - now) / 1000);
  }

  noteWrong(caller: string): void {
    const { since = performance.now(), wrong = 0 } = this.callers.get(caller) ?? {};
    this.callers.set(caller, { since, wrong: wrong + 1 });
  }
}
