// Linux only. A forker is a small, long-lived bash that serves one process at a time, and is there for two reasons:
//
// - Node's "pipes" are socket pairs, which Linux cannot open as /dev/stdout or /dev/stderr. A forker makes two real pipes.
// - Node starts a process by forking itself, which takes longer the more memory it has. A forker has almost none.
import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { Exports, quote } from './environment.ts';
import { Pipe } from './pipe.ts';
import type { Exit, Policy, ShellCommand, Started } from './types.ts';

// A request is its length on a line, and then source that calls `start`. Any other line is a word to go that nobody read.
// With `set -m` each job gets a process group, keeps the default action for every signal, and has its end described.
// `wait` then also returns for a job that was only stopped.
const SCRIPT = `exec 2>&1 4< <(:) 5< <(:)
wait
set -m
LC_ALL=C
start() { "$@" 3<&0 </dev/null >&6 2>&7 4<&- 5<&- 6>&- 7>&- & }
echo ready
while read -r; do
  [[ $REPLY && $REPLY != *[!0-9]* ]] || continue
  read -rN "$REPLY" && eval "$REPLY" 2>/dev/null 6>/proc/self/fd/4 7>/proc/self/fd/5 || exit
  echo began $!
  while wait $!; REPLY=$?; ((REPLY > 128)) && kill -0 $! 2>/dev/null; do
    read -t 0.05 <&1
    (($? > 128)) || exit
  done
  echo ended $REPLY
done`;

const LOST: Exit = { code: null, signal: null, error: new Error('the shell that started it was killed') };

/** `wait` gives 137 both for `exit 137` and for SIGKILL. Only bash's description of the job tells which it was. */
function exitOf(status: number, description: string): Exit {
  const isSignal = status > 128 && description !== '' && !/\b(Exit|Stopped)\b/.test(description);
  const signal = isSignal && Object.entries(constants.signals).find(([, number]) => number === status - 128)?.[0];
  return signal ? { code: null, signal: signal as NodeJS.Signals } : { code: status, signal: null };
}

export class Forker {
  /** Resolves once it has its pipes, or has died. */
  readonly ready: Promise<void>;
  pipes?: [stdout: Pipe, stderr: Pipe];
  isReusable = true;
  private readonly pid: number;
  private readonly requests: Socket;
  private readonly replies: Socket;
  private readonly exports = new Exports();
  private lastPid = 0;
  private description = '';
  private job?: { began(pid: number): void; ended(exit: Exit): void };
  private setReady: () => void = () => {};

  static start(bash: string): Forker | undefined {
    // Without --norc, a bash whose stdin is a socket reads ~/.bashrc.
    const args = ['--norc', '-c', SCRIPT, 'tramline-forker'];
    try {
      const shell = spawn(bash, args, { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
      shell.on('error', () => {}).unref();
      return shell.pid ? new Forker(shell, shell.pid) : undefined;
    } catch {
      // The command meets the same fault, and reports it.
      return undefined;
    }
  }

  private constructor(shell: ChildProcess, pid: number) {
    this.pid = pid;
    this.ready = new Promise((resolve) => {
      this.setReady = resolve;
    });
    this.requests = (shell.stdin as Socket).on('error', () => {}).unref();
    let unfinished = '';
    this.replies = (shell.stdout as Socket)
      .on('data', (chunk: Buffer) => {
        const lines = (unfinished + chunk.toString()).split('\n');
        unfinished = lines.pop() ?? '';
        for (const line of lines) this.hear(line);
      })
      .on('error', () => {})
      .on('close', () => {
        this.isReusable = false;
        this.setReady();
        this.job?.ended(LOST);
      });
  }

  private hear(line: string): void {
    if (line.startsWith('began ')) this.job?.began(Number(line.slice(6)));
    else if (line.startsWith('ended ')) this.job?.ended(exitOf(Number(line.slice(6)), this.description));
    else if (line === 'ready') this.openPipes();
    else this.description = line;
  }

  private openPipes(): void {
    let stdout: Pipe | undefined;
    try {
      stdout = new Pipe(`/proc/${this.pid}/fd/4`);
      this.pipes = [stdout, new Pipe(`/proc/${this.pid}/fd/5`)];
    } catch {
      // It has died, or this /proc does not show it.
      stdout?.close();
      this.close();
    }
    this.setReady();
  }

  /** Starts a bash command or a wrapper. It gives nothing if that cannot be done exactly as asked, and then nothing has run. */
  fork(
    { shell, source, args, isWrapper }: ShellCommand,
    { cwd, env }: Policy,
  ): Promise<Started | undefined> | undefined {
    const [folder, words] = [quote(cwd), [shell, '-c', source, ...args].map(quote).join(' ')];
    const isForkable = isWrapper || shell.endsWith('/bash');
    const exports = isForkable && !(folder + words).includes('\0') && this.exports.change(env);
    if (!exports) return undefined;
    const request = `cd -P -- ${folder}||exit;${exports}start ${words}`;
    this.requests.write(`${Buffer.byteLength(request)}\n${request}`);
    this.description = '';
    return new Promise((resolve) => {
      const exit = new Promise<Exit>((exited) => {
        this.job = {
          began: (pid) => resolve(this.started(pid, exit)),
          ended: (how) => {
            this.job = undefined;
            resolve(undefined);
            exited(how);
          },
        };
      });
    });
  }

  private started(pid: number, exit: Promise<Exit>): Started | undefined {
    const { job, pipes } = this;
    // Its jobs share its session, and are told apart by the order of their ids. That fails once ids have wrapped round.
    const isInOrder = pid > this.lastPid;
    this.isReusable &&= isInOrder;
    this.lastPid = pid;
    const go = (line: string): void => void (job === this.job && this.requests.write(`${line}\n`));
    return pipes && { pid, session: isInOrder ? this.pid : pid, outputs: pipes, go, exit };
  }

  /** One that is idle does not keep this process alive. */
  setIdle(isIdle: boolean): void {
    if (isIdle) this.replies.unref();
    else this.replies.ref();
  }

  close(): void {
    this.isReusable = false;
    for (const pipe of this.pipes ?? []) pipe.close();
    this.pipes = undefined;
    this.requests.destroy();
    this.replies.destroy();
  }
}
