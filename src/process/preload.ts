// Bash takes longer to load than a quick command takes to run. So in a chain of quick commands, the next one's shell
// loads while this one runs. It runs nothing until it is asked for, and is then told the variables that have changed.
import { statSync } from 'node:fs';
import { launch, type Running } from './launch.ts';
import type { Command, Policy, ShellCommand } from './types.ts';

/** After a command that took longer, loading ahead saves too little to notice. */
const QUICK_MS = 50;
/** How long a shell waits to be asked for, once the command before it has ended. */
const KEPT_MS = 20;
/** Bash reads the changes a byte at a time. */
const LONGEST_CHANGE = 2000;
/** The variables that differ from node to node. None of them bears on how bash starts. */
const PER_NODE = /^(TRAMLINE|KEELSON)_\w+$/;

/** The first use of `performance` costs a millisecond of every command's start. */
const elapsedMs = (): number => process.uptime() * 1000;

interface Preloaded {
  /** All that it was started with, but for its variables. */
  key: string;
  env: Policy['env'];
  running: Running;
  go(source: string): void;
}

/** A folder that was deleted and made again has its old path, so its identity is part of the key. */
function keyOf(command: Command, policy: Policy): string {
  const folder = statSync(policy.cwd, { throwIfNoEntry: false });
  return JSON.stringify([command, { ...policy, env: undefined }, folder?.dev, folder?.ino]);
}

/** One line of ASCII, which bash reads alike in every locale. */
function literal(text: string): string {
  const bytes = Buffer.from(text).toString('latin1');
  return `$'${bytes.replace(/[^\w ./-]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)}'`;
}

/** Source that turns one environment into the other, or nothing if a loaded shell cannot do that. */
function changes(from: Policy['env'], to: Policy['env']): string | undefined {
  let source = '';
  for (const name in to) {
    const value = to[name];
    if (value === undefined || value === from[name]) continue;
    if (!PER_NODE.test(name) || source.length + value.length > LONGEST_CHANGE || value.includes('\0')) return undefined;
    source += `export ${name}=${literal(value)};`;
  }
  for (const name in from) {
    if (to[name] !== undefined || from[name] === undefined) continue;
    if (!PER_NODE.test(name)) return undefined;
    source += `unset ${name};`;
  }
  return source;
}

function preload(command: ShellCommand, policy: Policy): Preloaded {
  let go: Preloaded['go'] = () => {};
  const prelude = new Promise<string>((resolve) => {
    go = resolve;
  });
  return { key: keyOf(command, policy), env: policy.env, running: launch(command, policy, { prelude }), go };
}

/** Launches the commands of one run that come one after another. */
export class Chain {
  private next?: Preloaded;
  private isQuick = false;

  /** As `launch`. `nextSource` is a guess at what the same shell will be asked to run next. */
  launch(command: Command, policy: Policy, after: Promise<void>, nextSource?: string): Running {
    const running = this.adopt(command, policy, after) ?? launch(command, policy, { after });
    const began = elapsedMs();
    let made: Preloaded | undefined;
    if (this.isQuick && nextSource !== undefined && 'shell' in command && !nextSource.includes('\0')) {
      // The second `then` lets this command have its word to go first.
      void after
        .then()
        .then(() => {
          this.discard();
          made = preload({ ...command, source: nextSource }, policy);
          this.next = made;
        })
        .catch(() => {});
    }
    void running.exited.then(() => {
      this.isQuick = elapsedMs() - began < QUICK_MS;
      if (made) setTimeout(() => this.next === made && this.discard(), KEPT_MS);
    });
    return running;
  }

  private adopt(command: Command, policy: Policy, after: Promise<void>): Running | undefined {
    const { next } = this;
    const isUsable = next && !next.running.hasExited && next.key === keyOf(command, policy);
    const source = isUsable ? changes(next.env, policy.env) : undefined;
    if (!next || source === undefined) return void this.discard();
    this.next = undefined;
    void after.then(() => next.go(source));
    return next.running;
  }

  private discard(): void {
    this.next?.go('exit;');
    this.next = undefined;
  }
}
