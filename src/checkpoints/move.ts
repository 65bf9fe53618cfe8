// Takes a working tree from one state to another. The plan is written down first, so the next process can finish it.
import { closeSync, existsSync, linkSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, Refusal } from '../errors/refusal.ts';
import { type Identity, isAlive, ownIdentity } from '../process/identity.ts';
import { digestOf, writeWhole } from '../workspace/files.ts';
import type { Contents } from './checkpoint.ts';
import { type Change, indexInfo } from './diff.ts';
import { type Repository, type Site, shown } from './repository.ts';
import { moveSubmodules } from './submodules.ts';
import { linkSharedIndexes } from './their-index.ts';
import { clearWaiting, obstaclesTo, placeFiles, prepareFiles } from './write.ts';

export type Position = Pick<Contents, 'head' | 'branch'>;

export interface Move {
  files: Change[];
  /** Changes to the user's index. */
  staged?: Change[];
  position?: { from: Position; to: Position };
  /** Working trees whose submodules may have the commits that are needed. */
  sources?: string[];
}

/** Nothing was changed, because of these files. */
export class Conflict extends Refusal {
  readonly paths: string[];

  constructor(paths: string[], say: (names: string) => string) {
    const names = [...new Set(paths)].sort().map(shown);
    super('conflict', say(names.slice(0, 50).join(', ') + (names.length > 50 ? ` and ${names.length - 50} more` : '')));
    this.paths = names;
  }
}

function planFile({ scratch, root }: Site): string {
  return join(scratch, `move-${digestOf(root).slice(0, 16)}.json`);
}

/** Lets one caller at a time, in any process, look at a working tree and change it. It first finishes a killed move. */
export async function exclusively<Result>(repository: Repository, work: () => Promise<Result>): Promise<Result> {
  const plan = planFile(repository.site);
  const release = await lock(repository, plan.replace(/json$/, 'lock'));
  try {
    if (existsSync(plan)) await moveLeniently(repository, JSON.parse(readFileSync(plan, 'utf8')));
    return await work();
  } finally {
    release();
  }
}

/** Each holder that died leaves its file, and the next takes the next number, so two cannot both replace it. */
async function lock(repository: Repository, name: string): Promise<() => void> {
  const claim = repository.scratchFile();
  mkdirSync(repository.site.scratch, { recursive: true });
  writeFileSync(claim, JSON.stringify(ownIdentity()));
  for (let number = 0; ; ) {
    const file = `${name}.${number}`;
    try {
      linkSync(claim, file);
      return () => rmSync(file, { force: true });
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    const holder = readHolder(file);
    if (holder && !isAlive(holder) && readHolder(file)?.pid === holder.pid) number++;
    else await sleep(20);
  }
}

function readHolder(file: string): Identity | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8') || '{}');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Makes all of the move or, if a file is not as it expects, none. Call it within `exclusively`. Gives notices. */
export function makeMove(repository: Repository, move: Move, say: (names: string) => string): Promise<string[]> {
  const lock = join(repository.gitDir, 'index.lock');
  if (move.staged?.length && existsSync(lock)) {
    throw new Refusal('conflict', `Another git command is using ${lock}. Wait for it, or delete that file if none is.`);
  }
  return carryOut(repository, move, (obstacles) => {
    throw new Conflict(obstacles, say);
  });
}

/** Makes what it can of a move that may be partly made. A file that somebody has changed since is left to them. */
export function moveLeniently(repository: Repository, move: Move): Promise<string[]> {
  return carryOut(repository, move, () => {});
}

async function carryOut(repository: Repository, move: Move, onObstacles: (paths: string[]) => void): Promise<string[]> {
  const plan = planFile(repository.site);
  try {
    await prepareFiles(repository, move.files);
    const obstacles = new Set(obstaclesTo(repository, move.files));
    if (obstacles.size > 0) onObstacles([...obstacles]);
    const files = move.files.filter(({ path }) => !obstacles.has(path));
    writeWhole(plan, JSON.stringify(move));
    placeFiles(repository, files);
    if (move.position) await moveHead(repository, move.position.from, move.position.to);
    if (move.staged?.length) await stage(repository, move.staged);
    return await moveSubmodules(repository, files, move.sources);
  } finally {
    // Only a kill leaves the plan: an error would come again at each later try, and block the tree for good.
    clearWaiting(repository);
    rmSync(plan, { force: true });
  }
}

/** A branch that the run switched to keeps its commits. One that it committed on goes back, if it is still there. */
async function moveHead(repository: Repository, from: Position, to: Position): Promise<void> {
  const git = (...args: string[]): Promise<string> => repository.theirs(args, { accept: 1 });
  const reason = ['-m', 'tramline: restore'];
  if (to.branch === undefined) {
    if (to.head) await git('update-ref', ...reason, '--no-deref', 'HEAD', to.head);
    return;
  }
  const ref = `refs/heads/${to.branch}`;
  const tip = await git('rev-parse', '--quiet', '--verify', ref);
  if (tip !== (to.head ?? '') && (from.branch !== to.branch || tip === (from.head ?? ''))) {
    await git('update-ref', ...reason, ...(to.head ? [ref, to.head] : ['-d', ref]), tip);
  }
  if (from.branch !== to.branch) await git('symbolic-ref', ...reason, 'HEAD', ref);
}

async function stage(repository: Repository, changes: Change[]): Promise<void> {
  // From a pipe, git would take a line that a kill had cut short for a whole one.
  const list = repository.scratchFile();
  writeFileSync(list, indexInfo(repository, changes), 'latin1');
  linkSharedIndexes(repository);
  const input = openSync(list, 'r');
  try {
    const args = ['-c', 'index.skipHash=false', 'update-index', '-z', '--index-info'];
    await repository.git(args, { index: join(repository.gitDir, 'index'), input });
  } finally {
    closeSync(input);
  }
}
