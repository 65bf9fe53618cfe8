import type { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import type { Pipe } from './pipe.ts';

export interface ShellCommand {
  shell: string;
  source: string;
  /** The first is the source's `$0`. */
  args: string[];
}

/** A program by its full path (see `which`), or source for `shell -c`. */
export type Command = { program: string; args: string[] } | ShellCommand;

/** A sandbox, as the launcher sees it. */
export interface Confiner {
  /** What to start, and with which variables, so that `command` runs inside. */
  wrap(command: Command, policy: Policy): { command: Command; env: Policy['env'] };
}

/** Where a process runs, what it is given, and who answers for it. */
export interface Policy {
  cwd: string;
  /** All of its variables: it inherits none. */
  env: Record<string, string | undefined>;
  /** Where its group is noted, for recovery. */
  groupsFile?: string;
  sandbox?: Confiner;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** The process could not be started, or how it ended cannot be known. */
  error?: Error;
  /** A background process still holds its output. */
  lingering?: true;
}

/** A shell that leads a session of its own, and runs nothing until `go` writes a line to its descriptor 3. */
export interface Started {
  pid: number;
  stdin?: Writable;
  outputs: [stdout: Pipe | Socket, stderr: Pipe | Socket];
  go(): void;
  /** Never rejects. */
  exit: Promise<Exit>;
}

/** Writes to the input of a shell that outlives this process and prints nowhere. It gives false once the shell has gone. */
export type Tell = (text: string) => boolean;
