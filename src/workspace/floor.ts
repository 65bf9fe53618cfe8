import { Refusal } from '../errors/refusal.ts';
import { coversHost } from '../workflow/hosts.ts';
import type { Environment, Floor } from './types.ts';

/** Whether it pins, denies or confines anything. A host agent cannot be held to such a floor. */
export function limitsAgents({ provider, deniedTools, sandbox }: Floor): boolean {
  return provider !== undefined || sandbox !== undefined || deniedTools.length > 0;
}

/** The hosts that both lists allow. */
function commonHosts(a: string[] | undefined, b: string[] | undefined): string[] | undefined {
  if (!a || !b) return a ?? b;
  return [...new Set([...a.filter((host) => coversHost(b, host)), ...b.filter((host) => coversHost(a, host))])];
}

/** Denials add up, and two pins that differ refuse. */
export function mergeFloors(a: Floor, b: Floor): Floor {
  if (a.provider && b.provider && a.provider !== b.provider) {
    throw new Refusal(
      'conflict',
      `The operator's floor pins the provider to both "${a.provider}" and "${b.provider}". A run keeps the pin that it ` +
        "started with: make TRAMLINE_WORKFLOW_PROVIDER and floor.provider in the home's config.json agree with it.",
    );
  }
  const provider = a.provider || b.provider;
  const via = a.via ?? b.via;
  const deniedTools = [...new Set([...a.deniedTools, ...b.deniedTools])];
  const sandbox = b.sandbox === 'all' ? 'all' : (a.sandbox ?? b.sandbox);
  const network = commonHosts(a.network, b.network);
  return {
    ...(provider && { provider }),
    deniedTools,
    ...(via && { via }),
    ...(sandbox && { sandbox }),
    ...(network && { network }),
  };
}

/** The floor of the config `file` together with the environment's. */
export function withEnvironment(configured: Floor, file: string, env: Environment): Floor {
  let floor = configured;
  let pinnedBy = `floor.provider in ${file}`;
  for (const prefix of ['TRAMLINE', 'KEELSON']) {
    const variable = `${prefix}_WORKFLOW_PROVIDER`;
    const provider = env[variable]?.trim();
    if (provider && floor.provider && provider !== floor.provider) {
      throw new Refusal(
        'conflict',
        `${variable} pins the provider to "${provider}", but ${pinnedBy} pins it to "${floor.provider}". Remove one.`,
      );
    }
    if (provider) pinnedBy = variable;
    floor = mergeFloors(floor, { provider, deniedTools: splitTools(env[`${prefix}_WORKFLOW_TOOL_DENYLIST`] ?? '') });
  }
  return floor;
}

/** A comma inside a pattern's parentheses belongs to the pattern. */
export function splitTools(list: string): string[] {
  return list
    .split(/,(?![^(]*\))/)
    .map((tool) => tool.trim())
    .filter(Boolean);
}
