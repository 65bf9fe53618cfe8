import { managerOf, serviceStatus } from '../../service/install/install.ts';
import { findPlace } from '../../workspace/place.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printJson } from '../output.ts';
import { clean, commandLine, mark } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: {},
  async run(_operands, _flags, call): Promise<number> {
    const manager = managerOf(findPlace(process.cwd(), process.env));
    const status = serviceStatus(manager);
    if (call.json) return printJson(status);
    if (!status.installed)
      return print([`The service is not installed. Install it with: ${commandLine('service', 'install')}`]);
    return print([
      status.running
        ? `${mark('running')} The service is running.`
        : `${mark('failed')} The service is installed, but is not running.`,
      `File: ${clean(status.file)}`,
      `Its messages: ${clean(manager.logs)}`,
    ]);
  },
});
