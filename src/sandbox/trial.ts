// Finds out whether this machine has a sandbox, by running a command in one.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../errors/refusal.ts';
import { exitWithin, keepErrors } from '../process/finish.ts';
import { launch } from '../process/launch.ts';
import { statOf } from '../workspace/files.ts';
import type { Place } from '../workspace/types.ts';
import { makeFolder, removeFolder } from './folder.ts';
import { openSandbox } from './open.ts';
import { adviceOn, findTools } from './tools.ts';

const TIMEOUT_MS = 30_000;
const TRIAL =
  'echo >inside; if [ -r ../hidden ] && read -r _ <../hidden; then echo >leaked; fi; (echo >../outside) 2>/dev/null; :';

const working = new Set<string>();

async function tryIn(folder: string, place: Place): Promise<string | undefined> {
  const root = join(folder, 'project');
  mkdirSync(root);
  writeFileSync(join(folder, 'hidden'), 'hidden\n');
  const sandbox = await openSandbox({
    place: { ...place, project: root },
    ...{ root, base: root, outputDir: '', protect: [], needs: {}, run: {} },
    allowed: { network: [], write: [], read: [] },
    onRefused: () => {},
    onNotice: () => {},
  });
  try {
    const running = launch({ shell: '/bin/sh', source: TRIAL, args: ['sh'] }, { cwd: root, env: {}, sandbox });
    const errors = keepErrors(running, Number.POSITIVE_INFINITY);
    const { code, error } = await exitWithin(running, TIMEOUT_MS);
    const said = errors();
    if (code !== 0 || !statOf(join(root, 'inside')))
      return `failed: ${said.trim() || error?.message || 'it ran nothing'}.${adviceOn(said)}`;
    return statOf(join(root, 'leaked')) || statOf(join(folder, 'outside'))
      ? 'ran, and did not confine its command'
      : undefined;
  } finally {
    await sandbox.close();
  }
}

/** Why there is no sandbox here, as the end of a sentence. A success is remembered. */
export async function trySandbox(place: Place): Promise<string | undefined> {
  const tools = findTools(place);
  if (typeof tools === 'string') return tools;
  if (working.has(tools.program)) return undefined;
  const folder = makeFolder(place.home);
  const trouble = await tryIn(folder, place).catch((error: unknown) => `could not be set up: ${messageOf(error)}`);
  await removeFolder(folder);
  if (!trouble) working.add(tools.program);
  return trouble && `${tools.name} ${trouble}`;
}
