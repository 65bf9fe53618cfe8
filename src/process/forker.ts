// Linux only. A forker is a small, long-lived bash that serves one process at a time, and is there for two reasons:
//
// - Node's "pipes" are socket pairs, which Linux cannot open as /dev/stdout or /dev/stderr. A forker holds two real
//   pipes, which any of the user's processes can open through /proc.
// - Node starts a process by forking itself, which takes longer the more memory it has. A forker has almost none.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, constants as files, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { exportsFor, quote } from './environment.ts';
import type { Exit, Policy, ShellCommand, Started } from './types.ts';
import { which } from './which.ts';

const IDLE_MS = 5000;

// A request is its length on a line, and then source that ends in `exec`. An empty line is a word to go that nobody read.
// With `set -m` each job gets a process group, keeps the default action for every signal, and has its end described.
// `wait` then also returns for a job that was only stopped. Before 5.1, a subshell's `exec` changes SHLVL.
const SCRIPT = `exec 2>&1 4< <(:) 5< <(:)
wait
set -m
start() { eval "$BASH_REQUEST"; }
echo ready
while read -r; do
  [[ $REPLY ]] || continue
  read -rN "$REPLY" BASH_REQUEST || exit
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)); then echo ended 1; continue; fi
  (start) &
  while wait $!; REPLY=$?; ((REPLY > 128)) && kill -0 $! 2>/dev/null; do
    read -t 0.05 <&1
    (($? > 128)) || exit
  done
  echo ended $REPLY
done`;

/** Says its id once it holds the pipes for writing, so that they are not found empty and closed. */
const CONNECT =
  'exec 3<&0 6>&1 </dev/null >/proc/self/fd/4 2>/proc/self/fd/5 4<&- 5<&-;echo began $BASHPID >&6;exec 6>&-';

const LOST: Exit = { code: null, signal: null, error: new Error('the shell that started it was killed') };

const idle: Forker[] = [];
let bash: string | undefined;

/** `wait` gives 137 both for `exit 137` and for SIGKILL. Only bash's description of the job tells which it was. */
function exitOf(status: number, description: string): Exit {
  const isSignal = status > 128 && description !== '' && !/\b(Exit|Stopped)\b/.test(description);
  const signal = isSignal && Object.entries(constants.signals).find(([, number]) => number === status - 128)?.[0];
  return signal ? { code: null, signal: signal as NodeJS.Signals } : { code: status, signal: null };
}

export class Forker {
  /** Whether its pipes can be used. */
  readonly ready: Promise<boolean>;
  private readonly shell: ChildProcess;
  private readonly requests: Socket;
  private readonly replies: Socket;
  private readonly idleTimer = setTimeout(() => idle.includes(this) && this.close(), IDLE_MS).unref();
  private reusable = true;
  private lastPid = 0;
  private description = '';
  private job?: { began(pid: number): void; ended(exit: Exit): void };
  private setReady: (isReady: boolean) => void = () => {};

  /** One that nobody is using, or none on a system that has no /proc or no bash. */
  static take(): Forker | undefined {
    if (process.platform !== 'linux') return undefined;
    const waiting = idle.pop();
    waiting?.replies.ref();
    bash ??= which('bash', { PATH: `/usr/bin:/bin:${process.env.PATH}` });
    if (waiting || !bash) return waiting;
    // Without --norc, a bash whose stdin is a socket reads ~/.bashrc.
    const args = ['--norc', '-c', SCRIPT, 'tramline-forker'];
    const shell = spawn(bash, args, { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
    shell.on('error', () => {}).unref();
    return shell.pid ? new Forker(shell) : undefined;
  }

  private constructor(shell: ChildProcess) {
    this.shell = shell;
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
        this.close();
        this.setReady(false);
        this.job?.ended(LOST);
      });
  }

  get isClosed(): boolean {
    return this.replies.destroyed;
  }

  private hear(line: string): void {
    const [word, number] = line.split(' ');
    if (word === 'ready') this.setReady(true);
    else if (word === 'began') this.job?.began(Number(number));
    else if (word === 'ended') this.job?.ended(exitOf(Number(number), this.description));
    else this.description = line;
  }

  /** Descriptors of its two pipes, or nothing if it has died or /proc keeps them from us. */
  open(end: 'read' | 'write'): [stdout: number, stderr: number] | undefined {
    const flags = end === 'read' ? files.O_RDONLY | files.O_NONBLOCK : files.O_WRONLY;
    let stdout: number | undefined;
    try {
      if (this.isClosed) return undefined;
      stdout = openSync(`/proc/${this.shell.pid}/fd/4`, flags);
      return [stdout, openSync(`/proc/${this.shell.pid}/fd/5`, flags)];
    } catch {
      if (stdout !== undefined) closeSync(stdout);
      this.close();
      return undefined;
    }
  }

  /** Starts a bash command. It gives nothing if that cannot be done exactly as asked, and then nothing has run. */
  async fork({ shell, source, args }: ShellCommand, { cwd, env }: Policy): Promise<Started | undefined> {
    const exports = shell.endsWith('/bash') ? exportsFor(env) : undefined;
    const words = [shell, '-c', source, ...args].map(quote).join(' ');
    const request = `cd -P -- ${quote(cwd)}||exit;${CONNECT};${exports};exec ${words}`;
    if (exports === undefined || request.includes('\0')) return undefined;
    this.description = '';
    let exit!: Promise<Exit>;
    const pid = await new Promise<number | undefined>((began) => {
      exit = new Promise((resolve) => {
        const ended = (how: Exit): void => {
          this.job = undefined;
          began(undefined);
          resolve(how);
        };
        this.job = { began, ended };
      });
      this.requests.write(`${Buffer.byteLength(request)}\n${request}`);
    });
    const pipes = pid === undefined ? undefined : this.open('read');
    if (pid === undefined || !pipes) return undefined;
    // Its jobs share its session, and are told apart by the order of their ids. That fails once ids have wrapped round.
    this.reusable &&= pid > this.lastPid;
    this.lastPid = pid;
    const { job } = this;
    return {
      pid,
      session: this.reusable ? (this.shell.pid ?? pid) : pid,
      ...readers(pipes),
      go: () => void (job && job === this.job && this.requests.write('\n')),
      exit,
    };
  }

  /** Call it once its pipes have been read to their end. */
  release(): void {
    if (!this.reusable) return void this.close();
    this.replies.unref();
    this.idleTimer.refresh();
    idle.push(this);
  }

  close(): void {
    this.reusable = false;
    clearTimeout(this.idleTimer);
    if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
    this.requests.destroy();
    this.replies.destroy();
  }
}

export function readers([stdout, stderr]: [number, number]): Pick<Started, 'stdout' | 'stderr'> {
  return { stdout: new Socket({ fd: stdout, writable: false }), stderr: new Socket({ fd: stderr, writable: false }) };
}
