import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../errors/refusal.ts';
import type { Source } from '../workflow/source.ts';
import type { Summary } from '../workflow/summary.ts';
import { digestOf, writeWhole } from './files.ts';
import { version } from './installation.ts';
import type { Place } from './types.ts';

/** Parsing this many files takes about as long as opening the cache, so a small catalog never has one. */
const UNCACHED_FILES = 20;
/** Raise it when a summary gains a field. */
const FORMAT = 2;

export interface SummaryCache {
  summaryOf(source: Source): Summary;
  /** Keeps what was asked for since it was opened, and nothing else. */
  save(): void;
}

/** Parsing is most of the time of listing a large catalog. Keys are digests of the text, so no entry can be stale. */
export function openSummaryCache(place: Place, summarize: (source: Source) => Summary): SummaryCache {
  const file = (): string => join(place.home, 'cache', `catalog-${digestOf(place.project).slice(0, 16)}.json`);
  const used = new Map<string, Summary>();
  let stored: Map<string, Summary> | undefined;
  let asked = 0;
  return {
    summaryOf(source: Source): Summary {
      if (++asked <= UNCACHED_FILES) return summarize(source);
      stored ??= readStored(file());
      const key = digestOf(`${FORMAT}\0${source.dialect}\0${source.file}\0${source.text}`);
      const summary = stored.get(key) ?? summarize(source);
      used.set(key, summary);
      return summary;
    },
    save(): void {
      if ([...used.keys()].every((key) => stored?.has(key))) return;
      try {
        writeWhole(file(), JSON.stringify({ version: version(), summaries: [...used] }));
      } catch (error) {
        // A full or read-only disk only makes the next listing slower.
        if (!codeOf(error)) throw error;
      }
    },
  };
}

function readStored(file: string): Map<string, Summary> {
  try {
    const stored = JSON.parse(readFileSync(file, 'utf8'));
    return new Map(stored.version === version() ? stored.summaries : []);
  } catch {
    return new Map();
  }
}
