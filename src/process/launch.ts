import type { Socket } from 'node:net';
import { PassThrough, Readable, type Writable } from 'node:stream';
import { Forker } from './forker.ts';
import { endGroups, groupsOf, recordGroup } from './groups.ts';
import { spawnShell } from './spawn.ts';
import type { Command, Exit, Leader, Policy, ShellCommand, Started } from './types.ts';
import { startWatcher, unwatch, watch } from './watcher.ts';

export type { Command, Exit, Policy } from './types.ts';

/** How long output may stay open after a process has exited, held by something that it left in the background. */
const LINGER_MS = 1000;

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
  stdin?: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once its output has been given out. Never rejects. */
  exited: Promise<Exit>;
  /** Ends the whole group and its descendants: `first`, by default TERM, then KILL. */
  end(first?: NodeJS.Signals): Promise<void>;
}

/** One stream of a process's output, which can be listened to before the process has started. */
class Output extends Readable {
  readonly drained = new Promise<void>((resolve) => this.on('close', resolve));
  private source?: Socket;

  connect(source: Socket): void {
    this.source = source
      .on('data', (chunk: Buffer) => this.destroyed || this.push(chunk) || source.pause())
      .on('error', () => this.finish())
      .on('end', () => this.finish());
  }

  /** Whatever is written from now on is dropped. */
  finish(): void {
    this.source?.removeAllListeners('data').resume().unref();
    this.push(null);
  }

  override _read(): void {
    this.source?.resume();
  }
}

function asShell(command: Command): ShellCommand {
  return 'shell' in command
    ? { ...command, source: AWAIT_GO + command.source }
    : { shell: '/bin/sh', source: `${AWAIT_GO}exec "$0" "$@"`, args: [command.program, ...command.args] };
}

function note({ groupsFile }: Policy, { pid, session }: Leader, began: boolean): void {
  try {
    if (groupsFile) recordGroup(groupsFile, pid, began, session);
  } catch {
    // The watcher still guards the group, and the next commit reports a full disk.
  }
}

/** Whether both streams end in time. */
function drain(outputs: Output[]): Promise<boolean> | boolean {
  const open = outputs.filter((output) => !output.destroyed);
  if (open.length === 0) return true;
  return new Promise((resolve) => {
    // One more turn of the loop first, so that output that is already in the pipe is read.
    const timer = setTimeout(() => setImmediate(resolve, false), LINGER_MS);
    void Promise.all(open.map((output) => output.resume().drained)).then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}

/** Starts a process. Every process of a node, an agent or a notification starts here. */
export function launch(command: Command, policy: Policy, options: LaunchOptions = {}): Running {
  const shell = asShell(command);
  const stdin = options.stdin && new PassThrough().on('error', () => {});
  const outputs = [new Output(), new Output()] as const;
  let forker: Forker | undefined;
  let leader: Leader | undefined;
  let ending: Promise<void> | undefined;

  async function start(): Promise<Started> {
    forker = Forker.take();
    const forking = stdin ? undefined : forker?.fork(shell, policy);
    startWatcher();
    const forked = await forking;
    // One that was killed while it waited is only found out by using it.
    if (!forked && forker?.isClosed) forker = Forker.take();
    const started = forked ?? (await spawnShell(shell, policy, options.stdin ?? 'ignore', forker));
    leader = started;
    watch(started);
    note(policy, started, true);
    return started;
  }

  async function attend(started: Started): Promise<Exit> {
    void Promise.resolve(options.after).then(() => ending ?? started.go());
    outputs[0].connect(started.stdout);
    outputs[1].connect(started.stderr);
    if (started.stdin) stdin?.pipe(started.stdin);
    const exit = await started.exit;
    if (exit.error) await end();
    const isDrained = await drain([...outputs]);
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

  const starting = start();
  const exited = starting
    .then(attend, (error: Error): Exit => ({ code: null, signal: null, error }))
    .then((exit) => {
      for (const output of outputs) if (!output.destroyed) output.finish();
      if (exit.lingering) forker?.close();
      else forker?.release();
      return exit;
    });
  return {
    get pid(): number | undefined {
      return leader?.pid;
    },
    stdin,
    stdout: outputs[0],
    stderr: outputs[1],
    exited,
    end,
  };
}
