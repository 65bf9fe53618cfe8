// A run whose Temporal workflow was ended from outside has nobody to record that, so whoever notices does.

import { compileStored } from '../../app/stored-program.ts';
import { ABORTED } from '../../engine/effects.ts';
import type { Event } from '../../engine/events.ts';
import { interruption } from '../../engine/interruption.ts';
import { type Input, Tree } from '../../engine/tree.ts';
import { RunContext } from '../../runtime/context.ts';
import { shortcutFor } from '../../runtime/perform.ts';
import { clusterWorkspaceSettings } from '../../runtime/workspace-settings.ts';
import type { Store, StoredRun } from '../../store/store.ts';
import { readHomeConfig } from '../../workspace/config.ts';
import type { Place } from '../../workspace/types.ts';

/** Loads what is needed. The function that it gives does not wait, so its events follow the journal as it is then. */
export async function interruptionOf(store: Store, here: Place, run: StoredRun): Promise<() => Event[]> {
  const place = { ...here, project: run.project, cwd: run.project };
  const program = await compileStored(place, store.definition(run));
  const context = new RunContext({ ...run, folder: store.folder(run.id) }, place, program, await readHomeConfig(place));
  const shortcut = await shortcutFor(context);
  return () => {
    const tree = new Tree(program, store.journal(run).replay().state, {
      ...context.settings,
      workspace: clusterWorkspaceSettings(program, true),
    });
    const all: Event[] = [];
    for (let inputs: Input[] = [interruption('terminated')]; inputs.length > 0; ) {
      const { events, effects } = tree.decide(inputs, Date.now());
      all.push(...events);
      inputs = effects.flatMap((effect): Input[] =>
        effect.type === 'cancel' ? [] : [{ type: 'outcome', id: effect.id, outcome: shortcut(effect) ?? ABORTED }],
      );
    }
    return all;
  };
}
