import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { LOOPBACK, noteServer, publicUrlOf, type Where } from '../access/address.ts';
import { isStartedByRun } from '../access/credentials.ts';
import type { Tramline } from '../app/api.ts';
import { codeOf, messageOf, Refusal } from '../errors/refusal.ts';
import { findPlace } from '../workspace/place.ts';
import { Access } from './access.ts';
import { Addresses } from './addresses.ts';
import { createApp } from './app.ts';

export interface Listening {
  url: string;
  publicUrl?: string;
  token: string;
  /** Stops answering and ends every feed. The runs are the caller's to interrupt, by closing the application. */
  close(): Promise<void>;
}

/** Gives the address by which this machine reaches the server. */
async function bind(server: Server, wanted: number, host: string): Promise<string> {
  try {
    await once(server.listen(wanted, host), 'listening');
  } catch (error) {
    if (['EADDRNOTAVAIL', 'ENOTFOUND', 'EAI_AGAIN', 'EINVAL'].includes(codeOf(error) ?? ''))
      throw new Refusal(
        'failed',
        `Cannot listen on ${host}: this machine has no such address. Give another with --host.`,
      );
    const why = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new Refusal(
      'failed',
      `Cannot listen on port ${wanted}: ${why}. Give another with --port; 0 picks a free one.`,
    );
  }
  const { address, port } = server.address() as AddressInfo;
  if (address === '0.0.0.0' || address === '::') return `http://${LOOPBACK}:${port}`;
  return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
}

/** Marks the runs whose process died, then serves the application. */
export async function listen(tramline: Tramline, where: Where): Promise<Listening> {
  const place = findPlace(process.cwd(), process.env);
  const publicUrl = await publicUrlOf(place, where);
  await tramline.runs.reconcile();
  const server = createServer();
  const url = await bind(server, where.port, where.host ?? LOOPBACK);
  // Links that a person opens must not lead to a server that a node started.
  if (!isStartedByRun(place)) noteServer(place, { url, publicUrl: where.publicUrl });
  const access = new Access(place, new Addresses(url, publicUrl));
  const closing = new AbortController();
  const app = createApp(tramline, access, closing.signal);
  // Providers run in this process too, and must see Node's own Request and Response.
  server.on('request', getRequestListener(app.fetch, { hostname: LOOPBACK, overrideGlobalObjects: false }));

  return {
    url,
    publicUrl,
    token: access.token,
    async close(): Promise<void> {
      closing.abort();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
      access.close();
    },
  };
}
