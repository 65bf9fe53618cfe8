// The `memory` commands, each of which is one call of the API.
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS, wholeNumber } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { showEntries, showEntry } from '../show/memory.ts';
import { oneLine } from '../show/text.ts';

const limit = { value: 'N', help: 'The most entries to show' } as const;
const summary = { value: 'TEXT', help: "The entry's summary" } as const;
const type = { value: 'WORD', help: "The entry's type, such as lesson or decision" } as const;

const limitOf = (text?: string): number | undefined => (text === undefined ? text : wholeNumber('--limit', text));

export const list: AnyCommand = defineCommand({
  operands: [],
  flags: {
    status: { value: 'S', choices: ['pending', 'approved', 'rejected'], help: 'Only entries with this status' },
    limit,
    ...CLUSTER_FLAGS,
  },
  async run(_operands, { status, limit: most }, call): Promise<number> {
    const entries = await (await call.open()).memory.list({ status, limit: limitOf(most) });
    return showEntries(call, entries, `This project's memory has no ${status ? `${status} ` : ''}entry.`);
  },
});

export const search: AnyCommand = defineCommand({
  operands: ['TEXT...'],
  flags: { pending: { help: 'Also search entries that nobody has reviewed' }, limit, ...CLUSTER_FLAGS },
  async run([words], { pending, limit: most }, call): Promise<number> {
    const entries = await (await call.open()).memory.search(words.join(' '), { pending, maxItems: limitOf(most) });
    return showEntries(call, entries, `No approved ${pending ? 'or pending ' : ''}entry has any of those words.`);
  },
});

export const add: AnyCommand = defineCommand({
  operands: ['TEXT...'],
  flags: { summary, type, ...CLUSTER_FLAGS },
  run: async ([words], flags, call) => showEntry(call, await (await call.open()).memory.add(words.join(' '), flags)),
});

export const approve: AnyCommand = defineCommand({
  operands: ['ID'],
  flags: { content: { value: 'TEXT', help: 'Text to replace its content with' }, summary, type, ...CLUSTER_FLAGS },
  run: async ([id], edits, call) => showEntry(call, await (await call.open()).memory.approve(id, edits)),
});

export const reject: AnyCommand = defineCommand({
  operands: ['ID'],
  flags: CLUSTER_FLAGS,
  run: async ([id], _flags, call) => showEntry(call, await (await call.open()).memory.reject(id)),
});

export const forget: AnyCommand = defineCommand({
  operands: ['ID'],
  flags: CLUSTER_FLAGS,
  async run([id], _flags, call): Promise<number> {
    const entry = await (await call.open()).memory.forget(id);
    return call.json ? printJson(entry) : print([`Forgot ${entry.memoryId}: ${oneLine(entry.summary)}`]);
  },
});
