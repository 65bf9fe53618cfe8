// Where a home's server is, for the links that other processes make: `login`'s and each notification's.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, Refusal } from '../errors/refusal.ts';
import { type Identity, isAlive, ownIdentity } from '../process/identity.ts';
import { readHomeConfig } from '../workspace/config.ts';
import { writeWhole } from '../workspace/files.ts';
import { entriesOf } from '../workspace/layers.ts';
import type { Config, Place } from '../workspace/types.ts';

export const DEFAULT_PORT = 7420;
export const LOOPBACK = '127.0.0.1';

/** Where `serve` is asked to listen. */
export interface Where {
  /** 0 picks a free one. */
  port: number;
  host?: string;
  /** An origin. It overrides the config's. */
  publicUrl?: string;
}

/** The server's public URL, if it has one. The server has no TLS, so beyond loopback it needs a proxy that has. */
export async function publicUrlOf(place: Place, { host = LOOPBACK, publicUrl }: Where): Promise<string | undefined> {
  const unread = (error: unknown): undefined => {
    process.stderr.write(`warning: The config's publicUrl, if it has one, is not used. ${messageOf(error)}\n`);
  };
  const url = publicUrl ?? (await readHomeConfig(place).catch(unread))?.publicUrl;
  if ([LOOPBACK, 'localhost', '::1'].includes(host) || url?.startsWith('https://')) return url;
  throw new Refusal(
    'usage',
    '--host needs an https public URL, or tokens would cross the network as plain text. Put a proxy that ends TLS in front, and give its address with --public-url.',
  );
}

export interface ServerAddress {
  url: string;
  /** From `--public-url`. */
  publicUrl?: string;
}

interface Note extends ServerAddress {
  owner: Identity;
  at: number;
}

const folderOf = ({ home }: Place): string => join(home, 'servers');

/** Newest first. */
function notesOf(place: Place): (Note & { file: string })[] {
  const notes = entriesOf(folderOf(place)).flatMap(({ name }) => {
    const file = join(folderOf(place), name);
    try {
      return [{ ...(JSON.parse(readFileSync(file, 'utf8')) as Note), file }];
    } catch {
      // A server that is starting has just deleted it.
      return [];
    }
  });
  return notes.sort((a, b) => b.at - a.at);
}

/** The note outlives its server, so that a link that is made during a restart leads to the next one. */
export function noteServer(place: Place, address: ServerAddress): void {
  try {
    for (const { owner, file } of notesOf(place)) if (!isAlive(owner)) rmSync(file, { force: true });
    mkdirSync(folderOf(place), { recursive: true });
    const note: Note = { ...address, owner: ownIdentity(), at: Date.now() };
    writeWhole(join(folderOf(place), `${process.pid}.json`), JSON.stringify(note));
  } catch (error) {
    process.stderr.write(`warning: Links from other commands may not lead to this server: ${messageOf(error)}\n`);
  }
}

/** The home's servers that are running, newest first. */
export function runningServers(place: Place): ServerAddress[] {
  return notesOf(place).filter(({ owner }) => isAlive(owner));
}

/** What a link starts with. It has no final slash. */
export function linkOrigin(place: Place, config: Config): string {
  const running = runningServers(place);
  const given = running.find(({ publicUrl }) => publicUrl)?.publicUrl ?? config.publicUrl;
  const server = running[0] ?? notesOf(place)[0];
  return given ?? server?.publicUrl ?? server?.url ?? `http://${LOOPBACK}:${DEFAULT_PORT}`;
}
