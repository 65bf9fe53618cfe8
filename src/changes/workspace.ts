// One working tree of one run, as this process holds it: its recorder, and a queue for all that reads or changes it.
import { exclusively } from '../checkpoints/move.ts';
import { Recorder, type Taken } from '../checkpoints/recorder.ts';
import { Repository, type Site } from '../checkpoints/repository.ts';

/** A recorder's index can be megabytes, and a server holds runs that wait for days. */
const IDLE_MS = 60_000;

const held = new Map<string, Workspace>();

process.once('exit', () => {
  for (const workspace of held.values()) workspace.release();
});

export class Workspace {
  readonly site: Site;
  private readonly run: string;
  private readonly key: string;
  private recorder?: Recorder;
  private queue: Promise<unknown> = Promise.resolve();
  private users = 0;
  private idle?: NodeJS.Timeout;
  /** A checkpoint that has not begun, which whoever asks now can share. */
  private next?: { afterRest: boolean; taken: Promise<Taken> };

  private constructor(site: Site, run: string, key: string) {
    this.site = site;
    this.run = run;
    this.key = key;
  }

  static of(site: Site, run: string): Workspace {
    // A worktree keeps its path when its repository is moved, and then needs a new recorder.
    const key = JSON.stringify([run, site.root, site.owner]);
    const workspace = held.get(key) ?? new Workspace(site, run, key);
    held.set(key, workspace);
    return workspace;
  }

  /** Nobody else, in any process, takes a checkpoint of the tree or changes it through Tramline meanwhile. */
  use<Result>(work: (recorder: Recorder) => Promise<Result>): Promise<Result> {
    this.users++;
    clearTimeout(this.idle);
    const result = this.queue.then(async () => {
      const recorder = this.recorder ?? new Recorder(await Repository.open(this.site), this.run);
      this.recorder = recorder;
      return exclusively(recorder.repository, () => work(recorder));
    });
    const done = (): void => {
      if (--this.users === 0) this.idle = setTimeout(() => this.release(), IDLE_MS).unref();
    };
    this.queue = result.then(done, done);
    return result;
  }

  checkpoint(afterRest = true): Promise<Taken> {
    if (this.next) {
      this.next.afterRest ||= afterRest;
      return this.next.taken.then((taken) => ({ ...taken, notices: [] }));
    }
    const next = {
      afterRest,
      taken: this.use((recorder): Promise<Taken> => {
        this.next = undefined;
        return recorder.take(next.afterRest);
      }),
    };
    this.next = next;
    return next.taken.finally(() => {
      if (this.next === next) this.next = undefined;
    });
  }

  /** Call it before the tree is deleted or made anew. */
  release(): void {
    clearTimeout(this.idle);
    if (held.get(this.key) === this) held.delete(this.key);
    this.recorder?.repository.close();
    this.recorder = undefined;
  }
}
