import type { Json } from '../expression/types.ts';

export interface ShellStub {
  stdout: string;
  stderr: string;
  exitCode: number;
}

/** What a run that is a trial of an evaluation keeps of its case. */
export interface Trial {
  /** The commit that its worktree starts at. */
  base: string;
  answers: Record<string, Json>;
  shell: [name: string, stubs: ShellStub[]][];
  /** The nodes that a stub for `*` leaves alone. */
  real: string[];
}
