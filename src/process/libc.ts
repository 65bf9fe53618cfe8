// The functions of Linux's C library that the launcher needs and Node lacks.
import { isMainThread } from 'node:worker_threads';
import { loadAddon } from './addon.ts';

type Koffi = typeof import('koffi');
/** It ends with null. */
type Strings = (string | null)[];

export interface Libc {
  pipe2(ends: Int32Array, flags: number): number;
  fcntl(fd: number, command: number, type: 'int', value: number): number;
  posix_spawn(pid: Int32Array, path: string, actions: Buffer, attributes: Buffer, args: Strings, env: Strings): number;
  posix_spawn_file_actions_init(actions: Buffer): number;
  posix_spawn_file_actions_destroy(actions: Buffer): number;
  posix_spawn_file_actions_addopen(actions: Buffer, fd: number, path: string, flags: number, mode: number): number;
  posix_spawn_file_actions_adddup2(actions: Buffer, from: number, to: number): number;
  posix_spawn_file_actions_addchdir_np(actions: Buffer, path: string): number;
  posix_spawnattr_init(attributes: Buffer): number;
  posix_spawnattr_setflags(attributes: Buffer, flags: number): number;
  posix_spawnattr_setsigdefault(attributes: Buffer, signals: Buffer): number;
  waitpid(pid: number, status: Int32Array, options: number): number;
  clock_gettime(clock: number, time: BigInt64Array): number;
  errno(): number;
}

const PARAMETERS: Record<Exclude<keyof Libc, 'errno'>, string[]> = {
  pipe2: ['void *', 'int'],
  fcntl: ['int', 'int', '...'],
  posix_spawn: ['void *', 'str', 'void *', 'void *', 'str *', 'str *'],
  posix_spawn_file_actions_init: ['void *'],
  posix_spawn_file_actions_destroy: ['void *'],
  posix_spawn_file_actions_addopen: ['void *', 'int', 'str', 'int', 'uint'],
  posix_spawn_file_actions_adddup2: ['void *', 'int', 'int'],
  posix_spawn_file_actions_addchdir_np: ['void *', 'str'],
  posix_spawnattr_init: ['void *'],
  posix_spawnattr_setflags: ['void *', 'short'],
  posix_spawnattr_setsigdefault: ['void *', 'void *'],
  clock_gettime: ['int', 'void *'],
  waitpid: ['int', 'void *', 'int'],
};

const BINARY = `@koromix/koffi-linux-${process.arch}/linux_${process.arch}/koffi.node`;

function load(): Libc | undefined {
  // A worker thread gets no signals, and at its end closes only the descriptors that Node opened for it.
  if (process.platform !== 'linux' || !isMainThread) return undefined;
  try {
    const koffi = loadAddon<Koffi>('koffi', BINARY);
    const library = koffi.load(null);
    const functions = Object.entries(PARAMETERS).map(([name, types]) => [name, library.func(name, 'int', types)]);
    return { ...Object.fromEntries(functions), errno: () => koffi.errno() };
  } catch {
    // koffi is optional. And glibc has `posix_spawn_file_actions_addchdir_np` from 2.29, while Node runs on 2.28.
    return undefined;
  }
}

let loaded: { libc?: Libc } | undefined;

/** Nothing where they cannot be used. */
export function loadLibc(): Libc | undefined {
  loaded ??= { libc: load() };
  return loaded.libc;
}
