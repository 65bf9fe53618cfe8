// What has to be readable for the system's programs, and those on the PATH, to run.
import { readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { isExecutable } from '../process/which.ts';
import { statOf } from '../workspace/files.ts';
import { follow, isWithin, type View } from './view.ts';

/** `/run` and `/var` are left out, for their sockets, and so are `/home`, `/mnt` and `/srv`, for their data. */
const LINUX = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/etc',
  '/opt',
  '/sys/devices/system',
  '/nix/store',
  '/gnu/store',
];
const MACOS = ['/usr', '/bin', '/sbin', '/etc', '/opt', '/System/Library', '/System/Cryptexes', '/Library'];
const MACOS_MORE = ['/System/Volumes/Preboot/Cryptexes', '/Applications/Xcode.app', '/var/db/timezone', '/var/select'];
/** A node that runs as root has no capabilities, but still owns these. */
const ROOTS_OWN = ['/etc/shadow', '/etc/shadow-', '/etc/ssl/private', '/etc/ssh'];

/** By the name of a folder of programs: what they load from beside it. The rest may hold credentials, as `~/.cargo` does. */
const BESIDE = new Map([
  ['bin', ['lib', 'lib64', 'libexec', 'include', 'share', 'pyvenv.cfg', 'Cellar', 'opt']],
  ['shims', ['bin', 'libexec', 'versions', 'version', 'installs', 'plugins', 'pyenv.d', 'rbenv.d']],
]);

/** These mark an installation of Go and one of Java, which need all that is beside their programs. */
const WHOLE = ['pkg/tool', 'lib/jrt-fs.jar'];

export function systemFolders(platform: string): string[] {
  return platform === 'darwin' ? [...MACOS, ...MACOS_MORE] : LINUX;
}

export function hiddenFromRoot(): string[] {
  return process.getuid?.() === 0 ? ROOTS_OWN.filter(statOf) : [];
}

function besides(folder: string, user: string): string[] {
  const prefix = dirname(folder);
  if (isWithin(prefix, user)) return [];
  if (WHOLE.some((name) => statOf(join(prefix, name)))) return [prefix];
  // In `~/.local`, `share` is where programs keep their data.
  const names = prefix === join(user, '.local') ? ['lib', 'libexec'] : (BESIDE.get(basename(folder)) ?? []);
  const toolchains = prefix === join(user, '.cargo') ? [join(user, '.rustup')] : [];
  return [...names.map((name) => join(prefix, name)), ...toolchains];
}

/** An executable, and the installation that it is a part of. */
export function pathsOfProgram(program: string, user: string): string[] {
  const real = follow(program)?.real;
  if (!real || !isExecutable(real)) return [];
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  if (packages) return [packages, program];
  const folder = dirname(real);
  const isInstallation = BESIDE.has(basename(folder)) && !isWithin(folder, user);
  return [...(isInstallation ? [folder, ...besides(folder, user)] : []), program];
}

/** `system` shows what needs no more thought. A folder that a node may have written is passed over. */
export function pathsOfPath(variable: string, user: string, system: View): string[] {
  const paths: string[] = [];
  for (const folder of variable.split(delimiter).filter(isAbsolute)) {
    const found = follow(folder);
    if (!found || system.isUntrusted(`${found.real}/`) || isWithin(found.real, user)) continue;
    paths.push(folder);
    if (system.accessTo(found.real)) continue;
    paths.push(...besides(found.real, user));
    try {
      for (const entry of readdirSync(found.real, { withFileTypes: true })) {
        const program = join(found.real, entry.name);
        if (!entry.isSymbolicLink()) continue;
        // The links on the way are needed even where the program itself is the system's.
        paths.push(...(system.accessTo(follow(program)?.real ?? '/') ? [program] : pathsOfProgram(program, user)));
      }
    } catch {
      // Nothing can be run from a folder that cannot be listed by this user either.
    }
  }
  return [...new Set(paths)];
}
