// The variables that a sandboxed node has without asking.
import { isLoopback, parseHost } from '../workflow/hosts.ts';
import type { Environment } from '../workspace/types.ts';

const FIXED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)|TZ|TERM|COLORTERM|NO_COLOR|FORCE_COLOR|CI|DO_NOT_TRACK|JAVA_HOME|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL))$/;
/** Each names a file or a folder of certificates, which the node may then read. */
export const CERTIFICATES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
];

export function isFixed(name: string): boolean {
  return FIXED.test(name) || CERTIFICATES.includes(name);
}

/** Programs differ over the case of these names. A node's own servers are on loopback, which is never proxied. */
export function proxyVariables(port: number, network: string[]): Environment {
  const [proxy, direct] = [`http://127.0.0.1:${port}`, 'localhost,127.0.0.1,::1'];
  const hasRemote = network.some((entry) => !isLoopback(parseHost(entry) ?? { name: '' }));
  return {
    ...{ http_proxy: proxy, https_proxy: proxy, no_proxy: direct },
    ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: direct },
    // From Node 22.21, this makes `fetch` use the proxy. Some versions then print a warning.
    ...(hasRemote && { NODE_USE_ENV_PROXY: '1' }),
  };
}
