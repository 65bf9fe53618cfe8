import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { Pipe } from './pipe.ts';

/** One stream of a process's output, which can be listened to before the process has started. */
export class Output extends Readable {
  private socket?: Socket;
  private isFinished = false;

  /** Hands on what comes, as it comes. */
  follow(source: Pipe | Socket): void {
    if (this.socket) return;
    this.socket = source instanceof Pipe ? source.stream() : source;
    this.socket
      .on('data', (chunk: Buffer) => this.isFinished || this.push(chunk) || this.socket?.pause())
      .on('error', () => this.finish())
      .on('end', () => this.finish());
  }

  /** For a process that has exited. A quick one's output is all in its pipe, and reading that costs less than a socket. */
  takeRest(source: Pipe | Socket): void {
    this.resume();
    if (!this.socket && source instanceof Pipe) {
      let chunk = source.read();
      if (chunk) {
        this.push(chunk);
        chunk = source.read();
      }
      if (chunk === null) return void this.finish();
      if (chunk) this.push(chunk);
    }
    this.follow(source);
  }

  /** Whether all of it has been given to its listeners. */
  get isDrained(): boolean {
    return this.isFinished && this.readableLength === 0;
  }

  /** Whatever is written from now on is dropped. */
  finish(): void {
    if (this.isFinished) return;
    this.isFinished = true;
    this.socket?.resume().unref();
    this.push(null);
  }

  override _read(): void {
    this.socket?.resume();
  }
}
