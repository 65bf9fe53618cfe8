import { resolve } from 'node:path';
import { publicUrlOf } from '../../access/address.ts';
import { installService, managerOf, serviceCommand, serviceStatus } from '../../service/install/install.ts';
import { findPlace } from '../../workspace/place.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { LISTEN_FLAGS, whereOf } from '../serve-flags.ts';
import { clean, commandLine, mark } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: { print: { help: 'Only show the file' }, ...LISTEN_FLAGS, ...CLUSTER_FLAGS },
  async run(_operands, flags, call): Promise<number> {
    const place = findPlace(process.cwd(), process.env);
    // A service that refused its own flags would restart for ever.
    await publicUrlOf(place, whereOf(flags));
    const given: Record<string, unknown> = { ...flags, shared: flags.shared && resolve(flags.shared) };
    const passed = Object.keys({ ...LISTEN_FLAGS, ...CLUSTER_FLAGS }).filter((name) => given[name] !== undefined);
    const service = serviceCommand(
      place,
      passed.flatMap((name) => [`--${name}`, String(given[name])]),
    );
    const manager = managerOf(place);
    if (flags.print) {
      const text = manager.text(service);
      return call.json ? printJson({ manager: manager.name, file: manager.file, text }) : print([text.trimEnd()]);
    }
    installService(place, manager, service);
    if (call.json) return printJson(serviceStatus(manager));
    return print([
      `${mark('succeeded')} Installed and started ${clean(manager.file)}`,
      `It has this shell's PATH and none of its credentials. Put those that runs need in ${clean(service.envFile)}.`,
      ...manager.advice,
      `To sign a browser in: ${commandLine('login')}`,
    ]);
  },
});
