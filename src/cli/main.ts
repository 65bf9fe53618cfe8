import type { Tramline } from '../app/api.ts';
import { openApi } from './open.ts';
import { exit, guardOutput } from './output.ts';
import { parseArguments, wantsJson } from './parse.ts';
import { COMMANDS } from './table.ts';

async function dispatch(argv: string[], json: boolean): Promise<number> {
  const name = [argv.slice(0, 2).join(' '), argv[0] ?? ''].find((words) => COMMANDS.has(words)) ?? '';
  const entry = COMMANDS.get(name);
  if (!entry) return (await import('./help.ts')).withoutCommand(argv, json);

  const { command } = await entry[1]();
  const parsed = await parseArguments(name, command, argv.slice(name === argv[0] ? 1 : 2));
  if (parsed === 'help') return (await import('./help.ts')).showCommand(name, json);

  const address = process.env.TRAMLINE_TEMPORAL_ADDRESS;
  if (parsed.flags.temporal !== undefined) (await import('./show/text.ts')).repeatClusterFlags(parsed.flags);
  else if (address && 'temporal' in command.flags) parsed.flags.temporal = address;

  let api: Tramline | undefined;
  const open = async (): Promise<Tramline> => {
    api ??= await openApi(parsed.flags);
    return api;
  };
  try {
    return await command.run(parsed.operands, parsed.flags, { json, wait: !parsed.flags['no-wait'], open });
  } finally {
    await api?.close();
  }
}

function main(argv: string[]): Promise<void> {
  const json = wantsJson(argv);
  guardOutput();
  // So that `tramline --json status` works as well as `tramline status --json`.
  const words = argv[0] === '--json' ? argv.slice(1) : argv;
  return dispatch(words, json)
    .catch(async (error: unknown) => (await import('./show/error.ts')).showError(error, json))
    .then(exit);
}

void main(process.argv.slice(2));
