// A sandbox's only way out: an HTTP proxy that connects to the listed hosts, and to no others.
import { lookup } from 'node:dns';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http';
import { BlockList, connect, type LookupFunction, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Duplex } from 'node:stream';
import { messageOf } from '../errors/refusal.ts';
import { entriesCovering, hostOfUrl, hostText, isLoopback, parseHost } from '../workflow/hosts.ts';
import type { Environment } from '../workspace/types.ts';

type Target = { name: string; port: number };

class Refused extends Error {}

/** This machine, and the link on which a cloud serves its credentials. */
function isLocal(address: string, family: number): boolean {
  const local = new BlockList();
  for (const network of ['0.0.0.0', '127.0.0.0']) local.addSubnet(network, 8);
  local.addSubnet('169.254.0.0', 16);
  local.addSubnet('::', 127, 'ipv6');
  local.addSubnet('fe80::', 10, 'ipv6');
  const isOwn = Object.values(networkInterfaces()).some((all) => all?.some((own) => own.address === address));
  return isOwn || local.check(address, family === 6 ? 'ipv6' : 'ipv4');
}

/** Whoever owns a name can point it at this machine. */
const lookupElsewhere: LookupFunction = (name, options, done) =>
  lookup(name, { ...options, all: true }, (error, found) => {
    if (error) return done(error, []);
    if (found.some(({ address, family }) => isLocal(address, family))) return done(new Refused(), []);
    done(null, found);
  });

/** The proxy that Tramline itself has to use for this host. */
function outerProxy({ name, port }: Target, env: Environment): URL | undefined {
  const given = port === 80 ? env.http_proxy || env.HTTP_PROXY : env.https_proxy || env.HTTPS_PROXY;
  const direct = (env.no_proxy || env.NO_PROXY || '').split(',').map((entry) => entry.trim().replace(/^\*?\./, ''));
  if (!given || direct.some((entry) => entry === '*' || entry === name || name.endsWith(`.${entry}`))) return undefined;
  return new URL(given.includes('://') ? given : `http://${given}`);
}

async function tunnel(proxy: URL, host: string): Promise<Socket> {
  const user = decodeURIComponent(`${proxy.username}:${proxy.password}`);
  const headers = {
    host,
    ...(proxy.username && { 'proxy-authorization': `Basic ${Buffer.from(user).toString('base64')}` }),
  };
  const asked = request(proxy.origin, { method: 'CONNECT', path: host, headers, agent: false }).end();
  const [response, socket, head] = (await once(asked, 'connect')) as [IncomingMessage, Socket, Buffer];
  if (head.length > 0) socket.unshift(head);
  if (response.statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy ${proxy.host} answered ${response.statusCode}`);
}

function splice(a: Duplex, b: Duplex): void {
  a.on('error', () => b.destroy()).pipe(b);
  b.on('error', () => a.destroy()).pipe(a);
}

export class Gateway {
  private readonly allowed: string[];
  private readonly env: Environment;
  private readonly onRefused: (host: string) => void;
  private readonly sockets = new Set<Duplex>();
  private http?: Server;

  constructor(allowed: string[], env: Environment, onRefused: (host: string) => void) {
    this.allowed = allowed;
    this.env = env;
    this.onRefused = onRefused;
  }

  /** The listed ports of this machine's loopback. Programs use no proxy for those, so they are served inside too. */
  loopbackTargets(): Target[] {
    const hosts = this.allowed.flatMap((entry) => parseHost(entry) ?? []).filter(isLoopback);
    const targets = hosts.flatMap(({ name, port }) => (port === undefined ? [] : { name, port }));
    return [...new Map(targets.map((target) => [target.port, target])).values()];
  }

  allows(host: string): boolean {
    const isListed = entriesCovering(this.allowed, host).length > 0;
    const parsed = parseHost(host);
    if (!isListed && parsed) this.onRefused(hostText(parsed));
    return isListed;
  }

  private track<Stream extends Duplex>(socket: Stream): Stream {
    this.sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => this.sockets.delete(socket));
  }

  private async open(target: Target, mayBeLocal: boolean): Promise<Socket> {
    const proxy = isLoopback(target) ? undefined : outerProxy(target, this.env);
    if (proxy) return this.track(await tunnel(proxy, hostText(target)));
    const host = target.name.endsWith('.localhost') ? 'localhost' : target.name.replace(/^\[|\]$/g, '');
    const options = { host, port: target.port, allowHalfOpen: true, autoSelectFamily: true };
    const socket = this.track(connect(mayBeLocal ? options : { ...options, lookup: lookupElsewhere }));
    await once(socket, 'connect');
    return socket;
  }

  /** Gives a connection, or the status and the words with which to refuse. */
  private async reach(host: string): Promise<Socket | [number, string]> {
    const refusal: [number, string] = [403, `Tramline's sandbox refused ${host}. List it in sandbox.network.\n`];
    const { name, port } = parseHost(host) ?? {};
    if (!name || !port || name.includes('*') || !this.allows(host)) return refusal;
    const isMeant = entriesCovering(this.allowed, host).some((entry) => entry.port && !entry.name.includes('*'));
    try {
      return await this.open({ name, port }, isMeant || isLoopback({ name }));
    } catch (error) {
      if (!(error instanceof Refused)) return [502, `${host} cannot be reached: ${messageOf(error)}\n`];
      this.onRefused(host);
      return refusal;
    }
  }

  private async onConnect({ url = '' }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const reached = await this.reach(url);
    if (Array.isArray(reached)) return void client.end(`HTTP/1.1 ${reached[0]} Refused\r\n\r\n${reached[1]}`);
    client.write('HTTP/1.1 200 Connected\r\n\r\n');
    reached.write(head);
    splice(client, reached);
  }

  private async onRequest(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(asked.url ?? '');
    const reached = await this.reach(hostOfUrl(url));
    if (Array.isArray(reached)) return void response.writeHead(reached[0]).end(reached[1]);
    const { 'proxy-connection': _, 'proxy-authorization': __, ...passed } = asked.headers;
    const headers = { ...passed, host: url.host, connection: 'close' };
    const onward = request({
      method: asked.method,
      path: url.pathname + url.search,
      headers,
      createConnection: () => reached,
    });
    response.on('close', () => reached.destroy());
    const [answer] = (await once(asked.pipe(onward.on('error', () => response.destroy())), 'response')) as [
      IncomingMessage,
    ];
    answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode ?? 502, answer.rawHeaders));
  }

  /** A connection to the proxy. */
  accept(socket: Socket): void {
    this.http ??= createServer({ requestTimeout: 0 })
      .on('request', (asked, response) => void this.onRequest(asked, response).catch(() => response.destroy()))
      .on('connect', (asked, client, head) => void this.onConnect(asked, client, head).catch(() => client.destroy()));
    this.http.emit('connection', this.track(socket));
  }

  /** A connection to one of the `loopbackTargets`. */
  forward(socket: Socket, target: Target): void {
    this.track(socket);
    this.open(target, true).then(
      (reached) => splice(socket, reached),
      () => socket.destroy(),
    );
  }

  close(): void {
    for (const socket of this.sockets) socket.destroy();
  }
}
