// A run's changes to files, as every surface shows them. These shapes are public.

export interface ChangedFile {
  /** From the top of the repository. */
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  additions: number;
  deletions: number;
  /** Where a renamed file was. */
  from?: string;
  binary?: true;
}

export interface Patch {
  files: ChangedFile[];
  /** As `git apply` takes it. */
  patch: string;
}

export interface Changes extends Patch {
  /** The nodes that worked in the same files at the same time, whose changes cannot be told apart. */
  overlaps?: string[];
  /** For a fan-out whose changes were not merged: each item's. `files` and `patch` then have them all, in turn. */
  items?: Patch[];
  /** For a gate that has been asked before: what differs from then. */
  sinceLastAsked?: Patch;
  /** If it was asked for. It differs whenever the run's changes do. */
  digest?: string;
}

export interface ChangesQuery {
  /** An id, a step's name, or an address in a child. `tries[1]` is one item of a fan-out. The default is the whole run. */
  node?: string;
  /** The child that `node` is in. */
  scope?: string;
  /** A gate's ticket, for the files as that gate shows them. */
  ticket?: string;
  /** `base64` gives the patch's exact bytes, whether or not they are UTF-8. `none` leaves the patch out. */
  encoding?: 'utf8' | 'base64' | 'none';
  /** For the whole run, also give the `digest` that `apply` and `undo` take. */
  digest?: boolean;
}

export interface SeenChanges {
  /** That of the changes which a person was shown. If they differ now, nothing is done. */
  digest?: string;
}

/** A remark on one line of a gate's diff. */
export interface LineComment {
  path: string;
  line: number;
  /** `old` counts the lines of the file as it was, for a line that was removed. */
  side?: 'old' | 'new';
  /** The code on that line. It is looked up if it is left out. */
  code?: string;
  text: string;
}

export interface Undone {
  /** The paths that were put back. */
  files: string[];
  /** The id of a commit that holds the files as they were just before. */
  saved: string;
  notices: string[];
}

export interface Applied {
  /** What changed in the checkout. */
  files: ChangedFile[];
  notices: string[];
}
