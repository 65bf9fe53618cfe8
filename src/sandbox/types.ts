import type { Confiner } from '../process/types.ts';
import type { Sandbox as Allowance } from '../workflow/model.ts';
import type { Place } from '../workspace/types.ts';

export interface Paths {
  read?: string[];
  write?: string[];
}

/** The folder in which an agent keeps its settings, its sign-in and its conversations. The names are relative to it. */
export interface AgentFolder {
  path: string;
  /** It may read these. What it changes in them is thrown away, because settings name commands to run. */
  settings: string[];
  /** Files that it may renew. */
  signIn?: string[];
  /** Folders that it may write. */
  conversations?: string[];
  /** Folders that are the run's own, by name. One with no folder lasts for the turn. */
  kept?: Record<string, string | undefined>;
  /** Files to put there for this turn, by name. */
  given?: Record<string, string>;
}

/** What a node needs for its work, beyond what its file lists. */
export interface Needs extends Paths {
  /** Where it starts, which it must be able to read. */
  cwd?: string;
  /** Executables that are not on the PATH. */
  programs?: string[];
  network?: string[];
  agentFolders?: AgentFolder[];
  /** A `.gitignore` that the agent would try to write to a protected folder of the project. It is shown one. */
  ignoreFile?: string;
  /** It may not change the project. */
  isReadOnly?: boolean;
}

export interface SandboxRequest {
  place: Place;
  /** The run's folder or worktree. */
  root: string;
  /** Relative paths start here. */
  base: string;
  outputDir: string;
  /** More files that would later run outside, such as the workflow's own. */
  protect: string[];
  allowed: Allowance;
  needs: Needs;
  /** What does not change from node to node is worked out once for each of these. */
  run: object;
  onRefused(host: string): void;
  onNotice(message: string): void;
}

/** One node's sandbox. Each process that is launched with it gets the same files, hosts and temp folder. */
export interface Sandbox extends Confiner {
  /** The same, with more of Tramline's own files. */
  with(paths: Paths): Confiner;
  /** For what Tramline reads on the node's behalf. The path has no link in it. */
  mayRead(path: string): boolean;
  /** Likewise for `host:port`. A refusal is reported. */
  mayReach(host: string): boolean;
  /** Call it once its processes have ended. It throws if their commits could not be kept. */
  close(): Promise<void>;
}

/** Undoes one step of setting a sandbox up. */
export type Cleanup = () => void | Promise<void>;
