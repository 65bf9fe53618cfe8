import * as fs from 'node:fs';
import { join } from 'node:path';

const TOOLS =
  `awk basename bash cat chmod cp cut dash date diff dirname env find git grep head kill ln ls mkdir mktemp mv
od ps pwd rm sed seq setsid sh sha256sum shasum sleep sort tail tar tee touch tr uname wc xargs yes`.split(/\s+/);

// Naming each tool keeps an agent that is installed beside them out of reach.
export function linkSystemTools(bin) {
  for (const tool of TOOLS) {
    const found = ['/usr/bin', '/bin', '/usr/local/bin'].map((folder) => join(folder, tool)).find(fs.existsSync);
    if (found) fs.symlinkSync(found, join(bin, tool));
  }
}
