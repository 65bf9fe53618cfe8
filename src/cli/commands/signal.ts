import { Refusal } from '../../errors/refusal.ts';
import { startOf } from '../../errors/shorten.ts';
import { parseJson } from '../../expression/json.ts';
import { jsonFault } from '../../expression/json-fault.ts';
import type { Json } from '../../expression/types.ts';
import { carry } from '../carry.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CARRY_FLAGS } from '../flags.ts';
import { readText } from '../start-options.ts';

function payloadOf(given: string | undefined, file: string | undefined): Json | undefined {
  if (given !== undefined && file !== undefined)
    throw new Refusal('usage', 'Give --payload or --payload-file, not both.');
  const text = file === undefined ? given : readText('--payload-file', file);
  const payload = text === undefined ? undefined : parseJson(text);
  if (text === undefined || payload !== undefined) return payload;
  const example = `Write it as in '{"state": "green"}', or '"text"'.`;
  const { line, cause } = jsonFault(text);
  throw new Refusal('usage', `The payload is not JSON: ${startOf(text, 100)}\nLine ${line}: ${cause}. ${example}`);
}

export const command: AnyCommand = defineCommand({
  operands: ['RUN', 'EVENT'],
  flags: {
    payload: { value: 'JSON', help: "Data for the wait's output, of at most 1 MiB" },
    'payload-file': { value: 'PATH', help: 'The same, from a file' },
    id: { value: 'ID', help: 'A second signal with this id changes nothing' },
    ...CARRY_FLAGS,
  },
  run([run, event], flags, call): Promise<number> {
    const payload = payloadOf(flags.payload, flags['payload-file']);
    return carry(call, (runs) => runs.signal(run, event, { payload, id: flags.id }));
  },
});
