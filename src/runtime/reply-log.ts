import { INLINE_LIMIT, type Values } from '../engine/value.ts';
import type { Job } from './context.ts';
import { Stream } from './stream.ts';

/**
 * What an agent says in a turn. Its reply is what it says after its last tool call, so each call starts a new stream,
 * and the last one's file can serve as a long reply's value.
 */
export class ReplyLog {
  isEmpty = true;
  private readonly job: Job;
  private stream: Stream;
  private isCut = false;

  constructor(job: Job) {
    this.job = job;
    this.stream = new Stream(job, 'reply');
  }

  toolCalled(): void {
    this.isCut = !this.isEmpty;
  }

  write(text: string): void {
    if (text === '') return;
    this.isEmpty = false;
    // Newlines that part one message from the next are not part of the reply.
    const next = this.isCut ? text.replace(/^\n+/, '') : '';
    if (next.length < text.length) this.stream.write(Buffer.from(text.slice(0, text.length - next.length)));
    if (next === '') return;
    this.stream.close();
    this.stream = new Stream(this.job, 'reply');
    this.isCut = false;
    this.stream.write(Buffer.from(next));
  }

  close(): void {
    this.stream.close();
  }

  /** After `close`: the run's values, which do not store again a text that this log holds. */
  values(): Values {
    const { values } = this.job.run;
    const { stream } = this;
    const holds = (text: string): boolean =>
      text.length > INLINE_LIMIT &&
      Buffer.byteLength(text) === stream.bytes &&
      stream.slice(0, stream.bytes).equals(Buffer.from(text));
    return {
      read: (value) => values.read(value),
      parse: (value) => values.parse(value),
      write: (text, json) => (!json && holds(text) ? stream.value(stream.bytes) : values.write(text, json)),
    };
  }
}
