import { isAbsolute, join } from 'node:path';
import { userFolder } from '../../workspace/place.ts';
import type { Place } from '../../workspace/types.ts';
import { ask, type Manager, order, type ServiceCommand, WRITTEN_BY } from './manager.ts';

const UNIT = 'tramline.service';

/** systemd expands % in every setting, and $ in a command's arguments. */
const literal = (text: string): string => text.replaceAll('%', '%%');
const quoted = (text: string): string => `"${literal(text).replace(/["\\]/g, '\\$&')}"`;
const argument = (word: string): string => quoted(word).replaceAll('$', () => '$$');

function unitText({ words: [program = '', ...args], cwd, env, envFile }: ServiceCommand): string {
  const variables = Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`);
  // A path takes no quotes, so a last space or backslash needs a slash after it. `EnvironmentFile` is a pattern.
  return `# ${WRITTEN_BY}
[Unit]
Description=Tramline: triggers, sleeping runs and the browser app
StartLimitIntervalSec=0

[Service]
ExecStart=${[quoted(program), ...args.map(argument)].join(' ')}
WorkingDirectory=${literal(cwd).replace(/[\s\\]$/, '$&/')}
${variables.join('\n')}
EnvironmentFile=-${literal(envFile).replace(/[*?[\\]/g, '\\$&')}
Restart=always
RestartSec=5
# Only the server is told to stop, so that it can give its nodes time to end.
KillMode=mixed
# A node that runs out of memory fails alone.
OOMPolicy=continue
# The server prints a token, which must not reach the journal.
StandardOutput=null
StandardError=journal

[Install]
WantedBy=default.target
`;
}

export function systemd({ env }: Place): Manager {
  const given = env.XDG_CONFIG_HOME;
  const folder = given && isAbsolute(given) ? given : join(userFolder(env), '.config');
  const systemctl = (...args: string[]): void => order(env, 'systemctl', '--user', ...args);
  return {
    name: 'systemd',
    file: join(folder, 'systemd', 'user', UNIT),
    logs: 'journalctl --user -u tramline',
    advice: ['To keep it running while you are logged out: loginctl enable-linger'],
    text: unitText,
    start(): void {
      systemctl('daemon-reload');
      systemctl('enable', UNIT);
      systemctl('restart', UNIT);
    },
    remove(removeFile): void {
      // With no systemd to talk to, as in a container, nothing is running and the file can simply go.
      const isThere = ask(env, 'systemctl', '--user', 'daemon-reload') !== undefined;
      if (isThere) systemctl('disable', '--now', UNIT);
      removeFile();
      if (isThere) systemctl('daemon-reload');
    },
    isRunning: () => ask(env, 'systemctl', '--user', 'is-active', UNIT) !== undefined,
  };
}
