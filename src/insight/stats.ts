// How a workflow's runs have gone, for each version of its file and each node.

import type { NodeStatus, RunSummary } from '../record/record.ts';
import { RunReader, type RunSource, totalOf } from './reader.ts';
import { type Group, joinGroup, modelsOf, pathOf, type Sample } from './stats-groups.ts';
import type { DefinitionStats, Figures, NodeStats, Stats } from './types.ts';

export interface StatsQuery {
  workflow: string;
  project?: string;
  currentHash: string | null;
  currentFilesHash?: string;
  limit: number;
}

function medianOf(sorted: number[]): number | null {
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

function figuresOf(samples: Sample[]): Figures {
  const ended = samples.filter(({ status }) => ['succeeded', 'failed', 'cancelled'].includes(status));
  const amount = (status: NodeStatus): number => ended.filter((sample) => sample.status === status).length;
  const times = ended.map(({ ms }) => ms).sort((a, b) => a - b);
  const costs = ended.flatMap(({ costUsd }) => costUsd ?? []);
  const total = costs.length > 0 ? costs.reduce((sum, usd) => sum + usd, 0) : null;
  return {
    succeeded: amount('succeeded'),
    failed: amount('failed'),
    cancelled: amount('cancelled'),
    successRate: ended.length > 0 ? amount('succeeded') / ended.length : null,
    medianMs: medianOf(times),
    p95Ms: times[Math.ceil(times.length * 0.95) - 1] ?? null,
    meanCostUsd: total === null ? null : total / costs.length,
    totalCostUsd: total,
  };
}

const sampleOf = ({ status, wallMs, waitedMs, usage }: RunSummary): Sample => ({
  status,
  ms: wallMs - waitedMs,
  costUsd: usage.costUsd,
});

/** The group of the newest run comes first. */
async function groupsOf(runs: RunSource, summaries: RunSummary[]): Promise<Group[]> {
  const groups: Group[] = [];
  for (const run of summaries) {
    const reader = await RunReader.open(runs, run.id);
    const levels = await reader.below();
    const { nodes } = await joinGroup(groups, runs, run, levels);
    for (const level of levels) {
      const visits = await reader.visits(level);
      const path = pathOf(level.record.scope);
      for (const node of level.outline.keys()) {
        const { ms, usage } = totalOf(visits.get(node) ?? []);
        const sample: Sample = { status: level.latest.get(node)?.status ?? 'pending', ms, costUsd: usage.costUsd };
        if (!nodes.get(path + node)?.push(sample)) nodes.set(path + node, [sample]);
      }
    }
  }
  return groups;
}

function nodeStatsOf({ nodes }: Group): NodeStats[] {
  return [...nodes].map(([node, all]) => ({
    node,
    ...figuresOf(all),
    skipped: all.filter(({ status }) => status === 'skipped').length,
  }));
}

export async function stats(
  runs: RunSource,
  { workflow, project, currentHash, currentFilesHash, limit }: StatsQuery,
): Promise<Stats> {
  const found = await runs.list({ workflow, project, limit: limit + 1 });
  const counted = found.slice(0, limit);
  const definitions: DefinitionStats[] = [];
  for (const group of await groupsOf(runs, counted)) {
    const { definitionHash, filesHash, scripted, runs: own } = group;
    definitions.push({
      definitionHash,
      filesHash,
      models: modelsOf(group),
      scripted,
      // A run that an earlier release stored has no hash of its other files.
      current: definitionHash === currentHash && (filesHash === null || filesHash === currentFilesHash),
      runs: own.length,
      firstRunAt: own.at(-1)?.startedAt ?? '',
      lastRunAt: own[0]?.startedAt ?? '',
      ...figuresOf(own.map(sampleOf)),
      nodes: nodeStatsOf(group),
    });
  }
  return {
    workflow,
    runs: counted.length,
    truncated: found.length > limit,
    ...figuresOf(counted.map(sampleOf)),
    definitions,
  };
}
