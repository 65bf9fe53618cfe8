import { PassThrough, type Readable, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { endGroups, groupsOf } from './groups.ts';
import { recordGroup } from './groups-file.ts';
import { loadLibc } from './libc.ts';
import { nodeSpawn } from './node-spawn.ts';
import { Output } from './output.ts';
import { Pipe } from './pipe.ts';
import { posixSpawn } from './posix-spawn.ts';
import { inTurn } from './turns.ts';
import type { Command, Exit, Policy, ShellCommand, Started } from './types.ts';
import { unwatch, watch } from './watcher.ts';

export type { Command, Exit, Policy } from './types.ts';

/** How long output may stay open after a process has exited, held by something that it left in the background. */
const LINGER_MS = 1000;
/** A pipe is only watched once its process has run this long. */
const UNWATCHED_MS = 30;

/** A process runs nothing until the watcher knows of it. If the engine dies first, this read fails. */
const AWAIT_GO = 'read _ <&3||exit;exec 3<&-;';

export interface LaunchOptions {
  /** Without it, the process reads `/dev/null`. */
  stdin?: 'pipe';
  /** The shell loads at once, and runs nothing until this resolves. */
  after?: Promise<void>;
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

function asShell(command: Command): ShellCommand {
  return 'shell' in command
    ? { ...command, source: AWAIT_GO + command.source }
    : { shell: '/bin/sh', source: `${AWAIT_GO}exec "$0" "$@"`, args: [command.program, ...command.args] };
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

/** Starts a process. Every process of a node, an agent or a notification starts here. */
export function launch(command: Command, policy: Policy, options: LaunchOptions = {}): Running {
  if (policy.sandbox) {
    const outside = policy.sandbox.wrap(command, policy);
    return launch(outside.command, { cwd: '/', env: outside.env, groupsFile: policy.groupsFile }, options);
  }
  const stdin = options.stdin && new PassThrough().on('error', () => {});
  const outputs: [Output, Output] = [new Output(), new Output()];
  let hasExited = false;
  let pid: number | undefined;
  let ending: Promise<void> | undefined;

  async function start(): Promise<Started> {
    const libc = loadLibc();
    const shell = asShell(command);
    const input = options.stdin ?? 'ignore';
    return libc ? posixSpawn(libc, shell, policy, input) : nodeSpawn(shell, policy, input);
  }

  async function attend(started: Started): Promise<Exit> {
    pid = started.pid;
    watch(pid);
    const { groupsFile } = policy;
    void Promise.all([groupsFile && recordGroup(groupsFile, pid, true), options.after]).then(
      () => ending ?? started.go(),
    );
    void started.exit.then(() => {
      hasExited = true;
    });
    if (started.stdin) stdin?.pipe(started.stdin);
    const exit = await relay(started, outputs);
    if (exit.error) await end();
    const open = outputs.filter((output) => !output.isDrained);
    const isDrained = open.length === 0 || (await drain(open));
    if (ending) await ending;
    unwatch(pid);
    if (groupsFile) await recordGroup(groupsFile, pid, false);
    return isDrained ? exit : { ...exit, lingering: true };
  }

  function end(first?: NodeJS.Signals): Promise<void> {
    ending ??= starting.then(
      () => (pid ? endGroups(groupsOf([pid]), first) : undefined),
      () => {},
    );
    return ending;
  }

  const starting = inTurn(start);
  const exited = starting
    .then(attend, (error: Error): Exit => ({ code: null, signal: null, error }))
    .then((exit) => {
      hasExited = true;
      for (const output of outputs) output.finish();
      return exit;
    });
  return {
    get pid(): number | undefined {
      return pid;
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
