// The engine's view of a run's files. It holds only names and checkpoint ids; git is the runtime's business.
import type { Value } from '../value.ts';

/** The id under which a new worktree's `setup` is shown, as a node of its own. */
export const SETUP_NODE = 'worktree.setup';

export interface WorkspaceSettings {
  isInRepository: boolean;
  /** Whether a checkpoint is taken around each node's work. A node's own worktree has them regardless. */
  checkpoints: boolean;
  /** The run has a worktree of its own, which `setup` prepares. */
  isWorktree: boolean;
  /** The configuration's, for a workflow that gives none. */
  defaults?: { copy?: string[]; setup?: string };
  /** The files outlive the process that was running the run, so whoever finds it interrupted can record them. */
  outlivesProcess: boolean;
}

/** Work that was done in a node's own worktree: the checkpoints at its start and its end. */
export interface Aside {
  base: string;
  result: string;
}

/** A worktree for one node or child. Its name is the same at every attempt. */
export interface WorktreePlan {
  name: string;
  /** The workspace that it is a copy of, unless that is the run's own, and the checkpoint that is copied. */
  source?: string;
  from: string;
  copy: string[];
  setup?: string;
  /** Its work is kept on a branch of this name. */
  branch?: string;
}

/** A child works in its parent's worktree, or in a new one if there is a `plan`. */
export interface Assignment {
  workspace: string;
  plan?: WorktreePlan;
}

/** On a cluster the files are restored by the worker that has them: from the event `since` on, or to the checkpoint `to`. */
export interface Restoring {
  since: number;
  to?: string;
}

/** These are recorded for a node, or for a scope as a whole. `workspace` is absent for the run's own files. */
export type WorkspaceFact =
  | {
      type: 'checkpoint.taken';
      /** The work of a node lies between a `before` and an `after`. */
      when: 'start' | 'before' | 'after' | 'gate';
      id?: string;
      /** Why there is no `id`. */
      missing?: string;
      workspace?: string;
    }
  | ({ type: 'workspace.assigned' } & Assignment)
  /** With `goesOn`, it holds the finished work of an earlier attempt. */
  | { type: 'worktree.opened'; workspace: string; base: string; branch?: string; goesOn?: true }
  | { type: 'worktree.closed'; workspace: string; aside?: Aside }
  /** What a node's worktrees came to, by item. `list` is set for a fan-out. */
  | { type: 'changes.gathered'; asides: (Aside | null)[]; list?: true; keptAside?: true }
  | ({ type: 'restore.requested' } & Restoring)
  | { type: 'merge.started' }
  | { type: 'merge.undone' }
  /** The work from the event `since` on was taken back. `saved` holds the files as they were. */
  | { type: 'files.restored'; since: number; saved: string };

export type WorkspaceAction =
  /** `lostSince` is the checkpoint before work whose process died. What was changed after that death is left out. */
  | { kind: 'checkpoint'; afterRest?: true; lostSince?: string }
  | { kind: 'open'; plan: WorktreePlan; goesOn: boolean }
  | { kind: 'close'; name: string; base?: string; branch?: string }
  | { kind: 'merge'; asides: (Aside & { label: string })[]; advice: string }
  /** Takes back whatever the merge of this attempt wrote. */
  | { kind: 'unmerge' }
  | ({ kind: 'restore' } & Restoring)
  | { kind: 'patch'; node: string }
  /** What has changed during the attempt of the node that asks. */
  | { kind: 'touched' }
  /** Looks for named secrets in the changes that a gate shows at this checkpoint. */
  | { kind: 'secrets'; checkpoint: string }
  /** For each approved gate above the node that asks, what has changed since it opened. */
  | { kind: 'edits' };

export interface WorkspaceRequest {
  type: 'workspace';
  action: WorkspaceAction;
}

export interface GateEdits {
  scope: string;
  node: string;
  /** A sentence that names the files. It is absent if there are none. */
  changed?: string;
}

export interface WorkspaceOutcome {
  type: 'workspace';
  checkpoint?: string;
  /** Of a merge: the files before it. Of a worktree that goes on: its first checkpoint. */
  before?: string;
  /** Set if the files are not those that the engine named, as when a child on a cluster has a clone to itself. */
  workspace?: string;
  notices?: string[];
  /** For the person at the gate. */
  warning?: string;
  value?: Value;
  /** The paths, as words, and the addresses of the nodes that worked in the same files meanwhile. */
  touched?: { paths: string; others: string[] };
  /** The latest gate first. */
  edits?: GateEdits[];
}

/** What a node or a scope holds open. */
export interface WorkspaceState {
  worktree?: { name: string; base: string; branch?: string };
  /** Of a node: it has a `before` checkpoint and no `after` yet. */
  span?: { before?: string };
  merging?: true;
  asides?: (Aside | null)[];
}

export interface ScopeWorkspace extends WorkspaceState {
  name?: string;
  plan?: WorktreePlan;
  /** Its worktree is set up, and its first checkpoint taken. */
  isPrepared?: boolean;
  /** It has been resumed, so its worktree holds what its finished nodes did. */
  goesOn?: true;
  aside?: Aside;
  restoring?: Restoring;
}
