// Keeping `serve` running as one of the user's services.
import { rmSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { refuseIfStartedByRun } from '../../access/credentials.ts';
import { messageOf, Refusal } from '../../errors/refusal.ts';
import { readText, statOf, writeWhole, writing } from '../../workspace/files.ts';
import { prepareHome } from '../../workspace/home.ts';
import { EXECUTABLE } from '../../workspace/installation.ts';
import type { Place } from '../../workspace/types.ts';
import { launchd } from './launchd.ts';
import { type Manager, type ServiceCommand, WRITTEN_BY } from './manager.ts';
import { systemd } from './systemd.ts';

/** The variables that the service keeps from this shell: the locale, the agents' folders, the floor and the cluster. */
const KEPT =
  /^(LANG|LC_ALL|TZ|CLAUDE_CONFIG_DIR|(CODEX|COPILOT|GEMINI_CLI|XDG_(CONFIG|DATA))_HOME|PI_CODING_AGENT_DIR|OPENCODE_CONFIG|NODE_EXTRA_CA_CERTS|(TRAMLINE|KEELSON)_WORKFLOW_(PROVIDER|TOOL_DENYLIST)|TRAMLINE_TEMPORAL_(NAMESPACE|QUEUE|SHARED|TLS|TLS_CA|TLS_CERT|TLS_KEY))$/;

export interface ServiceStatus {
  manager: Manager['name'];
  file: string;
  installed: boolean;
  running: boolean;
}

export function managerOf(place: Place): Manager {
  return process.platform === 'darwin' ? launchd(place) : systemd(place);
}

/** `flags` are those of `serve`. */
export function serviceCommand(place: Place, flags: string[]): ServiceCommand {
  // A relative entry would find programs in whichever project a node runs in.
  const folders = [...(place.env.PATH ?? '').split(delimiter), dirname(process.execPath)].filter(isAbsolute);
  const kept = Object.entries(place.env).flatMap(([name, value]) => (KEPT.test(name) && value ? [[name, value]] : []));
  const command: ServiceCommand = {
    words: [process.execPath, EXECUTABLE, 'serve', ...flags],
    cwd: place.project,
    env: { PATH: [...new Set(folders)].join(delimiter), TRAMLINE_HOME: place.home, ...Object.fromEntries(kept) },
    envFile: join(place.home, 'service.env'),
  };
  const odd = [...command.words, command.cwd, ...Object.values(command.env)].find((text) => /\p{Cc}/u.test(text));
  if (odd === undefined) return command;
  throw new Refusal('usage', `A service's file cannot hold the control character in ${JSON.stringify(odd)}.`);
}

function refuseIfForeign({ file }: Manager): void {
  if (!statOf(file) || readText(file).includes(WRITTEN_BY)) return;
  throw new Refusal('conflict', `${file} was not written by Tramline, so it is left alone. Move it away first.`);
}

export function serviceStatus(manager: Manager): ServiceStatus {
  const installed = statOf(manager.file) !== undefined;
  return { manager: manager.name, file: manager.file, installed, running: installed && manager.isRunning() };
}

export function installService(place: Place, manager: Manager, command: ServiceCommand): void {
  // The service would be free of the guards that hold for a run's processes.
  refuseIfStartedByRun(place, 'install the service');
  refuseIfForeign(manager);
  prepareHome(place);
  writing(manager.file, 'Make its folder writable.', () => writeWhole(manager.file, manager.text(command)));
  try {
    manager.start();
  } catch (error) {
    const instead =
      'Where it cannot be used, keep `tramline serve` running another way, or run `tramline wake` from cron.';
    const state = `${manager.file} is written, but ${manager.name} did not start it.`;
    throw new Refusal('failed', `${state} ${messageOf(error)}\n${instead}`);
  }
}

/** False if it was not installed. */
export function uninstallService(place: Place, manager: Manager): boolean {
  refuseIfStartedByRun(place, 'uninstall the service');
  refuseIfForeign(manager);
  if (!statOf(manager.file)) return false;
  manager.remove(() => writing(manager.file, 'Make its folder writable.', () => rmSync(manager.file)));
  return true;
}
