import { accessSync, constants } from 'node:fs';
import { describeProviders } from '../agents/providers/describe.ts';
import { messageOf } from '../errors/refusal.ts';
import { loadLibc } from '../process/libc.ts';
import { which } from '../process/which.ts';
import { SANDBOX_NAME } from '../sandbox/tools.ts';
import { trySandbox } from '../sandbox/trial.ts';
import { readConfig } from '../workspace/config.ts';
import { version } from '../workspace/installation.ts';
import { missingSecret } from '../workspace/named-secrets.ts';
import type { Config, Floor, Place } from '../workspace/types.ts';
import type { Tramline } from './api.ts';

export interface Check {
  name: string;
  /** `absent` is something that only some workflows need. */
  status: 'ok' | 'absent' | 'warning' | 'error';
  detail: string;
  fix?: string;
}

type Providers = Awaited<ReturnType<typeof describeProviders>>;

export interface Examination {
  /** False when something is wrong that stops every run. */
  ok: boolean;
  checks: Check[];
  providers: Providers;
}

const OLDEST_NODE = { major: 20, minor: 20 };
const OLLAMA_PORT = '11434';

const PROGRAMS: [name: string, whenMissing: Check['status'], fix: string][] = [
  ['bash', 'error', "Shell nodes run in it. Install it with your system's package manager."],
  ['git', 'warning', "Worktrees and most starters need it. Install it with your system's package manager."],
  ['gh', 'absent', 'Only the starters that use GitHub need it: https://cli.github.com'],
  ['bun', 'absent', 'Only scripts with `runtime: bun` need it: https://bun.sh'],
  ['uv', 'absent', 'Only scripts with `runtime: uv` need it: https://docs.astral.sh/uv'],
];

function nodeCheck(): Check {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  const detail = `${process.versions.node}, running Tramline ${version()}`;
  if (major > OLDEST_NODE.major || (major === OLDEST_NODE.major && minor >= OLDEST_NODE.minor))
    return { name: 'node', status: 'ok', detail };
  return {
    name: 'node',
    status: 'error',
    detail,
    fix: `Install Node ${OLDEST_NODE.major}.${OLDEST_NODE.minor} or later.`,
  };
}

function programChecks({ env }: Place): Check[] {
  return PROGRAMS.map(([name, status, fix]) => {
    const path = which(name, env);
    return path ? { name, status: 'ok', detail: path } : { name, status, detail: 'not on the PATH', fix };
  });
}

function pipeChecks(): Check[] {
  if (process.platform !== 'linux' || loadLibc()) return [];
  const detail = 'a node cannot open /dev/stdout or /dev/stderr by name, and starts more slowly';
  const fix = "Install Tramline with npm's optional dependencies, on musl or on glibc 2.29 or later.";
  return [{ name: 'pipes', status: 'warning', detail, fix }];
}

async function attempt(name: string, fix: string, look: () => Promise<Check[]>): Promise<Check[]> {
  try {
    return await look();
  } catch (error) {
    return [{ name, status: 'error', detail: messageOf(error), fix }];
  }
}

async function homeChecks({ home, runs }: Tramline): Promise<Check[]> {
  await runs.list({ limit: 1 });
  accessSync(home, constants.W_OK);
  return [{ name: 'home', status: 'ok', detail: home }];
}

async function catalogChecks({ workflows, project }: Tramline): Promise<Check[]> {
  const all = await workflows.list();
  const broken = all.filter(({ problem }) => problem);
  return [
    {
      name: 'project',
      status: 'ok',
      detail: `${project}, with ${all.length - broken.length} workflows in its catalog`,
    },
    ...broken.map(({ file, problem }): Check => {
      return {
        name: 'workflow',
        status: 'warning',
        detail: `${file}: ${problem}`,
        fix: 'tramline validate shows the line.',
      };
    }),
  ];
}

function configChecks({ floor, maxCostUsdPerDay, warnings }: Config): Check[] {
  const limits = [
    floor.provider && `every turn goes to ${floor.provider}`,
    floor.deniedTools.length > 0 && `denied tools: ${floor.deniedTools.join(', ')}`,
    maxCostUsdPerDay !== undefined && `turns may cost $${maxCostUsdPerDay} a day`,
    floor.sandbox && `${floor.sandbox === 'all' ? 'every node' : 'every agent'} is sandboxed`,
    floor.network && `a sandbox may list ${floor.network.join(', ') || 'no host'}`,
    floor.via && 'every gate needs a person',
  ].filter(Boolean);
  return [
    ...warnings.map((detail): Check => ({ name: 'config', status: 'warning', detail })),
    { name: 'floor', status: 'ok', detail: limits.join('; ') || 'none is set' },
  ];
}

/** It is tried for real, because many systems have bubblewrap and forbid what it does. */
async function sandboxCheck(place: Place, floor: Floor | undefined): Promise<Check> {
  const trouble = await trySandbox(place).catch(messageOf);
  if (!trouble) return { name: 'sandbox', status: 'ok', detail: `${SANDBOX_NAME} confined a trial command` };
  const status = floor?.sandbox ? 'error' : 'absent';
  const fix = floor?.sandbox ? 'floor.sandbox needs it.' : 'Only workflows with `sandbox` need it.';
  return { name: 'sandbox', status, detail: trouble, fix };
}

function agentCheck(providers: Providers, { floor, defaultProvider }: Config): Check {
  const usable = providers.filter((provider) => provider.usable).map(({ name }) => name);
  const chosen = floor.provider ?? defaultProvider;
  if (chosen && !usable.includes(chosen)) {
    const detail = `${chosen} is the ${floor.provider ? 'pinned' : 'default'} provider, and is not usable`;
    return { name: 'agent', status: 'warning', detail, fix: 'Install or configure it, or name another.' };
  }
  if (usable.length > 0) return { name: 'agent', status: 'ok', detail: usable.join(', ') };
  const fix = 'Install one of the providers below, or try workflows with scripted replies: --answers FILE';
  return { name: 'agent', status: 'warning', detail: 'none is usable', fix };
}

/** A notification that cannot be sent is otherwise noticed only when somebody has been kept waiting. */
function notifyChecks(place: Place, config: Config): Check[] {
  const targets = typeof config.notify === 'string' ? [] : (config.notify ?? []);
  const names = targets.flatMap((target) => (target.type === 'command' ? [] : [target.urlSecret, target.secret]));
  const faults = [...new Set(names)].flatMap((name) => (name && missingSecret(name, place, config)) ?? []);
  return faults.map((detail) => ({ name: 'notify', status: 'warning', detail }));
}

/** Nothing in Ollama's replies tells how much of a conversation it has dropped, so its port is all there is to go by. */
function ollamaChecks({ providers }: Config): Check[] {
  const onItsPort = Object.entries(providers).filter(
    ([, { baseUrl }]) => baseUrl && new URL(baseUrl).port === OLLAMA_PORT,
  );
  return onItsPort.map(([name]) => ({
    name: 'ollama',
    status: 'warning',
    detail: `${name} looks like Ollama, whose default context is 4k tokens on most machines. It drops the rest in silence`,
    fix: 'Start it with OLLAMA_CONTEXT_LENGTH=64000, unless "ollama ps" already shows such a context.',
  }));
}

/** Looks at all that a run depends on. One fault hides no other. */
export async function examine(place: Place, open: () => Promise<Tramline>): Promise<Examination> {
  let providers: Providers = [];
  const checks = [
    nodeCheck(),
    ...(await attempt('home', `Mend ${place.home}, or set TRAMLINE_HOME to another folder.`, () =>
      open().then(homeChecks),
    )),
    ...(await attempt('project', 'The catalog cannot be read until this is mended.', () => open().then(catalogChecks))),
    ...programChecks(place),
    ...pipeChecks(),
    await sandboxCheck(place, (await readConfig(place).catch(() => undefined))?.floor),
    ...(await attempt('config', 'No run can start until this is mended.', async () => {
      const config = await readConfig(place);
      const { env, project } = place;
      providers = await describeProviders({ config, floor: config.floor, flags: {}, env, project });
      return [
        ...configChecks(config),
        agentCheck(providers, config),
        ...ollamaChecks(config),
        ...notifyChecks(place, config),
      ];
    })),
  ];
  return { ok: checks.every(({ status }) => status !== 'error'), checks, providers };
}
