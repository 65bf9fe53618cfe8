// What each provider needs inside a sandbox. It is read from the operator's environment and the user's own settings,
// and never from a node's `env` or the project, with which a file could choose its own hosts and folders.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser/lib/esm/main.js';
import type { Json, JsonObject } from '../../expression/types.ts';
import type { AgentFolder } from '../../sandbox/types.ts';
import { hostOfUrl } from '../../workflow/hosts.ts';
import { realPath, statOf } from '../../workspace/files.ts';
import { entriesOf } from '../../workspace/layers.ts';
import { userFolder } from '../../workspace/place.ts';
import type { Environment } from '../../workspace/types.ts';
import { fields, text } from '../json.ts';
import type { ProviderType } from './capabilities.ts';
import { own, type Provider } from './find.ts';
import { VENDORS, type Vendor } from './vendors.ts';

export interface ProviderNeeds extends Vendor {
  /** Its other variables. One that is named like a credential is not given. */
  settings?: RegExp;
  env?: Environment;
  read?: string[];
  ignoreFile?: string;
  folders?: AgentFolder[];
}

export interface Situation {
  env: Environment;
  model: string | null;
  args: string[];
  cwd: string;
  /** The agent's id for the conversation to continue. */
  session?: string;
  /** A folder that lasts as long as the run. */
  kept?: string;
}

/** Claude Code shortens a longer name for a project's folder, with a hash of its own. */
const LONGEST_SLUG = 200;

const textOf = (file: string): string => (statOf(file)?.isFile() ? readFileSync(file, 'utf8') : '');
const jsonOf = (file: string): JsonObject => fields(parse(textOf(file)));
const inHome = (env: Environment, name: string): string => join(userFolder(env), name);
const namesIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => name);

/** The host of a URL that replaces the `usual` ones. */
function hostsOr(url: Json | undefined, usual: string[]): string[] {
  return typeof url === 'string' && URL.canParse(url) ? [hostOfUrl(new URL(url))] : usual;
}

function vertex(env: Environment, region: string | undefined): Vendor & { read: string[] } {
  const file = env.GOOGLE_APPLICATION_CREDENTIALS || inHome(env, '.config/gcloud/application_default_credentials.json');
  const hosts = ['oauth2', 'aiplatform', `${region ?? 'us-east5'}-aiplatform`].map((name) => `${name}.googleapis.com`);
  return { hosts, keys: ['GOOGLE_APPLICATION_CREDENTIALS', 'GOOGLE_API_KEY'], read: [file] };
}

function claudeEndpoint(env: Environment): Vendor {
  if (env.CLAUDE_CODE_USE_VERTEX) return vertex(env, env.CLOUD_ML_REGION);
  if (env.CLAUDE_CODE_USE_BEDROCK) {
    const hosts = ['bedrock', 'bedrock-runtime'].map(
      (name) => `${name}.${env.AWS_REGION ?? 'us-east-1'}.amazonaws.com`,
    );
    const keys = ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN', 'BEARER_TOKEN_BEDROCK', 'REGION'];
    return { hosts: hostsOr(env.ANTHROPIC_BEDROCK_BASE_URL, hosts), keys: keys.map((key) => `AWS_${key}`) };
  }
  const { hosts, keys } = VENDORS.anthropic;
  return { hosts: hostsOr(env.ANTHROPIC_BASE_URL, hosts), keys: [...keys, 'CLAUDE_CODE_OAUTH_TOKEN'] };
}

function claude({ env, cwd, session }: Situation): ProviderNeeds {
  const path = env.CLAUDE_CONFIG_DIR || inHome(env, '.claude');
  // The user's MCP servers, which a node never gets, may hold tokens.
  const {
    mcpServers: _,
    projects: __,
    ...state
  } = jsonOf(join(env.CLAUDE_CONFIG_DIR || userFolder(env), '.claude.json'));
  const slug = realPath(cwd).replaceAll(/[^A-Za-z0-9]/g, '-');
  const holders = (session ? namesIn(join(path, 'projects')) : []).filter((name) =>
    statOf(join(path, 'projects', name, `${session}.jsonl`)),
  );
  const folder = {
    path,
    settings: [
      'settings.json',
      'CLAUDE.md',
      'rules',
      'skills',
      'agents',
      'commands',
      'hooks',
      'plugins',
      'output-styles',
    ],
    signIn: ['.credentials.json'],
    conversations: slug.length > LONGEST_SLUG ? ['projects'] : [slug, ...holders].map((name) => join('projects', name)),
    given: { '.claude.json': JSON.stringify(state) },
  };
  return {
    ...claudeEndpoint({ ...env, ...(fields(jsonOf(join(path, 'settings.json')).env) as Environment) }),
    settings:
      /^(ANTHROPIC_|CLAUDE_CODE_(?!TMPDIR)|DISABLE_|BASH_(DEFAULT|MAX)_|MAX_(THINKING|MCP)_|API_TIMEOUT_MS$|CLOUD_ML_REGION$)/,
    env: { CLAUDE_CONFIG_DIR: path },
    folders: [folder],
  };
}

function codex({ env, args }: Situation): ProviderNeeds {
  const path = env.CODEX_HOME || inHome(env, '.codex');
  const config = textOf(join(path, 'config.toml'));
  const setting = (key: string, within: string): string | undefined =>
    new RegExp(`(?:^|\\.)${key}\\s*=\\s*["']?([^"'\\s]+)`, 'm').exec(`${args.join('\n')}\n${within}`)?.[1];
  const chosen = setting('model_provider', config);
  const table = config
    .split(/^(?=\[)/m)
    .find((part) => part.replaceAll('"', '').startsWith(`[model_providers.${chosen}]`));
  const url = setting('base_url', table ?? '') ?? setting('openai_base_url', config) ?? env.OPENAI_BASE_URL;
  const key = setting('env_key', table ?? '');
  const profiles = namesIn(path).filter((name) => name.endsWith('.toml'));
  const settings = [...profiles, 'AGENTS.md', 'AGENTS.override.md', 'hooks.json', 'rules', 'skills', 'prompts'];
  return {
    hosts: hostsOr(url, VENDORS.openai.hosts),
    keys: key ? [key] : ['OPENAI_API_KEY', 'CODEX_API_KEY'],
    settings: /^(OPENAI|CODEX)_/,
    folders: [{ path, settings, signIn: ['auth.json'], conversations: ['sessions'] }],
  };
}

function gemini({ env, kept }: Situation): ProviderNeeds {
  const path = join(env.GEMINI_CLI_HOME || userFolder(env), '.gemini');
  const settings = [
    'settings.json',
    'trustedFolders.json',
    'google_accounts.json',
    'installation_id',
    '.env',
    'GEMINI.md',
  ];
  const { hosts, ...rest } = env.GOOGLE_GENAI_USE_VERTEXAI ? vertex(env, env.GOOGLE_CLOUD_LOCATION) : VENDORS.google;
  const folder = {
    path,
    settings: [...settings, 'commands', 'extensions', 'skills', 'policies'],
    signIn: ['oauth_creds.json'],
    // Beside its conversations it keeps programs that it runs, so they stay with the run.
    kept: { tmp: kept },
  };
  return {
    ...rest,
    hosts: hostsOr(env.GOOGLE_GEMINI_BASE_URL, hosts),
    settings: /^(GEMINI|GOOGLE)_/,
    folders: [folder],
  };
}

/** `configured` are the vendors in the agent's settings. With no vendor chosen, any that has a sign-in may be used. */
function vendorsOf(chosen: string | undefined, configured: JsonObject, signedIn: JsonObject, env: Environment): Vendor {
  const withKey = Object.entries(VENDORS).flatMap(([name, { keys }]) => (keys.some((key) => env[key]) ? name : []));
  const names = chosen ? [chosen] : [...Object.keys(configured), ...Object.keys(signedIn), ...withKey];
  const all = names.map((name): Vendor => {
    const known = own<Vendor>(VENDORS, name);
    const { baseUrl, baseURL, apiKey } = { ...fields(configured[name]), ...fields(fields(configured[name]).options) };
    const key = /^(?:\{env:|\$\{?)?([A-Z_][A-Z\d_]*)\}?$/.exec(text(apiKey) ?? '')?.[1];
    return { hosts: hostsOr(baseUrl ?? baseURL, known?.hosts ?? []), keys: key ? [key] : (known?.keys ?? []) };
  });
  return { hosts: all.flatMap(({ hosts }) => hosts), keys: all.flatMap(({ keys }) => keys) };
}

const vendorIn = (model: string | null | undefined): string | undefined => /^([^/]+)\//.exec(model ?? '')?.[1];

function opencode({ env, model, kept }: Situation): ProviderNeeds {
  const config = join(env.XDG_CONFIG_HOME || inHome(env, '.config'), 'opencode');
  const data = join(env.XDG_DATA_HOME || inHome(env, '.local/share'), 'opencode');
  const files = [join(config, 'opencode.json'), join(config, 'opencode.jsonc'), env.OPENCODE_CONFIG ?? ''];
  const layers = [...files.map(jsonOf), fields(parse(env.OPENCODE_CONFIG_CONTENT ?? ''))];
  const configured = Object.assign({}, ...layers.map(({ provider }) => fields(provider)));
  const chosen = vendorIn(model ?? text(layers.findLast((layer) => layer.model)?.model));
  return {
    ...vendorsOf(chosen, configured, jsonOf(join(data, 'auth.json')), env),
    settings: /^(OPENCODE_|XDG_(CONFIG|DATA|CACHE)_HOME$|npm_config_offline$)/,
    read: [
      join(env.XDG_CACHE_HOME || inHome(env, '.cache'), 'opencode/models.json'),
      ...files.slice(2).filter(Boolean),
    ],
    ignoreFile: '.opencode/.gitignore',
    // Its one database holds all of the user's conversations, so the run has its own.
    env: { OPENCODE_DB: join(data, 'run/opencode.db') },
    folders: [
      { path: config, settings: namesIn(config) },
      { path: data, settings: [], signIn: ['auth.json'], kept: { run: kept } },
    ],
  };
}

function copilot({ env }: Situation): ProviderNeeds {
  const path = env.COPILOT_HOME || inHome(env, '.copilot');
  const token = ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'].filter((name) => env[name]).slice(0, 1);
  const settings = ['config.json', 'settings.json', 'copilot-instructions.md', 'agents', 'skills', 'hooks'];
  return {
    hosts: hostsOr(env.COPILOT_PROVIDER_BASE_URL, VENDORS['github-copilot'].hosts),
    keys: env.COPILOT_PROVIDER_BASE_URL ? ['COPILOT_PROVIDER_API_KEY', 'COPILOT_PROVIDER_BEARER_TOKEN'] : token,
    settings: /^COPILOT_/,
    folders: [{ path, settings, conversations: ['session-state'] }],
  };
}

function pi({ env, model }: Situation): ProviderNeeds {
  const path = env.PI_CODING_AGENT_DIR || inHome(env, '.pi/agent');
  const chosen = vendorIn(model) ?? text(jsonOf(join(path, 'settings.json')).defaultProvider);
  const settings = namesIn(path).filter((name) => name !== 'sessions' && name !== 'auth.json');
  return {
    ...vendorsOf(chosen, fields(jsonOf(join(path, 'models.json')).providers), jsonOf(join(path, 'auth.json')), env),
    settings: /^PI_/,
    folders: [{ path, settings, signIn: ['auth.json'] }],
  };
}

const NOTHING = (): ProviderNeeds => ({ hosts: [], keys: [] });
const NEEDS: Record<ProviderType, (situation: Situation) => ProviderNeeds> = {
  ...{ claude, codex, gemini, opencode, copilot, pi },
  acp: NOTHING,
  'openai-compatible': NOTHING,
};

export function needsOf({ type, config }: Provider, situation: Omit<Situation, 'args'>): ProviderNeeds {
  const needs = NEEDS[type]({ ...situation, args: config.args ?? [] });
  // The built-in loop talks to its endpoint from Tramline's own process, so its tools need neither that nor the key.
  if (type === 'openai-compatible') return needs;
  const hosts = [...new Set([...needs.hosts, ...hostsOr(config.baseUrl, [])])];
  // Only the vendor's API is meant, and not whatever else it serves on other ports.
  const secure = hosts.map((host) => (/:\d+$/.test(host) ? host : `${host}:443`));
  return { ...needs, hosts: secure, keys: [...needs.keys, ...(config.apiKeyEnv ? [config.apiKeyEnv] : [])] };
}
