// What to do about it.
import { addressOf } from '../../engine/scope.ts';
import type { RunReader } from '../reader.ts';
import type { Cause, NextStep } from '../types.ts';

const MOST = 3;

/** Those whose work in the run's own files can be restored, each as its scope and its id. */
async function nodesThatChangedFiles(reader: RunReader): Promise<Set<string>> {
  const { checkpoints } = reader.root.record;
  const before = new Map<string, string | undefined>();
  const changed = new Set<string>();
  for await (const event of checkpoints ? reader.events() : []) {
    if (event.type !== 'checkpoint.taken' || !('node' in event) || event.workspace !== undefined) continue;
    const key = event.scope + event.node;
    if (event.when === 'before') before.set(key, event.id);
    if (event.when === 'after' && event.id && before.get(key) && before.get(key) !== event.id) changed.add(key);
  }
  return changed;
}

export async function nextSteps(reader: RunReader, causes: Cause[]): Promise<NextStep[]> {
  const { id, status, waiting, sleeping, outline } = reader.root.record;
  const steps: NextStep[] = waiting.slice(0, MOST).flatMap(({ node, options }) => {
    const given = options?.[0] ? ['--choose', options[0].id] : ['--message', 'TEXT'];
    if (options) return [{ why: `Answer "${node}"`, command: ['answer', id, node, ...given] }];
    return [
      { why: `Approve "${node}"`, command: ['approve', id, node] },
      { why: `Reject "${node}"`, command: ['reject', id, node] },
    ];
  });
  for (const event of [...new Set(sleeping.flatMap((entry) => entry.event ?? []))].slice(0, MOST))
    steps.push({ why: `Send the event "${event}"`, command: ['signal', id, event] });
  if (status === 'paused' && sleeping.some(({ until }) => until))
    steps.push({ why: 'Once it is due, unless serve or a worker is running, wake it', command: ['wake'] });
  const failures = causes.filter((cause) => cause.root && cause.node !== null && cause.status === 'failed');
  for (const { scope, node } of failures.slice(0, MOST))
    steps.push({ why: `Read all that "${addressOf(scope, node ?? '')}" printed`, command: ['logs', id, scope + node] });
  if (status === 'running') steps.push({ why: 'Watch it', command: ['logs', id, '--follow'] });
  if (status !== 'failed' && status !== 'cancelled') return steps;

  const halfDone = (await reader.below()).flatMap(({ record, outline: nodes, latest }) =>
    [...latest.values()]
      .filter((node) => nodes.get(node.id)?.irreversible && node.attempts > 0 && !node.next)
      .filter((node) => record.status !== 'succeeded' && (node.status === 'failed' || node.status === 'cancelled'))
      .map((node) => addressOf(record.scope, node.id)),
  );
  if (halfDone.length > 0) {
    const resume = (flag: string): string[] => ['resume', id, ...halfDone.flatMap((address) => [flag, address])];
    const which = `the irreversible ${halfDone.map((address) => `"${address}"`).join(', ')}`;
    return [
      ...steps,
      { why: `If ${which} took effect, go on`, command: resume('--assume-done') },
      { why: 'If not, do it again', command: resume('--rerun') },
    ];
  }
  steps.push({ why: 'Mend the cause, then go on from where it stopped', command: ['resume', id] });
  const changed = await nodesThatChangedFiles(reader);
  if (failures.some(({ scope, node }) => changed.has(scope + node)))
    steps.push({
      why: 'Or first take back what the failed work did to the files',
      command: ['resume', id, '--restore'],
    });
  const inRoot = causes.filter((cause) => cause.scope === '' && cause.node !== null);
  const source = inRoot.findLast((cause) => cause.root && cause.status === 'succeeded')?.node;
  const before = outline.find((node) => node.id === inRoot.find((cause) => cause.status === 'failed')?.node)?.dependsOn;
  const from = source ?? (before?.length === 1 ? before[0] : undefined);
  const isSafe = reader.root.record.nodes.every(
    (node) => node.attempts === 0 || !reader.root.outline.get(node.id)?.irreversible,
  );
  if (from && isSafe)
    steps.push({
      why: `If the fault is in what "${from}" gave, run it again too`,
      command: ['resume', id, '--from', from, ...(changed.has(from) ? ['--restore'] : [])],
    });
  return steps;
}
