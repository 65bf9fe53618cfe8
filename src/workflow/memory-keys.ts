// The keys `memory` and `notebook` of a node or a step. They are keelson's, and so are spelt as it spells them.
import { amount, count, filledText, flag, keys, nested, nestedList, oneOf, requiredText, text, texts } from './key.ts';

const on = oneOf('With always, a node that fails or is cancelled drafts one too.', ['success', 'always']);

export const LIMITS = keys({
  maxItems: count('The most entries to give. 10 by default.'),
  recencyDays: count('Only entries that are at most this many days old.'),
});

const moreWords = texts('More words for the query.');
export const ENTITIES = keys({ repos: moreWords, files: moreWords, cves: moreWords, topics: moreWords });

export const RECALL = keys({
  query: requiredText('Any text. An entry needs only some of its words.', 'the text to search for'),
  entities: nested(ENTITIES),
  limits: nested(LIMITS),
  pending: flag("Also give entries that nobody has reviewed. That is the default in keelson's dialect."),
});

export const SOURCE_REF = keys({
  kind: requiredText('What sort of thing it is, such as issue.', 'what sort of thing it is, such as issue'),
  uri: requiredText('Where it is. It may hold references.', 'where it is'),
  title: text('Its name.'),
  sourceTimestamp: text('When it was written.'),
});

export const WRITEBACK = keys({
  on,
  type: filledText('What sort of entry it is. lesson by default.', 'a word such as lesson or decision'),
  summary: text("One line. The content's first line by default."),
  content: text("What was learned. It may read the node's own output, and is cut at 4,096 characters."),
  sourceRefs: nestedList(SOURCE_REF),
  confidence: amount('From 0 to 1, for the person who reviews it.'),
  staleAfterDays: count('It is not recalled after this many days.'),
});

export const HOOKS = keys({ recall: nested(RECALL), writeback: nested(WRITEBACK) });

export const NOTEBOOK = keys({
  append: requiredText('The content of an entry of the type work_log.', 'the text to note'),
  section: text("The entry's summary."),
  on,
});

export const MEMORY = keys({ memory: nested(HOOKS), notebook: nested(NOTEBOOK) });
