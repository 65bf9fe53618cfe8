import { managerOf, serviceStatus, uninstallService } from '../../service/install/install.ts';
import { findPlace } from '../../workspace/place.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printJson } from '../output.ts';
import { clean, mark } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: {},
  async run(_operands, _flags, call): Promise<number> {
    const place = findPlace(process.cwd(), process.env);
    const manager = managerOf(place);
    const wasInstalled = uninstallService(place, manager);
    if (call.json) return printJson(serviceStatus(manager));
    if (!wasInstalled) return print(['The service is not installed.']);
    return print([`${mark('succeeded')} Stopped the service and deleted ${clean(manager.file)}. The runs are kept.`]);
  },
});
