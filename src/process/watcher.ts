import { writeFileSync } from 'node:fs';
import { loadLibc } from './libc.ts';
import { nodeSpawnListener } from './node-spawn.ts';
import { posixSpawnListener } from './posix-spawn.ts';
import type { Tell } from './types.ts';

// Children outlive a SIGKILL of the engine. This shell holds the other end of a pipe, and when the pipe closes it ends
// the groups still registered, with those that they have made, by the same rules as `groupsOf` and `liveGroups`.
const SCRIPT = `trap '' INT TERM HUP
leaders=' ' claim=$1
shift
while read -r line; do
  l=\${line#?}
  case $line in
    =*) set -- "$@" "$l" ;;
    +*) leaders="$leaders$l " ;;
    -*) case $leaders in *" $l "*) leaders="\${leaders%% $l *} \${leaders#* $l }" ;; esac ;;
  esac
done
for file; do shift; read -r l <"$file" && [ "$l" = "$claim" ] && true >"$file" && set -- "$@" "$file"; done
[ "$leaders" = ' ' ] && exit

# One word for each process: id:parent:group:session
processes() {
  if [ -r /proc/self/stat ]; then
    for p in /proc/[0-9]*; do
      read -r stat <$p/stat && set -- \${stat##*) } && echo \${p#/proc/}:$2:$3:$4
    done
  else
    ps -A -o pid= -o ppid= -o pgid= | while read -r id parent group; do echo $id:$parent:$group:0; done
  fi
}
has() { case $1 in *" $2 "*) return 0; esac; return 1; }
add() { has "$groups" $1 || groups="$groups$1 "; }
look() {
  all=$(processes) members=' ' before=
  while [ "$before" != "$groups$members" ]; do
    before=$groups$members
    for row in $all; do
      IFS=:; set -- $row; IFS=' \n'
      { has "$leaders" $4 || has "$members" $2; } && add $3
      has "$groups" $3 && ! has "$members" $1 && members="$members$1 "
    done
  done
}

groups=$leaders
look
# One that has ended by itself since then may have written on until its end. A file with text has been settled.
for l in $leaders; do kill -0 -$l || for file; do [ -s "$file" ] || true >"$file"; done; done
for g in $groups; do kill -TERM -$g; done
for i in 1 2 3 4 5 6 7 8 9 10; do
  sleep 0.1
  left=' '; for g in $groups; do kill -0 -$g && left="$left$g "; done
  groups=$left; [ "$groups" = ' ' ] && break
done
look
for g in $groups; do kill -KILL -$g; done`;

/** What stands in a file that is this process's to empty. Another process that takes a run over writes its own. */
const CLAIM = `Not yet: ${process.pid} ${Date.now()}`;

/** The lines that still hold, for a watcher that takes the place of one that was killed. */
const told = new Set<string>();
let tell: Tell | undefined;

function start(): Tell | undefined {
  const command = { shell: '/bin/sh', source: SCRIPT, args: ['tramline-watcher', CLAIM] };
  const policy = { cwd: '/', env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } };
  const libc = loadLibc();
  try {
    return libc ? posixSpawnListener(libc, command, policy) : nodeSpawnListener(command, policy);
  } catch {
    // The next line tries again. Until then, only recovery would end the groups.
    return undefined;
  }
}

function add(line: string): void {
  if (told.has(line)) return;
  told.add(line);
  if (tell?.(line)) return;
  tell = start();
  if (!tell?.([...told].join(''))) tell = undefined;
}

export function watch(pid: number): void {
  add(`+${pid}\n`);
}

export function unwatch(pid: number): void {
  told.delete(`+${pid}\n`);
  if (!tell?.(`-${pid}\n`)) tell = undefined;
}

/** Writes a file, and has the watcher empty it when this process ends, so that the file's time tells when that was. */
export function emptyAtDeath(file: string): void {
  writeFileSync(file, `${CLAIM}\n`);
  if (!file.includes('\n')) add(`=${file}\n`);
}
