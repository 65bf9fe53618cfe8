// The sandbox on Linux.
import { mkdirSync, readFileSync } from 'node:fs';
import { realPath, statOf } from '../workspace/files.ts';
import type { Rule, View } from './view.ts';

/** Root would otherwise keep its capabilities, with which it could undo a mount. */
const ISOLATION = ['--unshare-all', '--cap-drop', 'ALL', '--as-pid-1', '--new-session', '--die-with-parent'];

/** A read-only mount does not stop a connection, so each socket that is listening in a folder that is shown is covered. */
function socketsIn(view: View): string[] {
  const paths = readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  const sockets = [...new Set([...paths].map(([, path = '']) => path))].filter((path) => statOf(path)?.isSocket());
  return sockets.map(realPath).filter((path) => view.accessTo(path));
}

function mount(path: string, { access, source = path }: Rule, view: View): string[] {
  if (access !== 'empty') return [access === 'read' ? '--ro-bind' : '--bind', source, path];
  return view.ruleAbove(path) && statOf(path)?.isFile() ? ['--ro-bind', '/dev/null', path] : ['--tmpfs', path];
}

/** All that comes before the command. */
export function bubblewrapArguments(given: View, cwd: string): string[] {
  const view = given.copy();
  for (const path of socketsIn(view)) view.rules.set(path, { access: 'read', source: '/dev/null' });
  // What lies under `/tmp` is mounted on an empty folder, so that no mount point is left in the node's own.
  for (const path of [...view.rules.keys(), ...view.links.keys()]) {
    const top = /^\/tmp\/[^/]+(?=\/)/.exec(path)?.[0];
    if (top && !view.rules.has(top) && view.rules.get('/tmp')?.source) view.rules.set(top, { access: 'empty' });
  }
  for (const [path, rule] of view.pinned()) {
    if (rule.source) mkdirSync(rule.source, { recursive: true });
    view.rules.set(path, rule);
  }
  const links = [...view.links].filter(([path]) => !view.accessTo(path) && !view.rules.has(path));
  return [
    ...ISOLATION,
    ...view.sorted().flatMap(([path, rule]) => mount(path, rule, view)),
    ...links.flatMap(([path, target]) => ['--symlink', target, path]),
    ...[
      '--dev',
      '/dev',
      '--proc',
      '/proc',
      ...(view.rules.has('/') ? [] : ['--remount-ro', '/']),
      '--chdir',
      cwd,
      '--',
    ],
  ];
}
