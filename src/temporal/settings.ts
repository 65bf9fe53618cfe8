import { mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, Refusal } from '../errors/refusal.ts';
import { parseDuration } from '../workflow/duration.ts';
import { realPath, statOf } from '../workspace/files.ts';
import { version } from '../workspace/installation.ts';
import type { Place } from '../workspace/types.ts';
import { PROTOCOL } from './protocol.ts';

export interface ClusterSettings {
  address: string;
  namespace: string;
  /** As the operator named it. */
  queue: string;
  /** The queue with the protocol of the workflow code, such as `tramline@protocol-2`. */
  taskQueue: string;
  /** How often a worker reports on each running node. A cancel reaches the node with the reply. */
  heartbeatMs: number;
  /** For the runs that are started or resumed here: a worker that has been silent for this long is lost. */
  lostAfterMs: number;
  shared: string;
  tls?: { serverRootCACertificate?: Buffer; clientCertPair?: { crt: Buffer; key: Buffer } };
  apiKey?: string;
}

const QUEUE_SUFFIX = `@protocol-${PROTOCOL}`;
/** Temporal Cloud counts each heartbeat towards a namespace's actions a second. 1,000 running nodes then make 250. */
const HEARTBEAT_MS = 4000;
const LOST_AFTER_MS = 12_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\]):/;

const LONGEST_MS = 3_600_000;

const variableOf = (name: string): string => `TRAMLINE_TEMPORAL_${name.toUpperCase().replace('-', '_')}`;

function sharedFolder(given: string | undefined, address: string, place: Place): string {
  if (given === undefined && LOOPBACK.test(address)) {
    const folder = join(place.home, 'shared');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return realPath(folder);
  }
  if (given === undefined) {
    const how = 'Name it with --shared DIR or TRAMLINE_TEMPORAL_SHARED.';
    throw new Refusal('usage', `Runs on ${address} need a directory that this machine and every worker share. ${how}`);
  }
  const folder = resolve(place.cwd, given);
  if (statOf(folder)?.isDirectory()) return realPath(folder);
  throw new Refusal('failed', `The shared directory ${folder} does not exist. Mount it or make it, then try again.`);
}

/** Each setting is its flag, or else its variable, such as `TRAMLINE_TEMPORAL_TLS_CA` for `--tls-ca`. */
export function clusterSettings(flags: Record<string, unknown>, place: Place): ClusterSettings {
  const read = (name: string, flag = name): string | undefined =>
    String(flags[flag] ?? place.env[variableOf(name)] ?? '').trim() || undefined;
  const pem = (name: string): Buffer | undefined => {
    const file = read(name);
    try {
      return file === undefined ? undefined : readFileSync(resolve(place.cwd, file));
    } catch (error) {
      throw new Refusal('usage', `The file for --${name} cannot be read: ${messageOf(error)}`);
    }
  };
  const duration = (name: string, leastMs: number): number | undefined => {
    const text = read(name);
    if (text === undefined) return undefined;
    const ms = parseDuration(text) ?? 0;
    if (ms >= leastMs && ms <= LONGEST_MS) return ms;
    const what = flags[name] ? `--${name}` : variableOf(name);
    throw new Refusal('usage', `${what} takes a duration from ${leastMs}ms to 1h, such as 10s, not "${text}".`);
  };
  const heartbeatMs = duration('heartbeat', 100) ?? HEARTBEAT_MS;
  const given = read('address', 'temporal');
  if (!given || !/^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i.test(given)) {
    const found = given ? `, not "${given}"` : '';
    throw new Refusal('usage', `--temporal takes the server's address as HOST:PORT, such as 127.0.0.1:7233${found}.`);
  }
  const address = /:\d+$/.test(given) ? given : `${given}:7233`;
  const [ca, crt, key] = [pem('tls-ca'), pem('tls-cert'), pem('tls-key')];
  if (!crt !== !key) throw new Refusal('usage', 'A client certificate needs both --tls-cert and --tls-key.');
  const apiKey = read('api-key');
  const secure = ca || crt || apiKey || !['false', '0', undefined].includes(read('tls'));
  const queue = read('queue') ?? 'tramline';
  return {
    address,
    namespace: read('namespace') ?? 'default',
    queue,
    taskQueue: queue + QUEUE_SUFFIX,
    heartbeatMs,
    lostAfterMs: duration('lost-after', 1000) ?? Math.max(LOST_AFTER_MS, 3 * heartbeatMs),
    shared: sharedFolder(read('shared'), address, place),
    tls: secure ? { serverRootCACertificate: ca, clientCertPair: crt && key && { crt, key } } : undefined,
    apiKey,
  };
}

export function unreachable({ address }: ClusterSettings, error: unknown): Refusal {
  const advice = 'Check the address, the TLS settings and that the server is running. Runs that it has are not lost.';
  return new Refusal('failed', `The Temporal server at ${address} cannot be reached (${messageOf(error)}). ${advice}`);
}

/** For the task queue of an earlier protocol, the same pool's task queue today. */
export function successorOf(taskQueue: string): string | undefined {
  const at = taskQueue.lastIndexOf('@');
  // The first release named its queues after its version.
  const protocol = Number(/^@protocol-(\d+)$/.exec(taskQueue.slice(at))?.[1] ?? 1);
  return protocol < PROTOCOL ? taskQueue.slice(0, at) + QUEUE_SUFFIX : undefined;
}

/** `wanted` is the task queue that the run was started on. */
export function noWorker({ address, taskQueue }: ClusterSettings, wanted: string = taskQueue): string {
  if (!wanted.endsWith(QUEUE_SUFFIX)) {
    const how =
      'Start a worker of that release, or terminate the workflow in Temporal and resume the run with this one.';
    return `No worker is serving "${wanted}", the task queue of the release that started the run. ${how}`;
  }
  const pool = wanted.slice(0, -QUEUE_SUFFIX.length);
  const start = `tramline worker --temporal ${address}${pool === 'tramline' ? '' : ` --queue ${pool}`}`;
  return `No worker of Tramline ${version()} is serving the queue "${pool}". Start one with: ${start}`;
}
