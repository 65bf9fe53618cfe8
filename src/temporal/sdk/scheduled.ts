// The workflow that a Schedule starts at each of its times.
import { proxyActivities, startChild, workflowInfo } from '@temporalio/workflow';
import { type Activities, WORKFLOW_TYPE } from '../protocol.ts';

const { prepareScheduled } = proxyActivities<Activities>({
  startToCloseTimeout: '2m',
  retry: { initialInterval: 500, maximumInterval: 60_000 },
});

/** It stays until its run has ended, because that is how the Schedule knows of an overlap. */
export async function tramlineScheduled(schedule: string): Promise<void> {
  const { searchAttributes, startTime } = workflowInfo();
  const [time = startTime] = searchAttributes.TemporalScheduledStartTime ?? [];
  const prepared = await prepareScheduled(schedule, new Date(time as Date).getTime());
  if (!prepared) return;
  const options = { ...prepared, workflowIdReusePolicy: 'REJECT_DUPLICATE', parentClosePolicy: 'ABANDON' } as const;
  await (await startChild(WORKFLOW_TYPE, options)).result();
}
