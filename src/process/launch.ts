import { PassThrough, type Readable, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Forker } from './forker.ts';
import { giveBack, withForker } from './forkers.ts';
import { endGroups, groupsOf, recordGroup } from './groups.ts';
import { Output } from './output.ts';
import { Pipe } from './pipe.ts';
import { spawnShell } from './spawn.ts';
import type { Command, Exit, Leader, Policy, ShellCommand, Started } from './types.ts';
import { startWatcher, unwatch, watch } from './watcher.ts';

export type { Command, Exit, Policy } from './types.ts';

/** How long output may stay open after a process has exited, held by something that it left in the background. */
const LINGER_MS = 1000;
/** A pipe is only watched once its process has run this long. */
const UNWATCHED_MS = 30;

/** A process runs nothing until the watcher knows of it. If the engine dies first, this read fails. */
const AWAIT_GO = 'read _ <&3||exit;exec 3<&-;';
const AWAIT_PRELUDE = 'read -r TRAMLINE_GO <&3||exit;exec 3<&-;eval "$TRAMLINE_GO";unset TRAMLINE_GO;';

export interface LaunchOptions {
  /** Without it, the process reads `/dev/null`. */
  stdin?: 'pipe';
  /** The shell loads at once, and runs nothing until this resolves. */
  after?: Promise<void>;
  /** The same, but the shell then first runs the source that this gives: one line that is empty or ends in `;`. */
  prelude?: Promise<string>;
}

/** A process in a group of its own, which ends if the engine dies. */
export interface Running {
  /** Unset until it has started. */
  readonly pid?: number;
  readonly hasExited: boolean;
  stdin?: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once its output has been given out. Never rejects. */
  exited: Promise<Exit>;
  /** Ends the whole group and its descendants: `first`, by default TERM, then KILL. */
  end(first?: NodeJS.Signals): Promise<void>;
}

function asShell(command: Command, wait: string): ShellCommand {
  return 'shell' in command
    ? { ...command, source: wait + command.source }
    : { shell: '/bin/sh', source: `${wait}exec "$0" "$@"`, args: [command.program, ...command.args] };
}

function note({ groupsFile }: Policy, { pid, session }: Leader, began: boolean): void {
  try {
    if (groupsFile) recordGroup(groupsFile, pid, began, session);
  } catch {
    // The watcher still guards the group, and the next commit reports a full disk.
  }
}

/** Whether the streams end in time. */
function drain(open: Output[]): Promise<boolean> {
  return new Promise((resolve) => {
    // One more turn of the loop first, so that output that is already in the pipe is read.
    const timer = setTimeout(() => setImmediate(resolve, false), LINGER_MS);
    void Promise.allSettled(open.map((output) => finished(output))).then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}

/** Hands on a process's output until it has exited. */
async function relay({ outputs: sources, exit }: Started, [stdout, stderr]: [Output, Output]): Promise<Exit> {
  let timer: NodeJS.Timeout | undefined;
  try {
    const slow = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), UNWATCHED_MS);
    });
    if (!(sources[0] instanceof Pipe && (await Promise.race([exit, slow])))) {
      stdout.follow(sources[0]);
      stderr.follow(sources[1]);
    }
    const how = await exit;
    stdout.takeRest(sources[0]);
    stderr.takeRest(sources[1]);
    return how;
  } catch (error) {
    return { code: null, signal: null, error: error as Error };
  } finally {
    clearTimeout(timer);
  }
}

/** Starts the shells that the first `launch` needs, so that they load while this process does other work. */
export function prepareToLaunch(): void {
  void withForker(async (forker) => forker && giveBack(forker, true));
  startWatcher();
}

/** Starts a process. Every process of a node, an agent or a notification starts here. */
export function launch(command: Command, policy: Policy, options: LaunchOptions = {}): Running {
  if (policy.sandbox) {
    const outside = policy.sandbox.wrap(command, policy);
    return launch(outside.command, { cwd: '/', env: outside.env, groupsFile: policy.groupsFile }, options);
  }
  const shell = asShell(command, options.prelude ? AWAIT_PRELUDE : AWAIT_GO);
  const stdin = options.stdin && new PassThrough().on('error', () => {});
  const outputs: [Output, Output] = [new Output(), new Output()];
  let forker: Forker | undefined;
  let hasExited = false;
  let leader: Leader | undefined;
  let ending: Promise<void> | undefined;

  async function start(taken: Forker | undefined, isRetry = false): Promise<Started> {
    forker = taken;
    const forking = stdin ? undefined : taken?.fork(shell, policy);
    startWatcher();
    const forked = await forking;
    if (forked) return forked;
    await taken?.ready;
    // One that was killed while it was idle may only be found out by using it.
    if (taken && !taken.isReusable && !isRetry) {
      giveBack(taken, false);
      return withForker((another) => start(another, true));
    }
    return spawnShell(shell, policy, options.stdin ?? 'ignore', taken?.pipes);
  }

  async function attend(started: Started): Promise<Exit> {
    leader = started;
    watch(started);
    note(policy, started, true);
    void Promise.resolve(options.prelude ?? options.after).then((line) => ending ?? started.go(line ?? ''));
    void started.exit.then(() => {
      hasExited = true;
    });
    if (started.stdin) stdin?.pipe(started.stdin);
    const exit = await relay(started, outputs);
    if (exit.error) await end();
    const open = outputs.filter((output) => !output.isDrained);
    const isDrained = open.length === 0 || (await drain(open));
    if (ending) await ending;
    unwatch(started);
    note(policy, started, false);
    // A forker's session now goes on to another process.
    leader = { pid: started.pid, session: started.pid };
    return isDrained ? exit : { ...exit, lingering: true };
  }

  function end(first?: NodeJS.Signals): Promise<void> {
    ending ??= starting.then(
      () => leader && endGroups(groupsOf([leader]), first),
      () => {},
    );
    return ending;
  }

  const starting = withForker(start);
  const exited = starting
    .then(attend, (error: Error): Exit => ({ code: null, signal: null, error }))
    .then((exit) => {
      hasExited = true;
      for (const output of outputs) output.finish();
      if (forker) giveBack(forker, !exit.lingering && !exit.error);
      return exit;
    });
  return {
    get pid(): number | undefined {
      return leader?.pid;
    },
    get hasExited(): boolean {
      return hasExited;
    },
    stdin,
    stdout: outputs[0],
    stderr: outputs[1],
    exited,
    end,
  };
}
