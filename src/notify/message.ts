import { stripVTControlCharacters } from 'node:util';
import type { Core } from '../app/core.ts';
import { recordOf } from '../app/show-record.ts';
import { Display } from '../app/show-value.ts';
import { writeJson } from '../expression/json.ts';
import { briefly } from '../record/brief.ts';
import type { RunRecord } from '../record/record.ts';
import { mask } from '../runtime/secrets.ts';
import type { StoredRun } from '../store/store.ts';
import type { Message, Subject } from './types.ts';

const LONGEST_TITLE_BYTES = 200;
const LONGEST_TEXT_BYTES = 16_000;
/** Control characters but for tab and newline, and the marks that reverse the direction of text. */
const CONTROLS = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const ENDINGS = { succeeded: 'succeeded', failed: 'failed', cancelled: 'was cancelled' };

/** The start of a text, in at most this many bytes of UTF-8, with no character cut in half. */
export function within(bytes: number, text: string): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes - Buffer.byteLength('…')));
  return `${text.slice(0, read)}…`;
}

const plain = (text: string): string => stripVTControlCharacters(text).replace(CONTROLS, '').trim();

/** Taking a colour code out of the middle of a credential makes it whole, so masking comes after that and before the cut. */
function words(title: string, text: string, masked: (text: string) => string): Pick<Message, 'title' | 'text'> {
  return {
    title: within(LONGEST_TITLE_BYTES, masked(plain(title)).replace(/\s+/g, ' ')),
    text: within(LONGEST_TEXT_BYTES, masked(plain(masked(text)))),
  };
}

/** Nothing if the run has been pruned. */
export function runOf({ store }: Core, subject: Subject): StoredRun | undefined {
  return 'run' in subject ? store.withPrefix(subject.run)[0] : undefined;
}

/** Nothing if the run has been pruned. `recordOfRun` lets many messages about one run share its record. */
export function messageFor(
  core: Core,
  subject: Subject,
  recordOfRun: (run: StoredRun) => RunRecord,
): Message | undefined {
  const { event } = subject;
  if (subject.event === 'trigger-failed') {
    const { trigger, error } = subject;
    const title = `The trigger ${trigger.name} of ${trigger.workflow} failed`;
    return { event, ...words(title, error, (text) => mask(text, core.secrets)), path: '/triggers', trigger };
  }
  const run = runOf(core, subject);
  if (!run) return undefined;
  const show = new Display(core, run);
  const masked = (text: string): string => show.mask(text);
  const about = { event, path: `/runs/${run.id}`, record: writeJson(briefly(recordOfRun(run))) };
  if (subject.event !== 'waiting')
    return { ...about, ...words(`${run.workflow} ${ENDINGS[subject.event]}`, subject.error ?? '', masked) };
  const { gate, question } = subject;
  return { ...about, gate, ...words(`${run.workflow} is waiting at ${gate}`, show.text(question), masked) };
}

/** Reads each run's record once. */
export function recordReader(core: Core): (run: StoredRun) => RunRecord {
  const records = new Map<string, RunRecord>();
  return (run) => {
    const record = records.get(run.id) ?? recordOf(core, run);
    records.set(run.id, record);
    return record;
  };
}
