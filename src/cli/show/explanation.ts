import type { Cause, Explanation, NodeRecall, NodeSpending } from '../../app/api.ts';
import { addressOf } from '../../engine/scope.ts';
import { columns } from './columns.ts';
import { commandLine, cost, count, duration, indented, mark, oneLine, paint } from './text.ts';

const DEEPEST = 8;

function causeLines({ depth, status, text, compared = [], detail }: Cause): string[] {
  const margin = '  '.repeat(Math.min(depth, DEEPEST));
  const [first, ...rest] = indented(text, '');
  const comparisons = compared.map(({ reference, operator, literal, value, holds }) =>
    oneLine(`${reference} ${operator} ${JSON.stringify(literal)} is ${holds}: the value was ${JSON.stringify(value)}`),
  );
  return [
    `${margin}${mark(status)} ${first}`,
    ...[...rest, ...comparisons].map((line) => `${margin}  ${line}`),
    ...(detail ? indented(detail, `${margin}  ${paint('dim', '│')} `) : []),
  ];
}

function recallLines({ scope, node, query, entries }: NodeRecall): string[] {
  const who = paint('bold', `"${oneLine(addressOf(scope, node))}" recalled`);
  return [
    '',
    `${who}${entries.length === 0 ? ' nothing' : ''} for "${oneLine(query)}"`,
    ...entries.flatMap(({ memoryId, summary, content, status }) => [
      `  ${paint('cyan', memoryId)} ${oneLine(summary, 200)}${status === 'pending' ? ' (not reviewed)' : ''}`,
      ...(content === summary ? [] : [`    ${paint('dim', oneLine(content, 200))}`]),
    ]),
  ];
}

function spendingRow({ scope, name, kind, ms, visits, turns, usage, onCriticalPath }: NodeSpending): string[] {
  const tokens = (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
  const notes = [
    visits > 1 && count(visits, 'visit'),
    turns > 0 && count(turns, 'turn'),
    tokens > 0 && count(tokens, 'token'),
    onCriticalPath && 'on the critical path',
  ];
  return [
    `  ${oneLine(addressOf(scope, name))}`,
    paint('dim', kind),
    duration(ms),
    usage.costUsd === null ? '' : cost(usage.costUsd),
    paint('dim', notes.filter(Boolean).join(', ')),
  ];
}

export function explanationLines({ scope, causes, omitted, spending, recalls, next }: Explanation): string[] {
  const { wallMs, criticalPathMs, waitedMs, usage, nodes } = spending;
  const totals = [
    `the ${scope === '' ? 'run' : 'child'} took ${duration(wallMs)}`,
    `${duration(criticalPathMs)} on its critical path`,
    waitedMs > 0 && `${duration(waitedMs)} waiting`,
    usage.costUsd === null ? 'no cost was reported' : `it cost ${cost(usage.costUsd)}`,
  ];
  const steps = next.flatMap(({ why, command }) => [`  ${oneLine(why)}:`, `    ${commandLine(...command)}`]);
  return [
    ...causes.flatMap(causeLines),
    ...(omitted > 0 ? [paint('dim', `(${count(omitted, 'more cause')} left out; name a node to see its own)`)] : []),
    ...recalls.flatMap(recallLines),
    '',
    `${paint('bold', 'Time and cost:')} ${totals.filter(Boolean).join(', ')}`,
    ...columns(nodes.map(spendingRow)),
    ...(steps.length > 0 ? ['', paint('bold', 'Next'), ...steps] : []),
  ];
}
