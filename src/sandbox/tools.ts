// The programs that make a sandbox, and what to do when they are missing.
import { readFileSync } from 'node:fs';
import { pathOutside, which } from '../process/which.ts';
import { statOf } from '../workspace/files.ts';
import type { Place } from '../workspace/types.ts';

export interface Tools {
  name: 'bubblewrap' | 'Seatbelt';
  program: string;
  perl: string;
}

export const SANDBOX_NAME = process.platform === 'darwin' ? 'Seatbelt' : 'bubblewrap';

const INSTALLERS = [
  ['/usr/bin/dnf', 'sudo dnf install'],
  ['/usr/bin/pacman', 'sudo pacman -S'],
  ['/usr/bin/zypper', 'sudo zypper install'],
  ['/sbin/apk', 'sudo apk add'],
];

function missing(name: string): string {
  const installer = INSTALLERS.find(([path = '']) => statOf(path))?.[1] ?? 'sudo apt-get install';
  return `${name} is not installed. Install it with: ${installer} ${name}`;
}

/** The programs, or why there can be no sandbox. One in the project is passed over, since a node may have put it there. */
export function findTools({ env, project }: Place, platform: string = process.platform): Tools | string {
  if (platform !== 'linux' && platform !== 'darwin') return 'it works only on Linux and macOS. On Windows, use WSL 2';
  const trusted = { PATH: pathOutside(project, env) };
  const program = which(platform === 'darwin' ? '/usr/bin/sandbox-exec' : 'bwrap', trusted);
  if (!program) return platform === 'darwin' ? '/usr/bin/sandbox-exec is missing' : missing('bubblewrap');
  const perl = which('/usr/bin/perl', trusted) ?? which('perl', trusted);
  return perl ? { name: platform === 'darwin' ? 'Seatbelt' : 'bubblewrap', program, perl } : missing('perl');
}

/** What to do about a bubblewrap that is installed, and failed with these words. */
export function adviceOn(said: string): string {
  if (!/namespace|uid map|permission|not permitted/i.test(said)) return '';
  const setting = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
  if (statOf(setting) && readFileSync(setting, 'utf8').trim() === '1')
    return ' AppArmor forbids unprivileged namespaces here. Give bwrap a profile with "userns," in it, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0';
  return ' This system forbids user namespaces. On Ubuntu, AppArmor does. A container needs --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined';
}
