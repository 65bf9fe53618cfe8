import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { coversHost, parseHost } from '../../src/workflow/hosts.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';
import { attempts, boxed, listener, withSandbox } from './support.ts';

const CURL = 'curl -sf -m 20';

/** A company's proxy, which takes every name to `target`. With it, no name is ever looked up. */
async function outerProxy(target) {
  const asked = [];
  const { server, host } = await listener();
  server.on('connect', (request, socket) => {
    asked.push(request.url);
    const onward = connect(target.port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => onward.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(onward).pipe(socket);
  });
  return { asked, env: { http_proxy: `http://${host}`, https_proxy: `http://${host}` } };
}

test.each([
  ['API.Example.test', 'api.example.test.:443', true],
  ['*.example.test', 'a.b.example.test:80', true],
  ['*.example.test', '*.b.example.test', true],
  ['*.example.test', 'example.test:443', false],
  ['*.example.test', 'badexample.test:443', false],
  ['example.test', 'example.test.evil.test:443', false],
  ['example.test:443', 'example.test:22', false],
  ['example.test:443', 'example.test', false],
  ['a.example.test', '*.example.test', false],
  ['127.0.0.1:80', '0x7f.1:80', true],
])('%s covers %s: %s', (listed, host, covers) => expect(coversHost([listed], host)).toBe(covers));

test.each(['*', '*.', 'https://example.test', 'example.test/path', 'a@example.test', 'a*.test', 'example.test:0', ''])(
  '"%s" is no host',
  (entry) => expect(parseHost(entry)).toBeUndefined(),
);

withSandbox('the network', () => {
  test('of loopback and of Unix sockets, it reaches only a listed port and its own servers', async () => {
    const box = boxed();
    const paths = [join(box.dir, 'near.sock'), join(box.root, 'far.sock')];
    const [listed, ...others] = await Promise.all([{}, {}, ...paths.map((path) => ({ path }))].map(listener));
    const serve = `node -e "for (const at of [${others[0].port}, '/tmp/own.sock']) require('http').createServer((_, r) => r.end('own')).listen(at)" &`;
    const tried = attempts({
      listed: `${CURL} ${listed.host}`,
      byProxy: `${CURL} --noproxy '' ${listed.host}`,
      other: `${CURL} ${others[0].host}`,
      otherByProxy: `${CURL} --noproxy '' ${others[0].host}`,
      otherByTunnel: `${CURL} -p --noproxy '' ${others[0].host}`,
      near: `${CURL} --unix-socket near.sock localhost`,
      nearIsShown: 'test -S near.sock',
      far: `${CURL} --unix-socket ${paths[1]} localhost`,
    });
    const own = `until [ -S /tmp/own.sock ]; do sleep 0.02; done; ${CURL} ${others[0].host}; ${CURL} --unix-socket /tmp/own.sock localhost`;
    const { output } = await box.bash(`${tried}\n${serve}\n${own}`, { network: [listed.host] });
    expect(output).toBe('listed\nbyProxy\nownown');
    expect(others.flatMap(({ requests }) => requests)).toEqual([]);
  });

  test('a name is reached if it is listed, and a refusal is in the feed, the error and the explanation', async () => {
    const site = await listener({ reply: ({ body, headers }) => `${headers.host} ${body.length}\n` });
    const proxy = await outerProxy(site);
    const box = boxed(proxy.env);
    const bash = `head -c 3000000 /dev/zero | ${CURL} --data-binary @- -H 'Host: fronted.test' api.code.test; ${CURL} -p a.crates.test:8443
      ${CURL} -p evil.test:443; ${CURL} -p evil.test:443; ${CURL} api.code.test:81`;
    const network = ['api.code.test:80', '*.crates.test'];
    const run = await box.run([{ id: 'a', sandbox: { network }, bash }]);
    expect(proxy.asked).toEqual(['api.code.test:80', 'a.crates.test:8443']);
    expect(nodeOf(run, 'a').output).toBe('api.code.test 3000000\na.crates.test:8443 0');
    expect((await box.events(run, 'host.refused')).map(({ host }) => host)).toEqual([
      'evil.test:443',
      'api.code.test:81',
    ]);
    const advice = 'sandbox: {network: ["evil.test", "api.code.test:81"]}';
    expect(nodeOf(run, 'a').error).toContain(advice);
    expect((await box.cli('explain', run.id)).stdout.replaceAll(/\s+/g, ' ')).toContain(advice);
  });

  test('a step with no hosts is told of a refusal too', async () => {
    const box = boxed();
    const { host } = await listener();
    const step = { id: 'a', type: 'shell', config: { sandbox: true, command: `${CURL} --noproxy '' ${host}` } };
    expect(nodeOf(await box.run(linearFlow('main', [step])), 'a').error).toContain(`The sandbox refused ${host}`);
  });

  test('npm installs from a listed registry', async () => {
    const box = boxed();
    box.write('../source/package/package.json', { name: 'greeting', version: '1.0.0' });
    box.write('../source/package/index.js', 'module.exports = "installed";');
    const tarball = execFileSync('tar', ['-czC', join(box.root, 'source'), 'package']);
    const version = { name: 'greeting', version: '1.0.0', dist: { tarball: 'http://registry.test/greeting.tgz' } };
    const document = JSON.stringify({
      name: 'greeting',
      'dist-tags': { latest: '1.0.0' },
      versions: { '1.0.0': version },
    });
    const registry = await listener({ reply: ({ url }) => (url.endsWith('.tgz') ? tarball : document) });
    Object.assign(box.env, (await outerProxy(registry)).env);
    fs.symlinkSync(join(dirname(process.execPath), 'npm'), join(box.bin, 'npm'));
    const install =
      'npm install -s --no-audit --no-update-notifier --prefix . --registry http://registry.test greeting';
    const { output, error } = await box.bash(`${install} && node -p 'require("greeting")'`, {
      network: 'registry.test',
    });
    expect([output, error]).toEqual(['installed', null]);
  });

  test("it cannot answer another run's gate, by the command line or through the server", async () => {
    const box = boxed();
    const paused = await box.run({ name: 'gated', nodes: [{ id: 'ok', approval: 'Go?' }] });
    const server = box.spawn('serve', '--port', '0', '--json');
    const { url, token } = JSON.parse((await once(server.stdout, 'data'))[0]);
    const tramline = join(import.meta.dirname, '../..');
    const tried = attempts({
      runs: `node ${tramline}/bin/tramline.js --version`,
      cli: `TRAMLINE_HOME=${box.home} node ${tramline}/bin/tramline.js approve ${paused.id}`,
      server: `${CURL} -H 'Authorization: Bearer ${token}' ${url}/api/runs`,
    });
    expect((await box.bash(tried, { read: [tramline] })).output).toBe('runs');
    expect((await box.open().runs.record(paused.id)).status).toBe('paused');
  });
});
