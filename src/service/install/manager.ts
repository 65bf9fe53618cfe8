// What `service install` needs of systemd and of launchd.
import { spawnSync } from 'node:child_process';
import { Refusal } from '../../errors/refusal.ts';
import type { Environment } from '../../workspace/types.ts';

/** It tells a file that may be replaced or deleted from one that a person wrote. */
export const WRITTEN_BY = 'Written by tramline service install, which replaces it each time.';

export interface ServiceCommand {
  /** The program and its arguments. */
  words: string[];
  cwd: string;
  env: Record<string, string>;
  /** An optional file of NAME=value lines, which is read at each start. Credentials go there. */
  envFile: string;
}

export interface Manager {
  name: 'systemd' | 'launchd';
  file: string;
  /** A command that shows what the service has said. */
  logs: string;
  advice: string[];
  text(command: ServiceCommand): string;
  /** Starts the service from the file as it is now, and again at each login. */
  start(): void;
  /** Stops the service, and calls `removeFile`. */
  remove(removeFile: () => void): void;
  isRunning(): boolean;
}

/** Gives the command's stdout, or nothing if it failed. */
export function ask(env: Environment, program: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync(program, args, { env, encoding: 'utf8' });
  return status === 0 ? stdout : undefined;
}

export function order(env: Environment, program: string, ...args: string[]): void {
  const { status, stderr, error } = spawnSync(program, args, { env, encoding: 'utf8' });
  if (status === 0) return;
  const why = error ? `${program} is not on the PATH.` : stderr.trim() || `It exited with code ${status}.`;
  throw new Refusal('failed', `\`${[program, ...args].join(' ')}\` failed: ${why}`);
}
