import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../errors/refusal.ts';
import { syncPath } from '../../store/values.ts';
import { writeWhole } from '../../workspace/files.ts';

/**
 * A list that many machines add to: a folder of files numbered from 1. A number is claimed by making a hard
 * link, which network file systems do atomically, as they do neither appends nor SQLite's locks.
 */
export class Log<Item> {
  private readonly folder: string;
  private known = 0;

  constructor(folder: string) {
    this.folder = folder;
  }

  private path(number: number): string {
    return join(this.folder, `${number}.json`);
  }

  has(number: number): boolean {
    return existsSync(this.path(number));
  }

  get(number: number): Item | undefined {
    return this.has(number) ? JSON.parse(readFileSync(this.path(number), 'utf8')) : undefined;
  }

  *after(number: number): Generator<Item> {
    for (let next = number + 1, item = this.get(next); item !== undefined; item = this.get(++next)) yield item;
  }

  /** The numbers have no gaps, so strides that double and then halve find the last. */
  length(): number {
    let stride = 1;
    for (; this.has(this.known + stride); stride *= 2) this.known += stride;
    for (stride >>= 1; stride > 0; stride >>= 1) if (this.has(this.known + stride)) this.known += stride;
    return this.known;
  }

  /** Gives the item's number. */
  append(item: Item): number {
    return this.staged(item, (link) => {
      let number = this.length() + 1;
      while (!link(number)) number++;
      return number;
    });
  }

  /** Adds the item only if nobody has taken that number. */
  claim(number: number, item: Item): boolean {
    return this.staged(item, (link) => link(number));
  }

  /** For an item that must not be kept. A machine that has read it is not told. */
  replace(number: number, item: Item): void {
    writeWhole(this.path(number), JSON.stringify(item));
  }

  private staged<Result>(item: Item, use: (link: (number: number) => boolean) => Result): Result {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const partial = join(this.folder, `.${randomBytes(8).toString('hex')}`);
    writeFileSync(partial, JSON.stringify(item), { flush: true });
    try {
      return use((number) => {
        try {
          linkSync(partial, this.path(number));
        } catch (error) {
          if (codeOf(error) === 'EEXIST') return false;
          throw error;
        }
        syncPath(this.folder);
        return true;
      });
    } finally {
      unlinkSync(partial);
    }
  }
}
