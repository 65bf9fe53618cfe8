import { closeSync, readSync } from 'node:fs';
import type { Socket } from 'node:net';
import { codeOf } from '../errors/refusal.ts';
import { net } from './builtins.ts';

const buffer = Buffer.allocUnsafe(64 * 1024);

/** The end of a real pipe that is read, and never blocks. It is closed once it has been read to its end. */
export class Pipe {
  private readonly fd: number;

  constructor(fd: number) {
    this.fd = fd;
  }

  /** All that is left. The socket takes the descriptor over. */
  stream(): Socket {
    const { Socket } = net();
    return new Socket({ fd: this.fd, writable: false });
  }

  /** Some of what it holds: null at its end, and undefined if a writer has yet to write. */
  read(): Buffer | null | undefined {
    try {
      const size = readSync(this.fd, buffer);
      if (size > 0) return Buffer.from(buffer.subarray(0, size));
    } catch (error) {
      if (codeOf(error) === 'EAGAIN') return undefined;
      throw error;
    }
    closeSync(this.fd);
    return null;
  }
}
