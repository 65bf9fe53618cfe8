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

export type RecordReader = (run: StoredRun) => { whole: RunRecord; brief: string };

/** Reads each run's record once, since a fan-out may open a thousand gates in one commit. */
export function recordReader(core: Core): RecordReader {
  const records = new Map<string, ReturnType<RecordReader>>();
  return (run) => {
    const known = records.get(run.id);
    if (known) return known;
    const whole = recordOf(core, run);
    const read = { whole, brief: writeJson(briefly(whole)) };
    records.set(run.id, read);
    return read;
  };
}

/** Nothing if the run has been pruned, or is a trial of an evaluation. */
export function messageFor(core: Core, subject: Subject, read: RecordReader): Message | undefined {
  const { event } = subject;
  if (subject.event === 'trigger-failed') {
    const { trigger, error } = subject;
    const title = `The trigger ${trigger.name} of ${trigger.workflow} failed`;
    return { event, ...words(title, error, (text) => mask(text, core.secrets)), path: '/triggers', trigger };
  }
  const run = runOf(core, subject);
  if (!run || run.setup.labels?.eval !== undefined) return undefined;
  const show = new Display(core, run);
  const masked = (text: string): string => show.mask(text);
  const about = { event, path: `/runs/${run.id}`, record: read(run).brief };
  if (subject.event !== 'waiting')
    return { ...about, ...words(`${run.workflow} ${ENDINGS[subject.event]}`, subject.error ?? '', masked) };
  const { gate, question } = subject;
  return { ...about, gate, ...words(`${run.workflow} is waiting at ${gate}`, show.text(question), masked) };
}
