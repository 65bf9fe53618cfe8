import { digestOf } from '../../workspace/files.ts';
import { allowsTool, deniesAll, type Grant } from '../permissions/rules.ts';
import type { Tool } from './tools.ts';

const LONGEST_NAME = 64;

/** Endpoints take a name of at most 64 letters, digits, `_` and `-`. An MCP tool's may be longer, and hold dots. */
function nameForEndpoint(name: string, all: Tool[]): string {
  const plain = (written: string): string => written.replaceAll(/[^\w-]/g, '_');
  const isShared = all.some((other) => other.name !== name && plain(other.name) === plain(name));
  if (name.length <= LONGEST_NAME && (plain(name) === name || !isShared)) return plain(name);
  const suffix = `_${digestOf(name).slice(0, 8)}`;
  return plain(name).slice(0, LONGEST_NAME - suffix.length) + suffix;
}

/** The tools that the grant allows, by the names under which the model is offered them. Either name denies a tool. */
export function offerTools(all: Tool[], grant: Grant): Map<string, Tool> {
  const named = all.map((tool) => [nameForEndpoint(tool.name, all), tool] as const);
  return new Map(named.filter(([name, tool]) => allowsTool(grant, tool.name) && !deniesAll(grant.denied, name)));
}
