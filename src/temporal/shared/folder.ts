// The directory that every worker and client shares. Each run's folder is laid out as it is in a home, with
// its journal, manifests and saved checkouts besides.
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Event } from '../../engine/events.ts';
import { Refusal } from '../../errors/refusal.ts';
import { knownEvent } from '../../store/event-types.ts';
import type { StoredRun } from '../../store/store.ts';
import { FileValues } from '../../store/values.ts';
import type { Definition } from '../../workflow/source.ts';
import { digestOf, writing } from '../../workspace/files.ts';
import { mergeFloors } from '../../workspace/floor.ts';
import type { Floor } from '../../workspace/types.ts';
import type { Batch, Entry, Launch } from '../protocol.ts';
import { Log } from './log.ts';

/** The layout of the directory. Raise it with any change that an earlier release would misread. */
const FORMAT = 1;

export interface Repository {
  url: string;
  commit: string;
  branch: string;
  /** The project's folder within it. */
  project: string;
}

/** A file that a workflow names: at `path` in the checkout, or in the run's folder. */
export interface ResourceLocation {
  within: 'checkout' | 'run';
  path: string;
}

/** All that a worker needs for one start or resume of a run. */
export interface Manifest extends Pick<StoredRun, 'workflow' | 'project' | 'setup'> {
  definition: Definition;
  repository?: Repository;
  resources: [key: string, file: ResourceLocation][];
  stateKey: string;
  taskQueue: string;
}

/** What a performer reports is written once, and so has no writer. */
export type Segment = Batch | { entries: Entry[] };

/** How many entries of each writer have been read. */
export type Seen = Map<string, number>;

export function isEvent(entry: Entry): entry is Event {
  return entry.type !== 'launched' && entry.type !== 'accepted';
}

export function freshEntries(segment: Segment, seen: Seen): Entry[] {
  if (!('writer' in segment)) return segment.entries;
  const { writer, from, entries } = segment;
  const had = seen.get(writer) ?? 0;
  seen.set(writer, Math.max(had, from + entries.length));
  return entries.slice(Math.max(0, had - from));
}

export class SharedFolder {
  readonly path: string;
  /** A run's id, each time that it is started or resumed. */
  readonly launches: Log<string>;

  constructor(path: string) {
    this.path = path;
    this.launches = new Log(join(path, 'launches'));
    this.checkFormat();
  }

  /** The marks are a list, of which the last counts. A directory from before there were marks has format 1. */
  private checkFormat(): void {
    const marks = new Log<number>(join(this.path, 'format'));
    if (!marks.has(1)) this.writing(() => marks.claim(1, FORMAT));
    const format = marks.get(marks.length());
    if (format === FORMAT) return;
    const formats = `its format is ${format}, and this release reads up to ${FORMAT}`;
    throw new Refusal(
      'failed',
      `The shared directory ${this.path} was written by a newer Tramline: ${formats}. Upgrade Tramline. It is untouched.`,
    );
  }

  /** A directory that is emptied and used again has a new one. */
  identity(): string {
    const log = new Log<string>(join(this.path, 'identity'));
    if (!log.has(1)) this.writing(() => log.claim(1, randomBytes(8).toString('hex')));
    return digestOf(log.get(1) ?? '').slice(0, 16);
  }

  writing<Result>(write: () => Result): Result {
    return writing(`the shared directory ${this.path}`, 'Check that it is mounted, writable and has room.', write);
  }

  run(id: string): string {
    return join(this.path, 'runs', id);
  }

  checkout(id: string, scope: string): string {
    return join(this.run(id), 'checkouts', scope === '' ? 'root' : digestOf(scope).slice(0, 16));
  }

  stateDir({ stateKey }: Pick<Manifest, 'stateKey'>): string {
    return join(this.path, 'state', stateKey);
  }

  journal(id: string): Log<Segment> {
    return new Log(join(this.run(id), 'journal'));
  }

  /** The run's journal so far, with each event once. */
  *events(id: string): Generator<Event> {
    const seen: Seen = new Map();
    for (const segment of this.journal(id).after(0)) yield* freshEntries(segment, seen).filter(isEvent).map(knownEvent);
  }

  /** The floors of the machines that have answered the run's gates. */
  floors(id: string): Log<Floor> {
    return new Log(join(this.run(id), 'floors'));
  }

  /** `launched` is the floor in the run's manifest. */
  floorOf(id: string, launched: Floor): Floor {
    return [...this.floors(id).after(0)].reduce((all, floor) => mergeFloors(all, floor), launched);
  }

  saveManifest(run: string, manifest: Manifest): Launch {
    return { run, manifest: new FileValues(this.run(run)).store(Buffer.from(JSON.stringify(manifest))).file };
  }

  manifest(launch: Launch): Manifest {
    this.requireRun(launch.run);
    return JSON.parse(readFileSync(join(this.run(launch.run), launch.manifest), 'utf8'));
  }

  /** It makes no run's folder, so nothing is written below a mount that has gone. */
  write(id: string, segment: Segment): void {
    this.requireRun(id);
    this.journal(id).append(segment);
    if (segment.entries.some(({ type }) => type === 'launched')) this.launches.append(id);
  }

  requireRun(id: string): void {
    if (existsSync(this.run(id))) return;
    const advice = 'Check that it is mounted, and that workers and clients are given the same one.';
    throw new Refusal('failed', `The shared directory ${this.path} does not hold the run ${id}. ${advice}`);
  }
}
