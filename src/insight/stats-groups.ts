// Which runs are alike enough to share a row of `stats`.
import { addressOf } from '../engine/scope.ts';
import type { NodeStatus, RunSummary } from '../record/record.ts';
import type { Level, RunSource } from './reader.ts';

/** For each node that took a turn, its provider and the model that it reported. */
type Agents = Map<string, { provider: string; model: string | null }>;

export interface Sample {
  status: NodeStatus;
  ms: number;
  costUsd: number | null;
}

export interface Group {
  definitionHash: string;
  filesHash: string | null;
  scripted: boolean;
  /** The models that were asked for. Some agents never report theirs, and none does when it fails early. */
  asked: string[];
  agents: Agents;
  /** Newest first. */
  runs: RunSummary[];
  /** A node is one sample in each run or child: its last status, with the time and cost of all its visits. */
  nodes: Map<string, Sample[]>;
}

/** What the nodes of all the children of one fan-out are listed under: `each/` for `each[2]@1/`. */
export function pathOf(scope: string): string {
  return addressOf(scope, '').replaceAll(/\[\d+\]\//g, '/');
}

function agentsOf(levels: Level[]): Agents {
  const agents: Agents = new Map();
  for (const { record } of levels) {
    for (const { id, provider, model } of record.nodes) {
      const node = pathOf(record.scope) + id;
      if (provider && !agents.get(node)?.model) agents.set(node, { provider, model });
    }
  }
  return agents;
}

/** A run that skipped a node, or failed before its model was known, does not differ from one that took the turn. */
function agree(ours: Agents, theirs: Agents): boolean {
  return [...ours].every(([node, { provider, model }]) => {
    const other = theirs.get(node);
    return !other || (other.provider === provider && (!model || !other.model || other.model === model));
  });
}

/** Puts a run in the first group that it fits, or in a new one, and gives that group. */
export async function joinGroup(groups: Group[], runs: RunSource, run: RunSummary, levels: Level[]): Promise<Group> {
  const { definitionHash, scripted = false } = run;
  const { filesHash = null, models: asked = [] } = await runs.definition(run.id);
  const agents: Agents = scripted ? new Map() : agentsOf(levels);
  const group: Group = groups.find(
    (other) =>
      other.definitionHash === definitionHash &&
      other.filesHash === filesHash &&
      other.scripted === scripted &&
      other.asked.join() === asked.join() &&
      agree(agents, other.agents),
  ) ?? { definitionHash, filesHash, scripted, asked, agents, runs: [], nodes: new Map() };
  if (group.runs.length === 0) groups.push(group);
  group.runs.push(run);
  for (const [node, agent] of agents) if (!group.agents.get(node)?.model) group.agents.set(node, agent);
  return group;
}

/** Those that were reported, or else those that were asked for. */
export function modelsOf({ agents, asked }: Group): string[] {
  const ran = [...agents.values()];
  if (asked.length > 0 && !ran.some(({ model }) => model)) return asked;
  return [...new Set(ran.map(({ provider, model }) => (model ? `${provider}/${model}` : provider)))].sort();
}
