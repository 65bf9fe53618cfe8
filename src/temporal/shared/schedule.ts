// A time trigger on Temporal. `enable` leaves in the shared directory all that a worker needs to start its run.
import { join } from 'node:path';
import { readJson, writeJson } from '../../expression/json.ts';
import type { Json } from '../../expression/types.ts';
import type { Trigger } from '../../workflow/triggers/types.ts';
import { readText, writeWhole } from '../../workspace/files.ts';
import type { Config } from '../../workspace/types.ts';
import type { Manifest, SharedFolder } from './folder.ts';

export interface Scheduled {
  trigger: Trigger;
  /** Its resources are in the schedule's folder. */
  manifest: Manifest;
  /** The branch whose latest commit each run checks out, if the remote has it. */
  branch?: string;
  inputs: Record<string, Json>;
  arguments: string;
  worktree: Config['worktree'];
  lostAfterMs: number;
}

export function scheduleFolder(shared: SharedFolder, id: string): string {
  return join(shared.path, 'schedules', id);
}

export function saveScheduled(shared: SharedFolder, id: string, scheduled: Scheduled): void {
  shared.writing(() => writeWhole(join(scheduleFolder(shared, id), 'schedule.json'), writeJson(scheduled)));
}

export function readScheduled(shared: SharedFolder, id: string): Scheduled {
  return readJson<Scheduled>(readText(join(scheduleFolder(shared, id), 'schedule.json')));
}
