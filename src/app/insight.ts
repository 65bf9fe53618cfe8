// Joins the looking back at runs to the catalog and the environment.

import { Refusal } from '../errors/refusal.ts';
import type { RunSource } from '../insight/reader.ts';
import { mask } from '../runtime/secrets.ts';
import { loadWorkflow } from '../workflow/load.ts';
import { findSource } from '../workspace/catalog.ts';
import { loadContext } from '../workspace/load-context.ts';
import type { Place } from '../workspace/types.ts';
import type { Insight, Patch, RunDiff, Stats, StatsOptions, Workflows } from './api.ts';

const STATS_LIMIT = 500;

/** Runs outlive their file, so a name that is no longer in the catalog is still looked for among them. */
async function statsOf(
  place: Place,
  runs: RunSource,
  workflows: Workflows,
  target: string,
  options: StatsOptions,
): Promise<Stats> {
  const found = await workflows.describe(target).catch((error: unknown) => {
    if (error instanceof Refusal && error.kind === 'not-found') return error;
    throw error;
  });
  const known = found instanceof Refusal ? undefined : found;
  const loaded = known && (await loadWorkflow(await findSource(place, target), loadContext(place)));
  const figures = await (await import('../insight/stats.ts')).stats(runs, {
    workflow: known?.name ?? target,
    currentHash: known?.definitionHash ?? null,
    currentFilesHash: loaded?.definition.filesHash,
    project: options.allProjects ? undefined : place.project,
    limit: options.limit ?? STATS_LIMIT,
  });
  if (!known && figures.runs === 0) throw found;
  return figures;
}

/** `runs` may be of any back end: only its public reading is used. */
export function openInsight(
  place: Place,
  runs: () => RunSource,
  workflows: Workflows,
  secretsInDefinition: (run: string) => Promise<string[]>,
  compareFiles: (first: string, second: string) => Promise<Patch | null>,
): Insight {
  return {
    explain: async (run, about) => (await import('../insight/explain/explain.ts')).explain(runs(), run, about),
    // A definition is given as it was written, and so is masked here.
    async diff(a, b): Promise<RunDiff> {
      const found = await (await import('../insight/diff.ts')).diff(runs(), a, b);
      const secrets = [...(await secretsInDefinition(a)), ...(await secretsInDefinition(b))];
      return { ...mask(found, secrets), files: await compareFiles(a, b) };
    },
    stats: (target, options = {}) => statsOf(place, runs(), workflows, target, options),
    writeCase: async (run, file) => (await import('../insight/test/from-run.ts')).writeCase(place, runs(), run, file),
  };
}
