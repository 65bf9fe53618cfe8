import { join } from 'node:path';
import { quoteFor } from '../../expression/quote.ts';
import { userFolder } from '../../workspace/place.ts';
import type { Place } from '../../workspace/types.ts';
import { ask, type Manager, order, type ServiceCommand, WRITTEN_BY } from './manager.ts';

const LABEL = 'tramline.serve';
/** launchd reads no file of variables, so a shell does. */
const WITH_ENV_FILE = 'set -a; [ ! -f "$0" ] || . "$0"; exec "$@"';

const string = (text: string): string =>
  `<string>${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}</string>`;

/** It names no `StandardOutPath`, because the server prints a token there. */
function plistText({ words, cwd, env, envFile }: ServiceCommand, log: string): string {
  const program = ['/bin/sh', '-c', WITH_ENV_FILE, envFile, ...words].map((word) => `    ${string(word)}`);
  const variables = Object.entries(env).map(([name, value]) => `    <key>${name}</key>${string(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ${WRITTEN_BY} -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(LABEL)}
  <key>ProgramArguments</key>
  <array>
${program.join('\n')}
  </array>
  <key>WorkingDirectory</key>${string(cwd)}
  <key>EnvironmentVariables</key>
  <dict>
${variables.join('\n')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ExitTimeOut</key><integer>60</integer>
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
}

export function launchd({ env, home }: Place): Manager {
  const file = join(userFolder(env), 'Library', 'LaunchAgents', `${LABEL}.plist`);
  const log = join(home, 'service.log');
  const domain = `gui/${process.getuid?.()}`;
  const described = (): string | undefined => ask(env, 'launchctl', 'print', `${domain}/${LABEL}`);
  function unload(): void {
    if (described() === undefined) return;
    order(env, 'launchctl', 'bootout', `${domain}/${LABEL}`);
    // `bootout` returns while the server is still stopping, and `bootstrap` fails until it has stopped.
    for (const deadline = Date.now() + 65_000; described() !== undefined && Date.now() < deadline; )
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  }
  return {
    name: 'launchd',
    file,
    logs: `tail ${quoteFor('bare', log)}`,
    advice: [],
    text: (command) => plistText(command, log),
    start(): void {
      unload();
      order(env, 'launchctl', 'bootstrap', domain, file);
    },
    remove(removeFile): void {
      unload();
      removeFile();
    },
    isRunning: () => /^\s*state = running$/m.test(described() ?? ''),
  };
}
