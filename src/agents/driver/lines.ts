import { PassThrough, type Readable } from 'node:stream';

/**
 * The lines of a program's output, until that ends or the program has `exited`.
 * Since Node 24, `readline` also ends a line at U+2028 and U+2029, which JSON allows inside a string.
 */
export function linesOf(output: Readable, exited: Promise<unknown>): AsyncIterable<string> {
  const lines = new PassThrough({ objectMode: true });
  let rest = '';
  output.setEncoding('utf8').on('data', (chunk: string) => {
    const [first = '', ...others] = chunk.split('\n');
    const whole = [rest + first, ...others];
    rest = whole.pop() ?? '';
    if (lines.writable) for (const line of whole) lines.write(line);
  });
  const end = (): void => {
    if (lines.writable) lines.end(rest);
  };
  output.once('end', end);
  void exited.then(end);
  return lines;
}

/** One line of JSON, for a program that may read it with `readline`. */
export function jsonLine(message: unknown): string {
  return `${JSON.stringify(message).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;
}
