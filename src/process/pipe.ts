import { closeSync, constants, openSync, readSync } from 'node:fs';
import { Socket } from 'node:net';
import { codeOf } from '../errors/refusal.ts';

const READING = constants.O_RDONLY | constants.O_NONBLOCK;
const buffer = Buffer.allocUnsafe(64 * 1024);

/** A real pipe, opened through /proc. It ends when its last writer closes it, and can then be written again. */
export class Pipe {
  private readonly fd: number;

  constructor(path: string) {
    this.fd = openSync(path, READING);
  }

  /** A descriptor for a writer, which the caller closes. */
  openForWriting(): number {
    return openSync(`/proc/self/fd/${this.fd}`, constants.O_WRONLY);
  }

  /** What is written from now on, to the end. */
  stream(): Socket {
    return new Socket({ fd: openSync(`/proc/self/fd/${this.fd}`, READING), writable: false });
  }

  /** Some of what it holds: null at its end, and undefined if a writer has yet to write. */
  read(): Buffer | null | undefined {
    try {
      const size = readSync(this.fd, buffer);
      return size === 0 ? null : Buffer.from(buffer.subarray(0, size));
    } catch (error) {
      if (codeOf(error) === 'EAGAIN') return undefined;
      throw error;
    }
  }

  close(): void {
    closeSync(this.fd);
  }
}
