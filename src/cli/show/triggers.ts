import type { Enabled, EnabledTrigger, Occasion, TriggerSummary } from '../../record/triggers.ts';
import { columns } from './columns.ts';
import { commandLine, count, duration, oneLine, paint, shortPath } from './text.ts';

const dim = (text: string): string => paint('dim', text);
const ago = (at: string): string => `${duration(Math.max(0, Date.now() - Date.parse(at)), true)} ago`;

function next(at: string): string {
  const left = Date.parse(at) - Date.now();
  return left > 0 ? `in ${duration(left, true)}` : 'due';
}

function localTime(at: string): string {
  const day = { weekday: 'short', day: 'numeric', month: 'short' } as const;
  return new Date(at).toLocaleString('en-GB', {
    ...day,
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
    timeZoneName: 'short',
  });
}

function enabledTrigger({ name, kind, on, nextTimes, items, newItems = 0, error }: EnabledTrigger): string[] {
  const starts =
    newItems > 0
      ? `, and ${newItems} will start a run; --skip-existing passes them over`
      : ', and none will start a run';
  const notes = [
    ...nextTimes.map(localTime),
    ...(items === undefined ? [] : [`It prints ${count(items, 'item')} now${items > 0 ? starts : ''}.`]),
    ...(error ? [paint('red', oneLine(error))] : []),
  ];
  return [
    `  ${paint('bold', oneLine(name))}  ${dim(kind)}  ${oneLine(on, 200)}`,
    ...notes.map((note) => `      ${note}`),
  ];
}

export function enabledLines({ workflow, project, follow, triggers }: Enabled): string[] {
  const files = follow
    ? 'Each run uses the file as it is then.'
    : 'Runs use the files as they are now, until you enable it again.';
  return [
    `Enabled ${oneLine(workflow)} in ${oneLine(project)}. ${files}`,
    '',
    ...triggers.flatMap(enabledTrigger),
    '',
    `Triggers fire while this is running: ${commandLine('serve')}`,
  ];
}

export function triggerLines(triggers: TriggerSummary[]): string[] {
  if (triggers.length === 0)
    return ['No workflow is enabled. Enable one that has triggers with: tramline enable WORKFLOW'];
  const heading = ['WORKFLOW', 'TRIGGER', 'ON', 'NEXT', 'LAST', 'LAST RUN', 'QUEUED', 'PROJECT'].map(dim);
  const rows = triggers.map((one) => [
    oneLine(one.workflow),
    oneLine(one.name),
    oneLine(one.on, 40),
    one.nextAt ? next(one.nextAt) : '',
    one.lastAt ? ago(one.lastAt) : '',
    one.lastRun ?? '',
    one.queued > 0 ? String(one.queued) : '',
    oneLine(shortPath(one.project) || '.'),
  ]);
  const notes = triggers.flatMap(({ workflow, name, changed, error }) => [
    ...(changed
      ? [
          `The files of ${oneLine(workflow)} have changed since it was enabled. To use them: ${commandLine('enable', workflow)}`,
        ]
      : []),
    ...(error ? [`${paint('red', `${oneLine(workflow)} ${oneLine(name)} fails:`)} ${oneLine(error)}`] : []),
  ]);
  return [...columns([heading, ...rows]), ...(notes.length > 0 ? ['', ...new Set(notes)] : [])];
}

export function historyLines(occasions: Occasion[]): string[] {
  if (occasions.length === 0) return ['Nothing has come yet.'];
  const rows = occasions.map(({ at, key, state, run, runStatus, reason }) => [
    ago(at),
    oneLine(key, 40),
    state,
    run ? `${run} ${runStatus}` : oneLine(reason ?? ''),
  ]);
  return columns([['WHEN', 'KEY', 'OUTCOME', 'RUN OR REASON'].map(dim), ...rows]);
}
