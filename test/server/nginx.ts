import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:https';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { eventually } from './support.ts';

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A real nginx at https://localhost:`port`, with a certificate of its own, in front of `target`. */
export async function nginx(box, port, target, settings = 'proxy_set_header Host $host;') {
  const folder = join(box.root, 'nginx');
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  box.write(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
    http { access_log off; ${temporary.join(' ')}
      server { listen 127.0.0.1:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / { proxy_pass ${target}; ${settings} } } }`,
  );
  const certificate = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=localhost
    -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem`;
  execFileSync('openssl', certificate.split(/\s+/), { cwd: folder, stdio: 'ignore' });
  const child = spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  await once(child, 'spawn');
  const closed = once(child, 'close');
  onTestFinished(() => child.kill('SIGKILL') && closed);

  const ca = box.read(join(folder, 'cert.pem'));
  /** Gives the response as soon as its head has come. */
  const send = (path, { body, ...options } = {}) =>
    new Promise((done, fail) => {
      request(new URL(path, `https://localhost:${port}`), { ca, family: 4, agent: false, ...options }, done)
        .on('error', fail)
        .end(body);
    });
  await eventually(() =>
    send('/').then(
      (response) => Boolean(response.resume()),
      () => false,
    ),
  ).toBe(true);
  return send;
}
