import type { DefinitionStats, Figures, Stats } from '../../app/api.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS, wholeNumber } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { columns } from '../show/columns.ts';
import { cost, count, duration, oneLine, paint } from '../show/text.ts';

/** The versions whose nodes are shown: enough to see what the last edits did. */
const DETAILED = 3;
const FIGURES = ['SUCCEEDED', 'MEDIAN', 'P95', 'MEAN COST'];

const heading = (words: string[]): string[] => words.map((word) => paint('dim', word));

function figureCells({ succeeded, failed, cancelled, successRate, medianMs, p95Ms, meanCostUsd }: Figures): string[] {
  return [
    successRate === null ? '–' : `${Math.round(successRate * 100)}% (${succeeded}/${succeeded + failed + cancelled})`,
    medianMs === null ? '–' : duration(medianMs),
    p95Ms === null ? '–' : duration(p95Ms),
    meanCostUsd === null ? '–' : cost(meanCostUsd),
  ];
}

function labelOf({ definitionHash, filesHash, current, scripted, models }: DefinitionStats): string {
  const files = definitionHash.slice(0, 8) + (filesHash ? `+${filesHash.slice(0, 4)}` : '');
  return [files, current && '(current)', scripted ? 'scripted' : oneLine(models.join(', '))].filter(Boolean).join(' ');
}

function statsLines({ workflow, runs, truncated, totalCostUsd, definitions }: Stats): string[] {
  if (runs === 0)
    return [`"${oneLine(workflow)}" has no runs here. --all-projects counts those of other projects too.`];
  const spent = totalCostUsd === null ? '' : `, ${cost(totalCostUsd)} in all`;
  const rows = definitions.map((each) => [
    labelOf(each),
    count(each.runs),
    ...figureCells(each),
    `${duration(Date.now() - Date.parse(each.lastRunAt), true)} ago`,
  ]);
  return [
    `${paint('bold', oneLine(workflow))}: ${truncated ? 'the latest ' : ''}${count(runs, 'run')}${spent}`,
    '',
    ...columns([heading(['DEFINITION', 'RUNS', ...FIGURES, 'LAST RUN']), ...rows]),
    ...definitions
      .slice(0, DETAILED)
      .flatMap((each) => [
        '',
        paint('bold', labelOf(each)),
        ...columns([
          heading(['  NODE', ...FIGURES, 'SKIPPED']),
          ...each.nodes.map((node) => [
            `  ${oneLine(node.node)}`,
            ...figureCells(node),
            node.skipped ? count(node.skipped) : '',
          ]),
        ]),
      ]),
    ...(definitions.length > DETAILED ? ['', paint('dim', 'The nodes of the older definitions are in --json.')] : []),
  ];
}

export const command: AnyCommand = defineCommand({
  operands: ['WORKFLOW'],
  flags: {
    limit: { value: 'N', help: 'Count the latest N runs: by default 500' },
    'all-projects': { help: 'Count the runs of every project, not only this one' },
    ...CLUSTER_FLAGS,
  },
  async run([target], flags, call): Promise<number> {
    const limit = flags.limit === undefined ? undefined : wholeNumber('--limit', flags.limit);
    const stats = await (await call.open()).runs.stats(target, { limit, allProjects: flags['all-projects'] });
    return call.json ? printJson(stats) : print(statsLines(stats));
  },
});
