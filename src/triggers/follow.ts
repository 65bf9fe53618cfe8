// Keeps the triggers of a workflow that was enabled with `--follow` as its file has them.
import type { Core } from '../app/core.ts';
import { describeError, noteFailure } from './failure.ts';
import { register } from './register.ts';
import { type EnabledWorkflow, TriggerTables } from './tables.ts';
import { checkUnattended, coreAt, currentSource, loadNow, specsOf } from './workflow.ts';

/** Marks an error as the file's, so that it goes when the file is mended. */
const IN_FILE = 'Its file cannot be followed.';

async function follow(core: Core, enabled: EnabledWorkflow): Promise<void> {
  const tables = new TriggerTables(core.store.db);
  const { place } = coreAt(core, enabled);
  const source = await currentSource(place, enabled);
  const wasBroken = (): boolean => tables.of(enabled).some(({ errors }) => errors.start?.startsWith(IN_FILE));
  if (source.text === enabled.definition.root.text && !wasBroken()) return;
  const { loaded, fingerprint } = await loadNow(place, source);
  await checkUnattended(place, loaded, enabled);
  core.store.db.transaction(() => {
    const current = tables.workflow(enabled);
    if (current?.follow && current.fingerprint === enabled.fingerprint)
      register(core, { ...enabled, definition: loaded.definition, fingerprint }, specsOf(loaded));
  });
}

/** A file with errors leaves its triggers as they were. With a name, it looks only at the workflows that have it. */
export async function followFiles(core: Core, workflow?: string): Promise<void> {
  const tables = new TriggerTables(core.store.db);
  for (const enabled of tables.workflows('followed')) {
    if (workflow !== undefined && enabled.workflow !== workflow) continue;
    try {
      await follow(core, enabled);
    } catch (error) {
      for (const trigger of tables.of(enabled))
        await noteFailure(core, trigger, 'start', `${IN_FILE} ${describeError(error)}`);
    }
  }
}
