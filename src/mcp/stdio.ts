import { Transform, type TransformCallback } from 'node:stream';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Tramline } from '../app/api.ts';
import { withDataAsText } from './numbers.ts';
import { createServer } from './server.ts';

const BODY_LIMIT = 16 * 1024 * 1024;
const EDGE = 200;
const ID = '"id"\\s*:\\s*(\\d+|"[\\w.:-]*")';

/** Clients put a request's id before its parameters or after them. */
function idOf(head: string, tail: string): unknown {
  const found = new RegExp(ID).exec(head.split('"params"')[0] ?? '') ?? new RegExp(`${ID}[^{}]*}\\s*$`).exec(tail);
  return JSON.parse(found?.[1] ?? 'null');
}

/** Passes whole lines on. The transport would hang up on one that is too long; this refuses it and goes on. */
function limitLines(): Transform {
  let held: Buffer[] = [];
  let size = 0;
  let tail = '';
  return new Transform({
    transform(chunk: Buffer, _encoding: BufferEncoding, done: TransformCallback): void {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf(0x0a, start) + 1;
        const piece = chunk.subarray(start, end || undefined);
        start += piece.length;
        size += piece.length;
        if (size <= BODY_LIMIT) held.push(piece);
        else tail = (tail + piece.subarray(-EDGE).toString()).slice(-EDGE);
        if (!end) break;
        if (size <= BODY_LIMIT) {
          const line = Buffer.concat(held);
          const changed = withDataAsText(line.toString());
          this.push(changed ? `${JSON.stringify(changed)}\n` : line);
        } else {
          const error = {
            code: -32600,
            message: 'The message is over the limit of 16 MiB. Put large data in a file, and report its path.',
          };
          process.stdout.write(
            `${JSON.stringify({ jsonrpc: '2.0', id: idOf(Buffer.concat(held, EDGE).toString(), tail), error })}\n`,
          );
        }
        [held, size, tail] = [[], 0, ''];
      }
      done();
    },
  });
}

/** Serves until the client closes stdin, or the process is told to end. */
export async function serveOnStdio(tramline: Tramline): Promise<void> {
  const lines = process.stdin.pipe(limitLines());
  const transport = new StdioServerTransport(lines, process.stdout, { maxBufferSize: 2 * BODY_LIMIT });
  const handle = serveStdio(({ era }) => createServer(tramline, era), { transport });
  await new Promise((stop) => {
    lines.once('end', stop);
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, stop);
  });
  await handle.close();
}
