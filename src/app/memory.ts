// What a person does with a project's memory. Every surface comes through here.
import { refuseIfStartedByRun } from '../access/credentials.ts';
import { Refusal } from '../errors/refusal.ts';
import { cut, holdsSecret, LONGEST_TEXT, newEntry } from '../memory/entry.ts';
import { openStore, readMemory } from '../memory/open.ts';
import type { MemoryStore } from '../memory/store.ts';
import type { MemoryEdits, MemoryEntry, MemoryStatus, ProjectMemory } from '../record/memory.ts';
import { present } from '../workflow/fields.ts';
import type { Core } from './core.ts';

const STATUSES: MemoryStatus[] = ['pending', 'approved', 'rejected'];

/** A person is there to mend their text, so it is refused where a node's would be cut or dropped. */
function checked({ type, summary, content }: MemoryEdits, secrets: string[]): MemoryEdits {
  const edits = present({ type: type?.trim(), summary: summary?.trim(), content: content?.trim() });
  for (const [name, text = ''] of Object.entries(edits)) {
    const refuse = (why: string): Refusal => new Refusal('usage', `The entry's ${name} ${why}. Nothing was changed.`);
    if (!text) throw refuse('is empty');
    if (cut(text) !== text) throw refuse(`is over ${LONGEST_TEXT.toLocaleString('en')} characters`);
    if (holdsSecret(text, secrets)) throw refuse('holds a secret, which every later run could read');
  }
  return edits;
}

function checkCounts(counts: Record<string, number | undefined>): void {
  for (const [name, count = 0] of Object.entries(counts))
    if (!Number.isSafeInteger(count) || count < 0)
      throw new Refusal('usage', `"${name}" takes a whole number, not ${count}.`);
}

function reviewed(entry: MemoryEntry, status: MemoryStatus, edits?: MemoryEdits): MemoryEntry {
  const now = new Date().toISOString();
  // Whoever approves an entry that has gone stale wants it recalled.
  const isRenewed = status === 'approved' && entry.staleAt !== null && entry.staleAt <= now;
  return { ...entry, ...edits, status, reviewedAt: now, staleAt: isRenewed ? null : entry.staleAt };
}

export function memoryOf({ place, backend, secrets }: Core): ProjectMemory {
  async function change(what: string, work: (store: MemoryStore) => MemoryEntry): Promise<MemoryEntry> {
    refuseIfStartedByRun(place, `${what} an entry of the memory. A person decides what is trusted`);
    return work(openStore(await backend.memoryOf(place)));
  }
  return {
    async list({ status, limit, offset } = {}): Promise<MemoryEntry[]> {
      checkCounts({ limit, offset });
      if (status !== undefined && !STATUSES.includes(status))
        throw new Refusal('usage', `An entry's status is one of ${STATUSES.join(', ')}, not "${status}".`);
      return readMemory(await backend.memoryOf(place), (store) => store.list({ status, limit, offset }));
    },
    async search(text, options = {}): Promise<MemoryEntry[]> {
      checkCounts({ maxItems: options.maxItems, recencyDays: options.recencyDays });
      return readMemory(await backend.memoryOf(place), (store) => store.search(text, options));
    },
    add: (content, options) =>
      change('add', (store) => {
        const entry = reviewed(newEntry({ content, ...checked({ ...options, content }, secrets) }), 'approved');
        const kept = store.add(entry);
        return kept.status === 'approved' ? kept : store.review(reviewed(kept, 'approved'));
      }),
    approve: (id, edits = {}) =>
      change('approve', (store) => store.review(reviewed(store.find(id), 'approved', checked(edits, secrets)))),
    reject: (id) => change('reject', (store) => store.review(reviewed(store.find(id), 'rejected'))),
    forget: (id) =>
      change('forget', (store) => {
        const entry = store.find(id);
        store.forget(entry);
        return entry;
      }),
  };
}
