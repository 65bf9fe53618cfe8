import type { Core } from '../app/core.ts';
import { messageOf, Refusal } from '../errors/refusal.ts';
import { notifyTriggerFailed } from '../notify/queue.ts';
import { maskText } from '../runtime/secrets.ts';
import { type Stage, type StoredTrigger, TriggerTables } from './tables.ts';

/** An error in one text, with the first of a workflow's own errors if it has any. */
export function describeError(error: unknown): string {
  const first = error instanceof Refusal ? error.diagnostics.find(({ severity }) => severity === 'error') : undefined;
  return first ? `${messageOf(error)} ${first.file}:${first.line}:${first.column}: ${first.message}` : messageOf(error);
}

/** Shows the error on the trigger. A person is told when it begins to fail, and not again until it has worked. */
export async function noteFailure(core: Core, trigger: StoredTrigger, stage: Stage, message: string): Promise<void> {
  const tables = new TriggerTables(core.store.db);
  const error = maskText(message, core.secrets);
  const { sent } = core.store.db.transaction(() => {
    const current = tables.get(trigger.number);
    if (current) tables.setError(trigger.number, stage, error);
    return { sent: current && !current.errors[stage] && notifyTriggerFailed(core, trigger, error) };
  });
  await sent;
}
