// A recall among 100,000 entries, to the bare FTS5 query that ranks the same words in the same index.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openTramline } from 'tramline';
import { median, report } from './support.mjs';

const ENTRIES = 100_000;
const VOCABULARY = 20_000;
const ROUNDS = 21;
const DAY_MS = 86_400_000;
const { DatabaseSync } = createRequire(import.meta.url)(
  process.versions.sqlite ? 'node:sqlite' : '@photostructure/sqlite',
);

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
// As in real text, the nth commonest word is about 1/n as common as the first.
const words = (count) => Array.from({ length: count }, () => `w${Math.floor(VOCABULARY ** random())}`).join(' ');

/** One transaction, where the API would sync each entry to disk. */
function fill(db, model) {
  const entries = db.prepare("INSERT INTO entries VALUES (?, ?, ?, ?, NULL, '', '', ?)");
  const index = db.prepare('INSERT INTO words (rowid, summary, content) VALUES (?, ?, ?)');
  db.exec('BEGIN');
  for (let n = 0; n < ENTRIES; n++) {
    const entry = {
      ...model,
      memoryId: `${n}`,
      summary: words(6),
      content: words(50),
      status: n % 10 ? 'approved' : 'pending',
    };
    const created = Math.round(Date.now() - 365 * DAY_MS * (1 - n / ENTRIES));
    // One in five expires. The rowid's flags are those of src/memory/tables.ts.
    const stale = n % 5 === 1 ? created + 180 * DAY_MS : null;
    entries.run(created, entry.memoryId, entry.status, stale, JSON.stringify(entry));
    index.run(created * 4 + (entry.status === 'pending' ? 1 : 0) + (stale ? 2 : 0), entry.summary, entry.content);
  }
  db.exec('COMMIT');
}

async function timed(work) {
  const start = performance.now();
  const found = await work();
  if (found.length !== 10) throw new Error(`A query gave ${found.length} entries.`);
  return performance.now() - start;
}

const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));
const tramline = openTramline({ cwd: root, env: { HOME: root, TRAMLINE_HOME: join(root, 'home') } });
try {
  const model = await tramline.memory.add('The first entry makes the file.');
  const folder = join(tramline.home, 'memory');
  const db = new DatabaseSync(join(folder, readdirSync(folder)[0], 'memory.db'));
  fill(db, model);
  const bare = db.prepare('SELECT summary, content FROM words WHERE words MATCH ? ORDER BY rank LIMIT 10');
  const matches = db.prepare('SELECT count(*) AS count FROM words WHERE words MATCH ?');
  const queries = { common: 'w3 w40 w500 w6000', ordinary: 'w300 w900 w2500 w7000', rare: 'w15000 w17000 w19000' };
  for (const [name, text] of Object.entries(queries)) {
    const query = text.replaceAll(' ', ' OR ');
    const pairs = [];
    for (let round = 0; round < ROUNDS; round++)
      pairs.push([await timed(() => tramline.memory.search(text)), await timed(() => bare.all(query))]);
    const [recall, floor] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
    const beside = `${recall.toFixed(2)} ms to ${floor.toFixed(2)} ms, ${matches.get(query).count} matches`;
    report(`A recall of ${name} words, to a bare query`, recall / floor, 2, beside);
  }
  db.close();
} finally {
  await tramline.close();
  rmSync(root, { recursive: true, force: true });
}
