import { unescape as unescapeUrl } from 'node:querystring';
import { isExact, isNumber } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';
import type { Environment } from '../workspace/types.ts';

const CREDENTIAL =
  /(^|_)(KEY|PASS|AUTH|PAT|COOKIE|CREDENTIALS?)(_|$)|(API|ACCESS|PRIVATE)KEY|TOKEN(?!S|IZ)|SECRET|PASSW(OR)?D|PASSPHRASE|(SQL|DB)_PWD/;
const LOCATION = /_(FILE|PATH|DIR|SOCK)$/;
/** Masking anything shorter would riddle ordinary text. */
export const SHORTEST = 6;
/** `scheme://user:password@`. People leave `@` and `/` unescaped in a password, and `host:80/a@b` has none. */
const URL_PASSWORD = /:\/\/[^\s:/@]*:(?!\d+[/?#,])([^\s/]+|[^\s,]+)@/g;
/** `https://TOKEN@host`, where anything shorter is a user's name. */
const URL_TOKEN = /:\/\/([^\s:/@]{20,}):?@/g;
/** In a query, or in a connection string such as `Server=db;Password=...`. */
const PASSWORD_SETTING = /[?&;\s]password=([^&;\s]+)/gi;
const ELLIPSIS = Buffer.from('…');
const SHORTEST_AT_CUT = 3;

export const MASK = '***';

function passwordsIn(value: string): string[] {
  const all = (pattern: RegExp): string[] => [...value.matchAll(pattern)].map(([, found = '']) => found);
  const inUrls = all(URL_PASSWORD);
  // In `postgres://postgres:postgres@db` the password is a common word, which is masked only where a URL holds it.
  const distinct = inUrls.filter((password) => !value.replaceAll(`:${password}@`, '').includes(password));
  const alone = [...distinct, ...all(URL_TOKEN), ...all(PASSWORD_SETTING)].flatMap((text) => [text, unescapeUrl(text)]);
  return [...inUrls.map((password) => `:${password}@`), ...alone.filter((text) => text.length >= SHORTEST)];
}

/** Every command compiles these patterns, which takes a millisecond longer if they ignore case. */
function isNamedLikeCredential(name: string): boolean {
  const capitals = name.toUpperCase();
  return CREDENTIAL.test(capitals) && !LOCATION.test(capitals);
}

function secretsOf(name: string, value: string): string[] {
  if (/^(TRAMLINE|KEELSON)_NODE_/.test(name)) return [];
  const isCredential = isNamedLikeCredential(name) && value.length >= SHORTEST;
  return [...(isCredential ? [value] : []), ...(/@|password=/i.test(value) ? passwordsIn(value) : [])];
}

/** The values of the variables that are named like credentials, and the passwords in any, as they are and as JSON spells them. */
export function secretsIn(env: Environment): string[] {
  const values = Object.entries(env).flatMap(([name, value]) => secretsOf(name, value?.trim() ?? ''));
  return [...new Set(values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]))];
}

/** Whether a variable is named like a credential, however short its value, or holds one. */
export function isCredential(name: string, env: Environment): boolean {
  if (isNamedLikeCredential(name)) return true;
  return secretsIn(env).some((secret) => env[name]?.includes(secret));
}

/** From the first byte to just past the last. */
export type Span = [start: number, end: number];

function* placesOf(bytes: Buffer, wanted: Buffer): Generator<number> {
  for (let at = bytes.indexOf(wanted); at >= 0; at = bytes.indexOf(wanted, at + 1)) yield at;
}

/** A message that quotes only part of a value marks the cut with an ellipsis, and the cut may fall inside a secret. */
function* spansAtCut(bytes: Buffer, cut: number, secret: Buffer): Generator<Span> {
  const rest = cut + ELLIPSIS.length;
  for (let size = SHORTEST_AT_CUT; size < secret.length; size++) {
    const tail = secret.length - size;
    if (size <= cut && bytes[cut - size] === secret[0] && secret.compare(bytes, cut - size, cut, 0, size) === 0)
      yield [cut - size, rest];
    if (bytes[rest] === secret[tail] && secret.subarray(tail).equals(bytes.subarray(rest, rest + size)))
      yield [cut, rest + size];
  }
}

/** Where each secret stands, whole or in part. The span of a part takes in its ellipsis. */
export function spansOf(bytes: Buffer, secrets: string[]): Span[] {
  const cuts = secrets.length > 0 ? [...placesOf(bytes, ELLIPSIS)] : [];
  return secrets.flatMap((text) => {
    const secret = Buffer.from(text);
    const whole = [...placesOf(bytes, secret)].map((at): Span => [at, at + secret.length]);
    return whole.concat(cuts.flatMap((cut) => [...spansAtCut(bytes, cut, secret)]));
  });
}

/** The ellipsis of a cut, and the `:` and `@` around a URL's password, only tell where the secret is. */
function hiddenPart(bytes: Buffer, [start, end]: Span): Span {
  const text = bytes.toString('utf8', start, end);
  if (text.startsWith('…')) return [start + ELLIPSIS.length, end];
  if (text.endsWith('…')) return [start, end - ELLIPSIS.length];
  return text.startsWith(':') && text.endsWith('@') ? [start + 1, end - 1] : [start, end];
}

/**
 * The bytes of `window`, changed only where a secret stands. What lies around it shows a secret that its edge cuts.
 * The mask goes where the secret starts, so that windows which are joined hold it once.
 */
export function maskBytes(bytes: Buffer, secrets: string[], window: Span = [0, bytes.length]): Buffer {
  const [from, to] = window;
  const hidden = spansOf(bytes, secrets).map((span) => hiddenPart(bytes, span));
  const parts: Buffer[] = [];
  let done = 0;
  for (const [start, end] of hidden.sort(([a], [b]) => a - b)) {
    if (start >= to) break;
    if (start >= Math.max(done, from)) parts.push(bytes.subarray(Math.max(done, from), start), Buffer.from(MASK));
    done = Math.max(done, end);
  }
  return Buffer.concat([...parts, bytes.subarray(Math.max(done, from), to)]);
}

/** A quick test, which spares most texts the search. */
export function mayHold(text: string, secrets: string[]): boolean {
  return secrets.length > 0 && (text.includes('…') || secrets.some((secret) => text.includes(secret)));
}

export function maskText(text: string, secrets: string[]): string {
  return mayHold(text, secrets) ? maskBytes(Buffer.from(text), secrets).toString() : text;
}

/** Masks every string in plain data. */
export function mask<Data>(data: Data, secrets: string[]): Data {
  if (secrets.length === 0 || data === null) return data;
  if (typeof data === 'string') return maskText(data, secrets) as Data;
  if (Array.isArray(data)) return data.map((item) => mask(item, secrets)) as Data;
  if (typeof data !== 'object' || isExact(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, mask(value, secrets)])) as Data;
}

/** Masks what a node or an agent produced, where a secret may also be a key or a number. */
export function maskValue(data: Json, secrets: string[]): Json {
  if (secrets.length === 0) return data;
  if (typeof data === 'string') return maskText(data, secrets);
  if (isNumber(data)) return secrets.includes(String(data)) ? MASK : data;
  if (Array.isArray(data)) return data.map((item) => maskValue(item, secrets));
  if (data === null || typeof data !== 'object') return data;
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [maskText(key, secrets), maskValue(value, secrets)]),
  );
}

/** How many bytes at the end may be the start of a secret or of a character. Text is never cut there. */
export function unfinishedTail(bytes: Buffer, secrets: string[]): number {
  let held = 0;
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (byte >= 0xc0 && back < Math.clz32(~(byte << 24))) held = back;
    if (byte < 0x80 || byte >= 0xc0) break;
  }
  for (const secret of secrets.map((text) => Buffer.from(text))) {
    for (let size = Math.min(secret.length - 1, bytes.length); size > held; size--) {
      if (secret.compare(bytes, bytes.length - size, bytes.length, 0, size) === 0) held = size;
    }
  }
  return held;
}
