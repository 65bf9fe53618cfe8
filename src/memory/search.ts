// Ranked search. An entry's rank is its relevance (BM25), halved for each 30 days of its age.
import type { MemoryEntry, MemorySearch } from '../record/memory.ts';
import type { Database } from '../store/database.ts';
import { DAY_MS } from './entry.ts';
import { EXPIRES, PENDING } from './tables.ts';
import { termsOf } from './words.ts';

const HALF_LIFE_MS = 30 * DAY_MS;
const DEFAULT_ITEMS = 10;
/** BM25 does work for each word of the query in each entry that matches, and a query may be a whole diff. */
const MOST_TERMS = 64;
const MOST_COUNTED = 50_000;

// The rank is compared as its logarithm, in which the present time cancels out and no age rounds it to nothing.
const RANKED = `
  SELECT body FROM (
    SELECT rowid >> 2 AS number, log2(-bm25(words, 2.0, 1.0)) + (rowid >> 2) / ${HALF_LIFE_MS}.0 AS score
    FROM words WHERE words MATCH ? AND rowid >> 2 >= ? AND rowid & ? = 0 AND (rowid & ${EXPIRES} = 0 OR EXISTS (
      SELECT 1 FROM entries INDEXED BY by_expiry WHERE entries.number = words.rowid >> 2 AND stale > ?
    ))
    ORDER BY score DESC LIMIT ?
  ) AS best CROSS JOIN entries USING (number) ORDER BY score DESC`;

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
    .all<{ body: string }>(RANKED, terms.join(' OR '), since, pending ? 0 : PENDING, now, maxItems)
    .map(({ body }) => db.parse(body));
}
