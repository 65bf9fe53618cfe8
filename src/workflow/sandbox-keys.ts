// The keys `sandbox` and `secrets`, which read alike on a node and on a step.
import { isObject } from '../expression/evaluate.ts';
import type { Fields } from './fields.ts';
import { HOST_FORMS, hostText, isLoopback, parseHost } from './hosts.ts';
import { closed, custom, keys, texts, type Written } from './key.ts';
import type { Sandbox } from './model.ts';

const SANDBOX = keys({
  network: texts('The hosts that it may reach: a name, *.suffix or name:port.'),
  write: texts('More files and folders that it may write.'),
  read: texts('More files and folders that it may read.'),
});

/** Archon's keys, under what happens instead. */
const UNHONOURED = Object.entries({
  'no command leaves the sandbox': ['excludedCommands', 'allowUnsandboxedCommands'],
  'no Unix socket outside the sandbox can be reached': ['allowUnixSockets', 'allowAllUnixSockets'],
  'a node can always serve on its own loopback': ['allowLocalBinding'],
  "the sandbox has its own proxy, and the floor's network is the operator's limit": [
    ...['httpProxyPort', 'socksProxyPort', 'allowManagedDomainsOnly'],
  ],
  'all that is not listed is denied already, and nothing in the project can be': ['denyRead', 'denyWrite'],
  'allowed_tools decides whether an agent has Bash': ['autoAllowBashIfSandboxed'],
  "it is a setting of Claude Code's own sandbox": ['ignoreViolations', 'enableWeakerNestedSandbox', 'ripgrep'],
});

function finish(map: Fields): void {
  map.finish({ unhonoured: (key) => UNHONOURED.find(([, names]) => names.includes(key))?.[0] });
}

function readHosts(map: Fields, key: string): string[] {
  return (map.texts(key) ?? []).flatMap((entry) => {
    const host = parseHost(entry);
    if (!host) return map.error(key, 'invalid-value', `"${entry}" is not ${HOST_FORMS}.`) ?? [];
    if (isLoopback(host) && host.port === undefined) {
      const message = `A sandbox has its own loopback, so most programs will not reach "${entry}". Give its port, as in ${host.name}:8080.`;
      map.warn(key, 'loopback-port', message);
    }
    return hostText(host);
  });
}

function readPaths(map: Fields, key: string): string[] {
  // YAML reads a lone `~` in a list as null.
  if (Array.isArray(map.data[key]) && map.data[key].includes(null)) {
    map.raw(key);
    return map.error(key, 'invalid-value', `"${key}" must list paths. For the home folder, write "~" in quotes.`) ?? [];
  }
  const paths = (map.texts(key) ?? []).map((path) => path.trim().replace(/\/\*\*?$/, '/'));
  const wrong = paths.find((path) => path === '' || /[\0*]/.test(path));
  if (wrong === undefined) return paths;
  return map.error(key, 'invalid-value', `"${key}" lists files and folders, and "${wrong}" is neither.`) ?? [];
}

/** Archon writes `network: {allowedDomains}` and `filesystem: {allowWrite}`. */
function readSandbox(fields: Fields, name: string): Sandbox | false | undefined {
  const written = fields.raw(name);
  if (written === undefined || written === false) return written;
  if (written === true) return { network: [], write: [], read: [] };
  const map = isObject(written)
    ? fields.map(name)
    : fields.wrong(name, 'true, false or a map of network, write and read');
  if (!map) return undefined;
  const domains = isObject(map.data.network) ? map.map('network') : undefined;
  const files = map.map('filesystem');
  const sandbox = {
    network: domains ? readHosts(domains, 'allowedDomains') : readHosts(map, SANDBOX.network.name),
    write: [...readPaths(map, SANDBOX.write.name), ...(files ? readPaths(files, 'allowWrite') : [])],
    read: [...readPaths(map, SANDBOX.read.name), ...(files ? readPaths(files, 'allowRead') : [])],
  };
  const isEnabled = map.flag('enabled') ?? true;
  for (const part of [domains, files, map]) if (part) finish(part);
  return isEnabled && sandbox;
}

function readSecrets(fields: Fields, key: string): string[] | undefined {
  const names = fields.texts(key);
  // What is not a name may be the secret itself, so it is not quoted.
  if (names?.some((name) => !/^[A-Za-z_]\w*$/.test(name)))
    return fields.error(
      key,
      'invalid-value',
      `"${key}" lists names of variables, such as GH_TOKEN, with no $ or value.`,
    );
  return names?.length ? [...new Set(names)] : undefined;
}

export const CONFINEMENT = keys({
  sandbox: custom<boolean | Written<typeof SANDBOX>, Sandbox | false | undefined>(
    {
      ...closed(SANDBOX),
      type: ['boolean', 'object'],
      description: "Confine it. A node's map adds to the workflow's.",
    },
    readSandbox,
  ),
  secrets: custom<string[]>(
    texts("The secrets that it is given: variables of Tramline's environment, or entries of the config's secrets.")
      .schema,
    readSecrets,
  ),
});
