import { setTimeout as sleep } from 'node:timers/promises';
import { z } from '@hono/zod-openapi';
import { streamSSE } from 'hono/streaming';
import type { Runs } from '../../app/api.ts';
import { writeJson } from '../../expression/json.ts';
import type { FeedEvent } from '../../record/record.ts';
import * as schemas from '../schemas.ts';
import { type Api, Count, REFUSED, RunId } from './describe.ts';

const HEARTBEAT_MS = 15_000;
/** How long a watcher rests after a batch, so that a busy run wakes it once for many commits. */
const GATHER_MS = 25;
const BEHIND_MS = 1000;

const frame = (event: FeedEvent): string => `id: ${event.seq}\ndata: ${writeJson(event)}\n\n`;

/** `closing` ends every open feed, so that none reads the database after it is closed. */
export function eventRoutes(api: Api, runs: Runs, closing: AbortSignal): void {
  const feeds = new Set<AbortController>();
  closing.addEventListener('abort', () => {
    for (const feed of feeds) feed.abort();
  });

  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/events',
      operationId: 'followRun',
      summary: "A run's feed, as server-sent events",
      request: {
        params: RunId,
        query: z.object({ after: Count.optional().describe('The `seq` to start after.') }),
        headers: z.object({ 'last-event-id': Count.optional().describe('The same; it wins over `after`.') }),
      },
      responses: {
        200: {
          description: 'The events of `tramline logs --json`, with `seq` as the id. It closes when the run has ended.',
          content: { 'text/event-stream': { schema: schemas.FeedEvent } },
        },
        ...REFUSED,
      },
    },
    async (c) => {
      // An unknown run must be refused before the stream's status line is sent.
      const { id } = await runs.progress(c.req.valid('param').id);
      const after = c.req.valid('header')['last-event-id'] ?? c.req.valid('query').after;
      const isSignedIn = c.get('isSignedIn');
      // nginx holds a reply back until its buffer is full, unless it is told not to.
      c.header('X-Accel-Buffering', 'no');
      return streamSSE(c, async (stream) => {
        // Nobody reads or cancels the body of a HEAD request's reply.
        if (c.req.method === 'HEAD') return;
        const feed = new AbortController();
        feeds.add(feed);
        stream.onAbort(() => feed.abort());
        const heartbeat = setInterval(() => stream.write(':\n\n'), HEARTBEAT_MS);
        try {
          await stream.write('retry: 1000\n\n');
          // The journal is read only as fast as the socket drains, so a slow watcher holds one batch and nothing else.
          for await (const batch of runs.follow(id, { after, signal: feed.signal })) {
            if (!isSignedIn()) break;
            await stream.write(batch.map(frame).join(''));
            // One that is far behind only gives the runs in this process a turn.
            const isBehind = Date.now() - Date.parse(batch.at(-1)?.at ?? '') > BEHIND_MS;
            await sleep(isBehind ? 0 : GATHER_MS);
            if (feed.signal.aborted) break;
          }
        } finally {
          clearInterval(heartbeat);
          feeds.delete(feed);
        }
      });
    },
  );
}
