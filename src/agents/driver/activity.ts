import { LONGEST_WAIT_MS } from '../../process/finish.ts';

/** Watches a turn for silence. A tool that is running counts as progress, however quiet it is. */
export interface Activity {
  progress(): void;
  toolStarted(id: string): void;
  toolEnded(id: string): void;
  isToolRunning(): boolean;
  stop(): void;
}

export function watchActivity(idleMs: number, onIdle: () => void): Activity {
  const running = new Set<string>();
  const timer = setTimeout(() => running.size > 0 || onIdle(), Math.min(idleMs, LONGEST_WAIT_MS));
  let stopped = false;
  const progress = (): void => {
    if (!stopped) timer.refresh();
  };
  return {
    progress,
    toolStarted: (id) => void running.add(id),
    toolEnded(id: string): void {
      running.delete(id);
      progress();
    },
    isToolRunning: () => running.size > 0,
    stop(): void {
      stopped = true;
      clearTimeout(timer);
    },
  };
}
