// A node's recall and its writebacks.
import { render } from '../../engine/binding.ts';
import type { MemoryOutcome, RecallRequest, WritebackRequest } from '../../engine/memory/requests.ts';
import { addressOf } from '../../engine/scope.ts';
import { cut, DAY_MS, holdsSecret, LONGEST_TEXT, newEntry } from '../../memory/entry.ts';
import { localMemory } from '../../memory/location.ts';
import { openStore, readMemory } from '../../memory/open.ts';
import type { MemoryEntry, RecalledEntry } from '../../record/memory.ts';
import type { Job, RunContext } from '../context.ts';

function asRecalled({ memoryId, type, summary, content, status, createdAt }: MemoryEntry): RecalledEntry {
  return { memoryId, type, summary, content, status, createdAt };
}

export function performRecall({ run }: Job, { query, limits }: RecallRequest): MemoryOutcome {
  const { memory = localMemory(run.place), values } = run;
  const found = memory === 'none' ? [] : readMemory(memory, (store) => store.search(values.read(query), limits));
  return { type: 'recall', entries: values.write(JSON.stringify(found.map(asRecalled)), true), count: found.length };
}

/** Why a run that is only a rehearsal teaches the project nothing. */
function rehearsalOf({ setup }: RunContext): string | undefined {
  if (setup.labels && Object.hasOwn(setup.labels, 'eval')) return 'the run is a trial of an evaluation';
  return setup.answers && 'the run uses --answers';
}

export function performWriteback({ run, key, hider }: Job, request: WritebackRequest): MemoryOutcome {
  const { memory = localMemory(run.place), values, runSecrets } = run;
  const dropped = (why: string): MemoryOutcome => ({
    type: 'writeback',
    notices: [`The memory entry of its ${request.under} was dropped, because ${why}.`],
  });
  const texts = { summary: render(request.summary, values).trim(), content: render(request.content, values).trim() };
  const sourceRefs = request.sourceRefs.map((source) => ({ ...source, uri: render(source.uri, values) }));
  if (memory === 'none') return dropped('this is a test');
  const rehearsal = rehearsalOf(run);
  if (rehearsal) return dropped(rehearsal);
  if (!texts.summary && !texts.content) return dropped('its text is empty');
  // The whole text is searched, because the cut could leave half of a secret.
  const whole = [request.entryType, texts.summary, texts.content, ...sourceRefs.flatMap(Object.values)].join('\n');
  runSecrets.refresh();
  if (holdsSecret(whole, runSecrets.toMaskIn(whole)) || hider?.mayHaveHidden(whole))
    return dropped('its text holds a secret');

  const now = Date.now();
  const { entryType: type, workflow, confidence, staleAfterDays } = request;
  const entry = newEntry(
    {
      type,
      summary: cut(texts.summary),
      content: cut(texts.content),
      run: run.id,
      workflow,
      node: addressOf(key.scope, key.node),
      confidence,
      sourceRefs: sourceRefs.map((source) => ({ ...source, uri: cut(source.uri) })),
      staleAt: staleAfterDays === undefined ? null : new Date(now + staleAfterDays * DAY_MS).toISOString(),
    },
    now,
  );
  const { memoryId } = openStore(memory).add(entry, `${run.id} ${request.origin}`);
  const notices = Object.entries(texts)
    .filter(([, text]) => cut(text) !== text)
    .map(([name]) => `The ${name} of its memory entry was cut at ${LONGEST_TEXT.toLocaleString('en')} characters.`);
  return { type: 'writeback', drafted: { memoryId, known: memoryId !== entry.memoryId || undefined }, notices };
}
