import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { endGroups, recordGroup } from './groups.ts';
import { REGISTER, unregister, watcherPipe } from './watcher.ts';

/** How long output may stay open after a process has exited, held by something that it left in the background. */
const LINGER_MS = 1000;

/** A child's stdout is a socket, so it can also carry the word to go. If the engine dies first, the read fails. */
const AWAIT_GO = 'read _ <&1||exit;';

/** A program by its full path (see `which`), or source for `shell -c`, whose `$0` is the first of `args`. */
export type Command = { program: string; args: string[] } | { shell: string; source: string; args: string[] };

/** Where a process runs, what it is given, and who answers for it. */
export interface Policy {
  cwd: string;
  /** All of its variables: it inherits none. */
  env: Record<string, string | undefined>;
  /** Where its group is noted, for recovery. */
  groupsFile?: string;
}

export interface LaunchOptions {
  /** Without it, the process reads `/dev/null`. */
  stdin?: 'pipe';
  /** The shell loads at once, and runs nothing until this resolves. */
  after?: Promise<void>;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** The process could not be started. */
  error?: Error;
  /** A background process still holds its output. */
  lingering?: true;
}

/** A process in a group of its own, which ends if the engine dies. */
export interface Running {
  /** Unset until it has started. */
  readonly pid?: number;
  stdin?: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Never rejects. */
  exited: Promise<Exit>;
  /** Ends the whole group and its descendants: `first`, by default TERM, then KILL. */
  end(first?: NodeJS.Signals): Promise<void>;
}

/** Starts a process. Every process of a node, an agent or a notification starts here. */
export function launch(command: Command, policy: Policy, options: LaunchOptions = {}): Running {
  const { shell, source, args } =
    'shell' in command
      ? command
      : { shell: '/bin/sh', source: 'exec "$0" "$@"', args: [command.program, ...command.args] };
  const { cwd, env, groupsFile } = policy;
  const { after } = options;
  const child = spawn(shell, ['-c', REGISTER + (after ? AWAIT_GO : '') + source, ...args], {
    cwd,
    env,
    detached: true,
    stdio: [options.stdin ?? 'ignore', 'pipe', 'pipe', watcherPipe()],
  });
  const { pid } = child;
  const note = (began: boolean): void => {
    try {
      if (pid && groupsFile) recordGroup(groupsFile, pid, began);
    } catch {
      // The watcher still guards the group, and the next commit reports a full disk.
    }
  };
  note(true);
  // A program may exit without reading its input, and its exit says more than the broken pipe does.
  child.stdin?.on('error', () => {});
  void after?.then(() => (child.stdout as Socket | null)?.on('error', () => {}).write('\n'));

  let ending: Promise<void> | undefined;
  const closed = new Promise<Exit>((resolve) => {
    let timer: NodeJS.Timeout | undefined;
    child.on('error', (error) => resolve({ code: null, signal: null, error }));
    child.on('exit', (code, signal) => {
      const letGo = (): void => {
        for (const stream of [child.stdout, child.stderr] as Socket[])
          stream.removeAllListeners('data').resume().unref();
        resolve({ code, signal, lingering: true });
      };
      // One more turn of the loop first, so that output that is already in the pipe is read.
      if (child.stdout?.readable || child.stderr?.readable) timer = setTimeout(() => setImmediate(letGo), LINGER_MS);
    });
    child.on('close', (code, signal) => {
      clearTimeout(timer);
      resolve({ code, signal });
    });
  });
  const exited = closed.then(async (exit) => {
    if (ending) await ending;
    if (pid) unregister(pid);
    note(false);
    return exit;
  });
  return {
    pid,
    stdin: child.stdin ?? undefined,
    stdout: child.stdout as Readable,
    stderr: child.stderr as Readable,
    exited,
    end(first?: NodeJS.Signals): Promise<void> {
      ending ??= pid ? endGroups([pid], first) : Promise.resolve();
      return ending;
    },
  };
}
