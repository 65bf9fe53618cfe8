// `prune`'s part in the history of the triggers.
import type { Database } from '../store/database.ts';
import { isTiming } from '../workflow/triggers/types.ts';
import { Occasions } from './occasions.ts';
import { TriggerTables } from './tables.ts';

export function pruneOccasions(db: Database, cutoff: number): void {
  const tables = new TriggerTables(db);
  db.transaction(() => {
    for (const number of tables.numbers()) {
      // The kind of a disabled trigger is not known, so its keys are kept as an event's are.
      const on = tables.get(number)?.spec.on;
      new Occasions(db, number).prune(cutoff, on !== undefined && isTiming(on));
    }
  });
}
