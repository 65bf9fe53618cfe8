// Prepares the run for one time of a Schedule. The Schedule's workflow then starts it, once.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { programOf } from '../../app/admit.ts';
import { loadStored } from '../../app/stored-program.ts';
import { emptyRun } from '../../engine/state.ts';
import { identityOf } from '../../triggers/arrival.ts';
import { LATEST_MS, timeAfter } from '../../triggers/times.ts';
import { bindInputs } from '../../workflow/inputs.ts';
import { isTiming } from '../../workflow/triggers/types.ts';
import { readConfig } from '../../workspace/config.ts';
import { statOf } from '../../workspace/files.ts';
import { git } from '../../workspace/git.ts';
import { loadContext } from '../../workspace/load-context.ts';
import type { Place } from '../../workspace/types.ts';
import { idOfKey, prepareLaunch } from '../client/launch.ts';
import type { Prepared } from '../protocol.ts';
import { isSurplus } from '../shared/calendar.ts';
import type { Manifest, Repository, SharedFolder } from '../shared/folder.ts';
import { resourceFinder } from '../shared/resources.ts';
import { readScheduled, type Scheduled, scheduleFolder } from '../shared/schedule.ts';

/** With `overlap: queue` a time is late by design. With `skip`, the Schedule has dropped those that came after it. */
function isDropped({ trigger: { on, overlap } }: Scheduled, at: number): boolean {
  if (!isTiming(on) || isSurplus(on, at)) return true;
  if (overlap === 'queue' || Date.now() - at < LATEST_MS) return false;
  return on.missed === 'skip' || (overlap === 'allow' && (timeAfter(on, at) ?? Number.POSITIVE_INFINITY) <= Date.now());
}

async function atLatest(place: Place, { manifest, branch }: Scheduled, id: string): Promise<Repository | undefined> {
  const { repository } = manifest;
  if (!repository) return undefined;
  const asked = ['ls-remote', '--', repository.url, `refs/heads/${branch}`];
  const found = await git(place.cwd, asked, { ...place.env, GIT_TERMINAL_PROMPT: '0' });
  if (!found.ok) throw new Error(`The repository ${repository.url} cannot be read: ${found.error}`);
  const commit = found.output.split('\t')[0] || repository.commit;
  return { ...repository, commit, branch: repository.branch.replace(/^tramline\/$/, `tramline/${id.slice(0, 8)}`) };
}

/** It gives null for a time that starts no run. */
export async function prepareScheduled(
  shared: SharedFolder,
  place: Place,
  schedule: string,
  at: number,
): Promise<Prepared | null> {
  const folder = scheduleFolder(shared, schedule);
  // The trigger has been disabled since this time came.
  if (!statOf(folder) && statOf(join(shared.path, 'schedules'))) return null;
  const scheduled = readScheduled(shared, schedule);
  if (isDropped(scheduled, at)) return null;
  const { workflow, project, setup, definition, resources } = scheduled.manifest;
  const trigger = { name: scheduled.trigger.name, key: new Date(at).toISOString() };
  const key = { value: identityOf({ project, workflow, name: trigger.name }, 'queued', trigger.key), target: workflow };
  const id = idOfKey(shared, key.value);
  const repository = await atLatest(place, scheduled, id);
  const manifest: Manifest = { ...scheduled.manifest, repository, setup: { ...setup, trigger, key } };
  for (const [, { path }] of resources) cpSync(join(folder, path), join(shared.run(id), path));

  const findResource = resourceFinder(resources, { run: folder, checkout: '' });
  const program = programOf(await loadStored(definition, { ...loadContext(place), findResource }, { rules: false }));
  const config = { ...(await readConfig(place)), worktree: scheduled.worktree };
  const { openingOf } = await import('../../app/start.ts');
  const opening = openingOf(bindInputs(program.root.inputs, scheduled.inputs).inputs, scheduled.arguments);
  const run = { id, manifest, state: emptyRun(), lostAfterMs: scheduled.lostAfterMs };
  const { workflowId, args } = prepareLaunch(shared, place, run, { program, config, opening });
  return { workflowId, args };
}
