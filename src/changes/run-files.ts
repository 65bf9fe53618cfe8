// Where a run's files and checkpoints are.
import { relative } from 'node:path';
import { type Repository, type Site, withRepository } from '../checkpoints/repository.ts';
import type { Event } from '../engine/events.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Setup } from '../store/store.ts';
import { realPath } from '../workspace/files.ts';
import { ownWorktreePath, repositoryRoot, scratchOf, worktreesOf } from '../workspace/repository.ts';
import type { Place } from '../workspace/types.ts';
import { History } from './history.ts';
import { Workspace } from './workspace.ts';

/** On a cluster, checkpoints pass between machines. */
export interface Exchange {
  /** The folder for nodes' worktrees. */
  worktrees: string;
  /** Set if these files are a clone that a child has to itself. */
  apart?: string;
  /** Brings in the checkpoints that were taken on other machines. */
  fetch(repository: Repository): Promise<void>;
}

export interface RunFacts {
  id: string;
  setup: Pick<Setup, 'worktree'>;
  /** The run's own folder. */
  folder: string;
  events(): Iterable<Event>;
  exchange?: Exchange;
}

export class RunFiles {
  readonly run: RunFacts;
  readonly place: Place;
  /** The user's checkout, whose repository has the checkpoints. */
  readonly checkout: Site;
  /** The project's folder, from the top of any of the working trees. */
  readonly project: string;

  constructor(place: Place, run: RunFacts) {
    const root = run.setup.worktree?.repository ?? repositoryRoot(place.project, place.env);
    if (root === undefined) {
      throw new Refusal(
        'usage',
        `${place.project} is not in a git repository, so the run ${run.id} has no checkpoints of its files.`,
      );
    }
    this.run = run;
    this.place = place;
    this.checkout = { root, scratch: scratchOf(place), env: place.env };
    this.project = relative(root, realPath(place.project));
  }

  /** The run's own files, or with a name those of a node's worktree. */
  site(name?: string): Site {
    const { id, setup, exchange } = this.run;
    const folder = exchange?.worktrees ?? worktreesOf(this.place);
    const root = name === undefined ? setup.worktree?.path : ownWorktreePath(folder, id, name);
    return root === undefined ? this.checkout : { ...this.checkout, root, owner: this.checkout.root };
  }

  workspace(name?: string): Workspace {
    return Workspace.of(this.site(name), this.run.id);
  }

  history(): History {
    return new History(this.run.events());
  }

  /** For reading checkpoints, which needs none of the run's working trees. */
  read<Result>(use: (repository: Repository) => Promise<Result>): Promise<Result> {
    return withRepository(this.checkout, async (repository) => {
      await this.run.exchange?.fetch(repository);
      return use(repository);
    });
  }
}
