// `POST /hooks/WORKFLOW/TRIGGER`. The signature is the only credential, so it asks for no token and takes any `Host`.
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Triggers } from '../app/api.ts';
import type { Receipt } from '../record/triggers.ts';

const LARGEST_BODY = 25 * 2 ** 20;

const REPLIES: Record<Receipt['outcome'], [ContentfulStatusCode, kind?: string]> = {
  stored: [202],
  repeated: [200],
  unfit: [400, 'usage'],
  unsigned: [401, 'unauthorized'],
  unknown: [404, 'not-found'],
  full: [429, 'too-many'],
  unavailable: [503, 'unavailable'],
};

/** What is over the limit is read and dropped, because a sender that is cut off while it writes never sees the reply. */
async function bodyOf(c: Context): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (c.env as HttpBindings | undefined)?.incoming ?? c.req.raw.body ?? []) {
    size += chunk.length;
    if (size <= LARGEST_BODY) chunks.push(chunk);
    else if (size > 4 * LARGEST_BODY) break;
  }
  if (size > LARGEST_BODY) throw new HTTPException(413, { message: 'The body is over the limit of 25 MiB.' });
  return Buffer.concat(chunks);
}

export function hookHandler(triggers: Triggers): (c: Context) => Promise<Response> {
  return async (c) => {
    const { workflow = '', name = '' } = c.req.param();
    const receipt = await triggers.receive({ workflow, name, headers: c.req.header(), body: () => bodyOf(c) });
    const [status, kind] = REPLIES[receipt.outcome];
    if (status === 429 || status === 503) c.header('Retry-After', '60');
    return c.json(kind ? { error: receipt.message, kind, diagnostics: [] } : receipt, status);
  };
}
