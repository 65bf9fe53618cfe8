import type { NodeRecord, RunRecord, RunSummary } from '../../record/record.ts';
import { sleepWords } from '../../record/sleeping.ts';
import { summaryWithFiles } from '../carry.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS, wholeNumber } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { columns } from '../show/columns.ts';
import { cost, duration, mark, oneLine, paint, statusWord } from '../show/text.ts';

const LIMITS = { text: 20, json: 100 };

function nodeRow(node: NodeRecord, { shape, sleeping }: RunRecord): string[] {
  const { waitedMs = 0 } = node;
  const asleep = node.endedAt === null && sleeping.find((entry) => entry.node === node.id);
  const ended = node.endedAt ? Date.parse(node.endedAt) : Date.now();
  const notes = [
    node.error ?? node.reason,
    asleep && sleepWords(asleep),
    waitedMs >= 1000 && `waited ${duration(waitedMs)}`,
    shape === 'flow' && node.next?.label && `→ ${node.next.label}`,
    node.attempts > 1 && `${node.attempts} attempts`,
    node.children?.length && `${node.children.length} child run${node.children.length > 1 ? 's' : ''}`,
    node.model ?? node.provider,
    node.usage.costUsd !== null && cost(node.usage.costUsd),
  ];
  return [
    `${mark(node.status)} ${oneLine(node.id)}`,
    paint('dim', node.kind),
    statusWord(node.status),
    node.startedAt && node.status !== 'skipped'
      ? duration(Math.max(0, ended - Date.parse(node.startedAt) - waitedMs))
      : '',
    paint('dim', oneLine(notes.filter(Boolean).join(', '), 100)),
  ];
}

function runRow(run: RunSummary): string[] {
  return [
    run.id,
    oneLine(run.workflow),
    statusWord(run.status) +
      (run.wakesAt
        ? paint('dim', `, due in ${duration(Math.max(0, Date.parse(run.wakesAt) - Date.now()), true)}`)
        : ''),
    `${duration(Date.now() - Date.parse(run.startedAt), true)} ago`,
    duration(run.wallMs),
    run.usage.costUsd === null ? '' : cost(run.usage.costUsd),
  ];
}

export const command: AnyCommand = defineCommand({
  operands: ['[RUN]'],
  flags: {
    workflow: { value: 'NAME', help: 'List only the runs of this workflow' },
    status: {
      value: 'STATUS',
      repeatable: true,
      choices: ['running', 'paused', 'succeeded', 'failed', 'cancelled'],
      help: 'List only such runs',
    },
    eval: { value: 'ID', help: 'List the runs of this evaluation, which are otherwise left out' },
    limit: { value: 'N', help: `List at most this many: by default ${LIMITS.text}, or ${LIMITS.json} with --json` },
    ...CLUSTER_FLAGS,
  },
  async run([run], flags, call): Promise<number> {
    const limit = flags.limit === undefined ? LIMITS[call.json ? 'json' : 'text'] : wholeNumber('--limit', flags.limit);
    const { runs, evals } = await call.open();
    if (run !== undefined) {
      const record = await runs.record(run);
      if (call.json) return printJson(record);
      return print([
        ...columns(record.nodes.map((node) => nodeRow(node, record))),
        '',
        ...(await summaryWithFiles(runs, record)),
      ]);
    }

    const labels = flags.eval === undefined ? undefined : { eval: (await evals.report(flags.eval)).id };
    const found = await runs.list({ workflow: flags.workflow, status: flags.status, labels, limit: limit + 1 });
    const shown = found.slice(0, limit);
    if (call.json) return printJson(shown);
    if (shown.length === 0)
      return print([flags.workflow || flags.status ? 'No run matches.' : 'No runs yet. Try: tramline run hello']);
    const heading = ['RUN', 'WORKFLOW', 'STATUS', 'STARTED', 'TOOK', 'COST'].map((word) => paint('dim', word));
    const more = found.length > limit ? [paint('dim', 'There are older runs; raise --limit to see them.')] : [];
    return print([...columns([heading, ...shown.map(runRow)]), ...more]);
  },
});
