// The checkouts that this worker holds. Who holds one is settled in the shared directory, because a parent
// and the children that work in its checkout are separate Temporal workflows.
import { existsSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { BUNDLE } from '../../changes/bundles.ts';
import { Failure } from '../../engine/failure.ts';
import { messageOf } from '../../errors/refusal.ts';
import { digestOf, statOf, writeWhole } from '../../workspace/files.ts';
import { git } from '../../workspace/git.ts';
import { scratchOf } from '../../workspace/repository.ts';
import type { Environment, Place } from '../../workspace/types.ts';
import type { Assignment, Holder } from '../protocol.ts';
import type { Repository, SharedFolder } from '../shared/folder.ts';
import { Log } from '../shared/log.ts';
import { Slots } from './slots.ts';
import { mustGit, WorkingTree } from './working-tree.ts';

/** A run that did not succeed may be resumed, and then its ignored files, which are never saved, are of use. */
const KEPT_MS = { succeeded: 0, other: 24 * 60 * 60 * 1000 };

export interface Checkout {
  epoch: number;
  tree: WorkingTree;
  /** The scope of the child that has it to itself, unless it is the run's. */
  apart?: string;
  folder: string;
  bundle: string;
  ready?: Promise<void>;
  /** The effects that are using it or waiting to. */
  users: number;
  /** This worker has saved a change to it. */
  changed?: true;
  isOurs(): boolean;
}

export class Checkouts {
  private readonly shared: SharedFolder;
  private readonly worker: string;
  private readonly folder: string;
  private readonly env: Environment;
  private readonly scratch: string;
  private readonly held = new Map<string, Checkout>();
  private readonly fetching = new Slots(1);
  private made = 0;

  constructor(shared: SharedFolder, worker: string, folder: string, place: Place) {
    this.shared = shared;
    this.worker = worker;
    this.folder = folder;
    this.env = place.env;
    this.scratch = scratchOf(place);
  }

  private placeOf({ launch, lineage }: Assignment): string {
    return this.shared.checkout(launch.run, lineage[0] ?? '');
  }

  /** The holder, which is this worker if nobody else that answers is. Without `mayClaim` there may be none. */
  holder(assignment: Assignment, mayClaim: boolean): Holder | undefined {
    const holders = new Log<string>(join(this.placeOf(assignment), 'holders'));
    for (;;) {
      const epoch = holders.length();
      const worker = holders.get(epoch);
      if (worker !== undefined && epoch > assignment.lost) return { epoch, worker };
      if (!mayClaim) return undefined;
      holders.claim(epoch + 1, this.worker);
    }
  }

  /** The checkout as of an epoch of this worker's. Call `prepare` before using it. */
  at(assignment: Assignment, epoch: number, repository?: Repository): Checkout {
    const place = this.placeOf(assignment);
    const known = this.held.get(`${epoch} ${place}`);
    if (known) return known;
    const folder = join(this.folder, `${assignment.launch.run}-${++this.made}`);
    const holders = new Log<string>(join(place, 'holders'));
    const checkout: Checkout = {
      epoch,
      folder,
      apart: assignment.lineage[0] || undefined,
      tree: new WorkingTree(folder, assignment.launch.run, repository, { scratch: this.scratch, env: this.env }),
      bundle: join(place, BUNDLE),
      users: 0,
      isOurs: () => !holders.has(epoch + 1),
    };
    this.held.set(`${epoch} ${place}`, checkout);
    return checkout;
  }

  /** Makes the working tree as it was last saved or, for a new child, as its parent's was. */
  prepare(checkout: Checkout, { launch, lineage }: Assignment, repository?: Repository): Promise<void> {
    const restore = async (): Promise<void> => {
      const bundles = lineage.map((scope) => join(this.shared.checkout(launch.run, scope), BUNDLE));
      const mirror = repository && (await this.fetching.run(() => this.mirror(repository, lineage.length === 1)));
      await checkout.tree.restore(mirror, bundles.find(existsSync));
    };
    checkout.ready ??= restore().catch((error: unknown) => {
      checkout.ready = undefined;
      const what = repository ? `${repository.commit.slice(0, 10)} of ${repository.url}` : "the run's folder";
      const advice = 'Check that the commit is pushed and that workers can read the repository, then resume the run.';
      throw new Failure(`The worker ${this.worker} cannot check out ${what}: ${messageOf(error)}\n${advice}`, 'fatal');
    });
    return checkout.ready;
  }

  /** With `refresh`, the checkout's remote branches are as the remote has them now. */
  private async mirror({ url, commit }: Repository, refresh: boolean): Promise<string> {
    const mirror = join(this.folder, `${digestOf(url).slice(0, 16)}.git`);
    const run = (...args: string[]): Promise<string> => mustGit(mirror, args, this.env);
    const hasCommit = async (): Promise<boolean> => (await git(mirror, ['cat-file', '-e', commit], this.env)).ok;
    if (!existsSync(mirror)) await mustGit(this.folder, ['clone', '-q', '--bare', '--', url, mirror], this.env);
    else if (refresh || !(await hasCommit()))
      await run('fetch', '-q', '--prune', '--', url, '+refs/heads/*:refs/heads/*');
    // It may be on no branch, as the head of a pull request is.
    if (!(await hasCommit())) await run('fetch', '-q', '--', url, commit);
    return mirror;
  }

  /** Notes for the holder, which may be another worker, how the scope that owns a checkout has ended. */
  mark(run: string, scope: string, status: string | undefined): void {
    const place = this.shared.checkout(run, scope);
    if (!existsSync(place)) return;
    if (status === undefined) for (const name of Object.keys(KEPT_MS)) rmSync(join(place, name), { force: true });
    else writeWhole(join(place, status === 'succeeded' ? status : 'other'), '');
  }

  /** Deletes the checkouts that have moved to another worker or whose work is over. */
  async sweep(): Promise<void> {
    for (const [key, checkout] of this.held) {
      const isOver = Object.entries(KEPT_MS).some(([name, ms]) => {
        const mark = statOf(join(checkout.bundle, '..', name));
        return mark && Date.now() - mark.mtimeMs > ms;
      });
      if (checkout.users > 0 || (checkout.isOurs() && !isOver)) continue;
      this.held.delete(key);
      checkout.tree.release();
      await rm(checkout.folder, { recursive: true, force: true });
    }
  }
}
