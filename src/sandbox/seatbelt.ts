// The sandbox on macOS. In a profile, the last rule that matches decides.
import { spawnSync } from 'node:child_process';
import type { Rule, View } from './view.ts';

/** Users and groups, logging, and checking certificates. The keychain's service is not among them. */
const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.system.notification_center',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.bsd.dirhelper',
  'com.apple.trustd.agent',
];
const DEVICES = ['/dev/null', '/dev/zero', '/dev/random', '/dev/urandom', '/dev/dtracehelper', '/dev/ptmx'];

const quoted = (text: string): string => `"${text.replaceAll(/["\\]/g, '\\$&')}"`;

function linesOf(path: string, { access }: Rule): string[] {
  const below = `(subpath ${quoted(path)})`;
  if (access === 'write') return [`(allow file-read* file-write* ${below})`];
  return [`(${access === 'read' ? 'allow' : 'deny'} file-read-data ${below})`, `(deny file-write* ${below})`];
}

/** The ports on which this machine's programs listen now. */
export function listeningPorts(): number[] {
  const { stdout, status } = spawnSync('/usr/sbin/netstat', ['-an', '-p', 'tcp'], { encoding: 'utf8' });
  if (status !== 0) throw new Error("netstat failed, so this machine's own servers cannot be kept out of reach");
  return [...stdout.matchAll(/^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN/gm)].map(([, port]) => Number(port));
}

/** The node shares this machine's loopback, where its own servers must work. So `closedPorts` are denied one by one. */
export function seatbeltProfile(view: View, closedPorts: number[], temp: string): string {
  const renamable = [...view.pinned(), ...view.sorted().filter(([, { access }]) => access === 'write')];
  const folders = renamable.map(([path]) => path).filter((path) => view.ruleAbove(path)?.[1].access === 'write');
  return [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)',
    '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
    '(allow signal process-info* (target same-sandbox))',
    `(allow mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(' ')})`,
    '(allow file-read-data (literal "/"))',
    `(allow file-read* file-write-data file-ioctl (subpath "/dev/fd") ${DEVICES.map((path) => `(literal "${path}")`).join(' ')})`,
    ...view.sorted().flatMap(([path, rule]) => linesOf(path, rule)),
    ...folders.map((path) => `(deny file-write-unlink (literal ${quoted(path)}))`),
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
    `(allow network-bind network-outbound (subpath ${quoted(temp)}))`,
    ...[...new Set(closedPorts)].map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
  ].join('\n');
}
