// Where a sandbox's connections arrive on Tramline's side.
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { type AddressInfo, createServer, type ListenOptions, type Socket } from 'node:net';
import type { Gateway } from './proxy.ts';
import type { Cleanup } from './types.ts';

/** Above the ports that Linux hands out, so that a node's own server is unlikely to want it. */
const PROXY_PORT = 61_080;

export interface Ports {
  proxy: number;
  /** The proxy's, and the listed ones on loopback. */
  all: number[];
}

async function listen(
  where: ListenOptions,
  accept: (socket: Socket) => void,
  cleanups: Cleanup[],
): Promise<AddressInfo> {
  const server = createServer({ allowHalfOpen: true }, accept).listen({ ...where, exclusive: true });
  cleanups.push(() => void server.close());
  await once(server, 'listening');
  // A node that opens more connections than this process may have only loses some of them.
  return server.on('error', () => {}).address() as AddressInfo;
}

/** For bubblewrap: a Unix socket in `folder` for each port, to which the sandbox's first process relays. */
export async function listenInFolder(gateway: Gateway, folder: string, cleanups: Cleanup[]): Promise<Ports> {
  // A socket's path has at most 108 bytes, and the folder's may have more.
  const fd = openSync(folder, 'r');
  cleanups.push(() => closeSync(fd));
  const at = (port: number): ListenOptions => ({ path: `/proc/self/fd/${fd}/${port}` });
  const targets = gateway.loopbackTargets();
  const all = targets.map(({ port }) => port);
  let proxy = PROXY_PORT;
  while (all.includes(proxy)) proxy++;
  await listen(at(proxy), (socket) => gateway.accept(socket), cleanups);
  for (const target of targets) await listen(at(target.port), (socket) => gateway.forward(socket, target), cleanups);
  return { proxy, all: [proxy, ...all] };
}

/** For Seatbelt, under which a node shares this machine's loopback. */
export async function listenOnLoopback(gateway: Gateway, cleanups: Cleanup[]): Promise<Ports> {
  const { port } = await listen({ host: '127.0.0.1', port: 0 }, (socket) => gateway.accept(socket), cleanups);
  return { proxy: port, all: [port, ...gateway.loopbackTargets().map((target) => target.port)] };
}
