// Starts a shell on Linux without Node's `spawn`, for two reasons:
//
// - Node's "pipes" are socket pairs, which Linux cannot open as /dev/stdout or /dev/stderr.
// - Node starts a process by forking itself, which takes longer the more memory it has. `posix_spawn` copies nothing.
import { closeSync, constants, writeFileSync } from 'node:fs';
import { getSystemErrorName } from 'node:util';
import { net } from './builtins.ts';
import { reap, withExit } from './exits.ts';
import type { Libc } from './libc.ts';
import { Pipe } from './pipe.ts';
import type { Policy, ShellCommand, Started, Tell } from './types.ts';

const O_CLOEXEC = 0x80000;
const F_SETFL = 4;
const POSIX_SPAWN = { SETSIGDEF: 0x04, SETSIGMASK: 0x08, SETSID: 0x80 };

// Each is larger than its C type.
const actions = Buffer.alloc(256);
const attributes = Buffer.alloc(1024);
const EVERY_SIGNAL = Buffer.alloc(256, 0xff);
const results = new Int32Array(2);

function check(errno: number, shell: string): void {
  if (errno === 0) return;
  const code = getSystemErrorName(-errno);
  throw Object.assign(new Error(`spawn ${shell} ${code}`), { code });
}

/** C would take a NUL for the end of the text. */
function forC(text: string): string {
  if (text.includes('\0')) throw new Error('its command or its environment holds a NUL byte');
  return text;
}

/** Gives the shell's id. It leads a new session, blocks and ignores no signal, and has `fds` as its descriptors from 0 up. */
function spawn(libc: Libc, command: ShellCommand, { cwd, env }: Policy, fds: (number | undefined)[]): number {
  const { shell, source, args } = command;
  const words = [shell, '-c', source, ...args].map(forC);
  const variables: string[] = [];
  for (const name of Object.keys(env)) {
    const value = env[name];
    if (value !== undefined) variables.push(forC(`${name}=${value}`));
  }

  libc.posix_spawnattr_init(attributes);
  libc.posix_spawnattr_setsigdefault(attributes, EVERY_SIGNAL);
  check(
    libc.posix_spawnattr_setflags(attributes, POSIX_SPAWN.SETSID | POSIX_SPAWN.SETSIGDEF | POSIX_SPAWN.SETSIGMASK),
    shell,
  );
  libc.posix_spawn_file_actions_init(actions);
  try {
    for (const [to, from] of fds.entries()) {
      if (from === undefined)
        check(libc.posix_spawn_file_actions_addopen(actions, to, '/dev/null', constants.O_RDWR, 0), shell);
      else check(libc.posix_spawn_file_actions_adddup2(actions, from, to), shell);
    }
    check(libc.posix_spawn_file_actions_addchdir_np(actions, forC(cwd)), shell);
    check(libc.posix_spawn(results, shell, actions, attributes, [...words, null], [...variables, null]), shell);
    return results[0] ?? 0;
  } finally {
    libc.posix_spawn_file_actions_destroy(actions);
  }
}

function makePipe(libc: Libc, shell: string): { reading: number; writing: number } {
  if (libc.pipe2(results, O_CLOEXEC) !== 0) check(libc.errno(), shell);
  const [reading = 0, writing = 0] = results;
  return { reading, writing };
}

/** False if the pipe has no reader. */
function send(fd: number, text: string): boolean {
  try {
    writeFileSync(fd, text);
    return true;
  } catch {
    return false;
  }
}

export function posixSpawn(libc: Libc, command: ShellCommand, policy: Policy, stdin: 'pipe' | 'ignore'): Started {
  const ours: number[] = [];
  const theirs: (number | undefined)[] = stdin === 'pipe' ? [] : [undefined];
  /** Makes the shell's next descriptor, and gives the pipe's other end. */
  function pipe(direction: 'in' | 'out'): number {
    const { reading, writing } = makePipe(libc, command.shell);
    const own = direction === 'in' ? writing : reading;
    ours.push(own);
    theirs.push(direction === 'in' ? reading : writing);
    if (direction === 'out') libc.fcntl(own, F_SETFL, 'int', constants.O_NONBLOCK);
    return own;
  }

  try {
    const input = stdin === 'pipe' ? pipe('in') : undefined;
    const outputs: Started['outputs'] = [new Pipe(pipe('out')), new Pipe(pipe('out'))];
    const control = pipe('in');
    const { pid, exit } = withExit(libc, () => spawn(libc, command, policy, theirs));
    const writer =
      input === undefined ? undefined : new (net().Socket)({ fd: input, readable: false }).on('error', () => {});
    let isWaiting = true;
    const release = (word: string): void => {
      if (!isWaiting) return;
      isWaiting = false;
      send(control, word);
      closeSync(control);
    };
    void exit.then(() => {
      release('');
      writer?.destroy();
    });
    return { pid, stdin: writer, outputs, go: () => release('\n'), exit };
  } catch (error) {
    for (const fd of ours) closeSync(fd);
    throw error;
  } finally {
    for (const fd of theirs) if (fd !== undefined) closeSync(fd);
  }
}

export function posixSpawnListener(libc: Libc, command: ShellCommand, policy: Policy): Tell {
  const { reading, writing } = makePipe(libc, command.shell);
  try {
    const pid = spawn(libc, command, policy, [reading, undefined, undefined]);
    return (text) => {
      if (send(writing, text)) return true;
      closeSync(writing);
      reap(libc, pid);
      return false;
    };
  } catch (error) {
    closeSync(writing);
    throw error;
  } finally {
    closeSync(reading);
  }
}
