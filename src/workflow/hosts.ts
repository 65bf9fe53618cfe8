// The entries of a `network` list: `api.github.com`, `*.crates.io` or `localhost:11434`.

export interface Host {
  /** In lower case, and an IPv6 address in brackets. It may start with `*.`. */
  name: string;
  /** Absent means any port. */
  port?: number;
}

export const HOST_FORMS = 'a host such as api.github.com, *.crates.io or localhost:11434';

const ENTRY = /^(\*\.)?([^\s*/:@?#\\[\]]+|\[[\da-f:.]+\])(?::(\d+))?$/i;

/** Spelt as a URL would spell it, so that two spellings of one host compare equal. */
export function parseHost(entry: string): Host | undefined {
  const [, wildcard = '', written, digits] = ENTRY.exec(entry.trim()) ?? [];
  if (!written || !URL.canParse(`http://${written}`)) return undefined;
  const name = wildcard + new URL(`http://${written}`).hostname.replace(/\.$/, '');
  if (digits === undefined) return { name };
  const port = Number(digits);
  return port > 0 && port < 65_536 ? { name, port } : undefined;
}

export function hostText({ name, port }: Host): string {
  return port === undefined ? name : `${name}:${port}`;
}

export function hostOfUrl({ hostname, port, protocol }: URL): string {
  return `${hostname}:${port || (protocol === 'https:' || protocol === 'wss:' ? 443 : 80)}`;
}

export function isLoopback({ name }: Host): boolean {
  return /^((.+\.)?localhost|127\.[\d.]+|\[::1\])$/.test(name);
}

/** The entries of `list` that allow all that `entry` does. */
export function entriesCovering(list: string[], entry: string): Host[] {
  const wanted = parseHost(entry);
  if (!wanted) return [];
  return list
    .flatMap((listed) => parseHost(listed) ?? [])
    .filter(({ name }) => name === wanted.name || (name.startsWith('*.') && wanted.name.endsWith(name.slice(1))))
    .filter(({ port }) => port === undefined || port === wanted.port);
}

export function coversHost(list: string[], entry: string): boolean {
  return entriesCovering(list, entry).length > 0;
}
