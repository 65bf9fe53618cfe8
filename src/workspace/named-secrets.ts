// A secret that a node, a trigger or a notification names: a variable of Tramline's, or a command in the home's config.

import { join } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import { exitWithin } from '../process/finish.ts';
import { launch } from '../process/launch.ts';
import { pathOutside } from '../process/which.ts';
import { isInside, statOf } from './files.ts';
import { userFolder } from './place.ts';
import type { Config, Place } from './types.ts';

const COMMAND_TIMEOUT_MS = 120_000;
/** Linux takes no variable over 128 KiB. */
const LONGEST = 100_000;

type Secrets = Pick<Config, 'secrets'>;

export function commandOfSecret(name: string, { secrets = {} }: Secrets): string | undefined {
  return Object.hasOwn(secrets, name) ? secrets[name]?.command : undefined;
}

/** Why there is no such secret. It runs no command. */
export function missingSecret(name: string, { env, home }: Place, config: Secrets): string | undefined {
  if ((Object.hasOwn(env, name) && env[name]) || commandOfSecret(name, config)) return undefined;
  return `The secret ${name} is missing. Set that variable, or add {"secrets": {"${name}": {"command": "…"}}} to ${home}/config.json.`;
}

async function printedBy(name: string, command: string, place: Place): Promise<string> {
  const { home, project } = place;
  // A project that is the user's home folder is never sandboxed, and holds their own programs.
  const isUsers = isInside(project, join(userFolder(place.env), 'bin'));
  const env = isUsers ? place.env : { ...place.env, PATH: pathOutside(project, place.env) };
  // In the home, because a project's files may be a stranger's, and many programs obey those of their folder.
  const cwd = statOf(home) ? home : '/';
  const running = launch({ shell: '/bin/sh', source: command, args: ['secret'] }, { cwd, env });
  let printed = '';
  running.stderr.resume();
  running.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    printed += chunk;
    if (printed.length > LONGEST) void running.end();
  });
  const { code } = await exitWithin(running, COMMAND_TIMEOUT_MS);
  const value = printed.replace(/^\uFEFF|[\r\n]+$/g, '');
  const fits = value.length <= LONGEST && !value.includes('\0');
  if (code === 0 && value && fits) return value;
  // What it printed is left out: a command that fails may have printed the secret.
  const failure = code === null ? 'did not finish' : code === 0 ? 'printed nothing' : `exited with code ${code}`;
  const why = fits ? failure : 'printed what no variable can hold';
  throw new Refusal(
    'failed',
    `The command of the secret ${name} ${why}. It is in ${home}/config.json: try it in a terminal.`,
  );
}

/** The variable if it is set, and otherwise what the config's command prints now. Never store the result. */
export async function resolveSecret(name: string, place: Place, config: Secrets): Promise<string> {
  const missing = missingSecret(name, place, config);
  if (missing) throw new Refusal('usage', missing);
  const given = Object.hasOwn(place.env, name) && place.env[name];
  return given || printedBy(name, commandOfSecret(name, config) ?? '', place);
}
