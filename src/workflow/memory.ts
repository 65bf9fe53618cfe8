// Reads the `memory` and `notebook` of a node or a step.
import type { Template } from '../expression/types.ts';
import { type Fields, present } from './fields.ts';
import { readAll, type TextKey } from './key.ts';
import { ENTITIES, HOOKS, LIMITS, MEMORY, NOTEBOOK, RECALL, SOURCE_REF, WRITEBACK } from './memory-keys.ts';
import type { NodeMemory, Recall, Writeback } from './model.ts';

/** A hundred years. A date much further off cannot be written. */
const MOST_DAYS = 36_500;

export interface MemoryReading {
  /** Compiles text in the shape's own way. Text that is read `afterwards` may name the node's own output. */
  compile(fields: Fields, key: string, text: string, afterwards?: true): Template;
  recallsPending?: boolean;
}

function templateOf(reading: MemoryReading, fields: Fields, key: TextKey, afterwards?: true): Template {
  return reading.compile(fields, key.name, key.read(fields) ?? '', afterwards);
}

function readRecall(reading: MemoryReading, fields: Fields): Recall {
  const [entities, limits] = [RECALL.entities.read(fields), RECALL.limits.read(fields)];
  const moreWords = Object.values(entities ? readAll(ENTITIES, entities) : {}).flatMap((words) => words ?? []);
  const recall = {
    query: [...templateOf(reading, fields, RECALL.query), ...moreWords.map((word) => ` ${word}`)],
    limits: present({
      ...(limits && readAll(LIMITS, limits)),
      pending: RECALL.pending.read(fields) ?? reading.recallsPending,
    }),
  };
  fields.finish();
  return recall;
}

function readWriteback(reading: MemoryReading, fields: Fields): Writeback {
  if (!fields.has('summary')) fields.require('content', "what was learned, such as the node's own output");
  const sourceRefs = (WRITEBACK.sourceRefs.read(fields) ?? []).map((source) => {
    const { uri, ...rest } = readAll(SOURCE_REF, source);
    return present({ ...rest, uri: reading.compile(source, 'uri', uri, true) });
  });
  const [confidence, days] = [WRITEBACK.confidence.read(fields), WRITEBACK.staleAfterDays.read(fields)];
  if (confidence !== undefined && confidence > 1) fields.wrong('confidence', 'a number from 0 to 1');
  const writeback: Writeback = present({
    under: 'writeback',
    on: WRITEBACK.on.read(fields) ?? 'success',
    entryType: WRITEBACK.type.read(fields) ?? 'lesson',
    summary: templateOf(reading, fields, WRITEBACK.summary, true),
    content: templateOf(reading, fields, WRITEBACK.content, true),
    sourceRefs,
    confidence,
    staleAfterDays: days && Math.min(days, MOST_DAYS),
  });
  fields.finish();
  return writeback;
}

function readNotebook(reading: MemoryReading, fields: Fields): Writeback {
  const { append, section = '', on = 'success' } = readAll(NOTEBOOK, fields);
  const content = reading.compile(fields, 'append', append, true);
  return { under: 'notebook', on, entryType: 'work_log', summary: [section], content, sourceRefs: [] };
}

export function readMemory(reading: MemoryReading, fields: Fields): NodeMemory | undefined {
  const [hooks, notebook] = [MEMORY.memory.read(fields), MEMORY.notebook.read(fields)];
  if (!hooks && !notebook) return undefined;
  const [recall, writeback] = hooks ? [HOOKS.recall.read(hooks), HOOKS.writeback.read(hooks)] : [];
  hooks?.finish();
  if (hooks && !recall && !writeback)
    fields.warn('memory', 'unhonoured-key', '"memory" does nothing here. Give it "recall" or "writeback".');
  return present({
    recall: recall && readRecall(reading, recall),
    writebacks: [
      ...(writeback ? [readWriteback(reading, writeback)] : []),
      ...(notebook ? [readNotebook(reading, notebook)] : []),
    ],
  });
}
