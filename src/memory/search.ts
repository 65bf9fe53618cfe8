// Ranked search. An entry's rank is its relevance (BM25), halved for each 30 days of its age.
import type { MemoryEntry, MemorySearch } from '../record/memory.ts';
import type { Database } from '../store/database.ts';
import { DAY_MS } from './entry.ts';
import { termsOf } from './words.ts';

const HALF_LIFE_MS = 30 * DAY_MS;
const DEFAULT_ITEMS = 10;
/** BM25 does work for each word of the query in each entry that matches, and a query may be a whole diff. */
const MOST_TERMS = 64;
const MOST_COUNTED = 50_000;

// The rank is compared as its logarithm, in which the present time cancels out and no age rounds it to nothing.
const RANKED = `
  SELECT body FROM (
    SELECT number, log2(-bm25(words, 2.0, 1.0)) + created / ${HALF_LIFE_MS}.0 AS score
    FROM words CROSS JOIN entries INDEXED BY standing ON number = words.rowid
    WHERE words MATCH ? AND status IN ('approved', ?) AND created >= ? AND (stale IS NULL OR stale > ?)
    ORDER BY score DESC, number DESC LIMIT ?
  ) AS best CROSS JOIN entries USING (number) ORDER BY score DESC, number DESC`;

/** Of a long query's words, those that the fewest entries have, and at least one. */
function rarest(db: Database, terms: string[]): string[] {
  if (terms.length <= MOST_TERMS) return terms;
  const counting = 'SELECT count(*) AS count FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT 200)';
  return terms
    .slice(0, MOST_COUNTED)
    .map((term) => ({ term, count: db.get<{ count: number }>(counting, term)?.count ?? 0 }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => a.count - b.count)
    .slice(0, MOST_TERMS)
    .map(({ term }) => term);
}

export function search(db: Database, text: string, options: MemorySearch, now: number): MemoryEntry[] {
  const { maxItems = DEFAULT_ITEMS, recencyDays, pending } = options;
  const terms = rarest(db, termsOf(text));
  if (terms.length === 0) return [];
  const since = recencyDays === undefined ? 0 : now - recencyDays * DAY_MS;
  return db
    .all<{ body: string }>(RANKED, terms.join(' OR '), pending ? 'pending' : 'approved', since, now, maxItems)
    .map(({ body }) => db.parse(body));
}
