// Makes a Temporal Schedule of a time trigger. Its runs then need no `serve`.
import { rmSync } from 'node:fs';
import { baseOf } from '../../app/archon.ts';
import type { Backend, ToSchedule } from '../../app/backend.ts';
import { coreOver } from '../../app/core.ts';
import { worktreeDefaults } from '../../workspace/config.ts';
import { digestOf, slugOf } from '../../workspace/files.ts';
import type { Place } from '../../workspace/types.ts';
import { scheduleTimes } from '../shared/calendar.ts';
import { saveScheduled, scheduleFolder } from '../shared/schedule.ts';
import { checkSize, type Launching } from './launch.ts';
import { describeRepository, stateKeyOf } from './repository.ts';
import { ResourceCollector } from './resources.ts';

function scheduleIdOf({ mirror }: Launching, { project }: Place, workflow: string, name: string): string {
  const digest = digestOf(JSON.stringify([mirror.shared.identity(), project, workflow, name]));
  return `tramline-${slugOf(workflow)}-${slugOf(name)}-${digest.slice(0, 8)}`;
}

export async function saveSchedule(backend: Backend & Launching, place: Place, asked: ToSchedule): Promise<void> {
  const { mirror, settings } = backend;
  const { name, overlap } = asked.trigger;
  // A worker may be in another time zone.
  const on =
    asked.on.kind === 'cron' ? { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone, ...asked.on } : asked.on;
  const collector = new ResourceCollector(place);
  const { admit } = await import('../../app/start.ts');
  const options = { ...asked.request, trigger: { name, key: '' } };
  const { program, definition, setup, config } = await admit(
    coreOver(backend, place),
    await asked.load(collector.context),
    options,
  );
  checkSize(program);
  const workflow = program.root.name;
  const base = program.root.worktree.enabled ? await baseOf(place, { program, config, setup }) : undefined;
  const id = scheduleIdOf(backend, place, workflow, name);
  const { repository } = describeRepository(place, '', base);
  const resources = mirror.shared.writing(() => collector.copyTo(scheduleFolder(mirror.shared, id)));
  const { taskQueue, lostAfterMs } = settings;
  const stateKey = stateKeyOf(place, repository);
  saveScheduled(mirror.shared, id, {
    ...asked.request,
    trigger: { ...asked.trigger, on },
    manifest: { workflow, project: place.project, setup, definition, repository, resources, stateKey, taskQueue },
    branch: base?.replace(/^(origin|refs\/heads|refs\/remotes\/[^/]+)\//, '') || repository?.branch,
    worktree: worktreeDefaults(program.root, config),
    lostAfterMs,
  });
  const times = scheduleTimes(on, Date.now());
  await (await backend.cluster()).saveSchedule(id, { taskQueue, times, overlap, makesUp: on.missed === 'once' });
}

export async function removeSchedule(backend: Launching, place: Place, workflow: string, name: string): Promise<void> {
  const id = scheduleIdOf(backend, place, workflow, name);
  await (await backend.cluster()).removeSchedule(id);
  rmSync(scheduleFolder(backend.mirror.shared, id), { recursive: true, force: true });
}
