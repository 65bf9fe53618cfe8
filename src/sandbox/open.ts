// Sets up one node's sandbox, and takes it down again.
import { mkdirSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { Confiner } from '../process/types.ts';
import { isInside, realPath } from '../workspace/files.ts';
import { showAgentFolder, showIgnoreFile } from './agent-folder.ts';
import { bubblewrapArguments } from './bubblewrap.ts';
import { proxyVariables } from './environment.ts';
import { allowFiles, protectFiles, type Site, siteOf } from './files.ts';
import { makeFolder, removeFolder } from './folder.ts';
import { allowOwnBranch, allowRepository, writeGitSettings } from './git.ts';
import { OWN_FOLDER, throughInit } from './init.ts';
import { listenInFolder, listenOnLoopback, type Ports } from './network.ts';
import { problemWithRoot } from './paths.ts';
import { releaseAll, sweep } from './placeholders.ts';
import { PrivateGit } from './private-git.ts';
import { Protection } from './protect.ts';
import { Gateway } from './proxy.ts';
import { listeningPorts, seatbeltProfile } from './seatbelt.ts';
import { findTools, type Tools } from './tools.ts';
import type { Cleanup, Paths, Sandbox, SandboxRequest } from './types.ts';
import { undoneFolder } from './undone.ts';
import type { View } from './view.ts';

export interface Layout {
  view: View;
  /** The real folder that holds the node's sockets and git config. */
  own: string;
  variables: { TMPDIR: string; GIT_CONFIG_GLOBAL: string };
  privateGit?: PrivateGit;
}

/** Runs each, the last first, and then throws the first failure. */
async function undo(cleanups: Cleanup[]): Promise<void> {
  const failures: unknown[] = [];
  for (const cleanup of cleanups.splice(0).reverse()) {
    try {
      await cleanup();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}

/** Shows a folder of the sandbox's own, and gives the path at which the node sees it. */
function showOwn(view: View, source: string, at: string | undefined): string {
  mkdirSync(source);
  view.rules.set(at ?? source, { access: 'write', source: at && source });
  return at ?? source;
}

function protectionFor(
  request: SandboxRequest,
  site: Site,
  view: View,
  folder: string,
  cleanups: Cleanup[],
  canMount: boolean,
): Protection {
  const protection = new Protection(view, folder, canMount);
  cleanups.push(async () => {
    const aside = join(undoneFolder(request.place.home), basename(folder));
    const changed = (await protection.restore(aside)).map((path) => relative(site.root, path));
    const why = `because that would run outside the sandbox. It is kept in ${aside}.`;
    if (changed.length > 0) request.onNotice(`What was written to ${changed.join(', ')} was undone, ${why}`);
  });
  return protection;
}

/** Only bubblewrap `canMount`. The caller must have `privateGit` leave. */
export function layOut(request: SandboxRequest, platform: string, cleanups: Cleanup[]): Layout {
  const { place, needs } = request;
  const canMount = platform === 'linux';
  const folder = makeFolder(place.home);
  cleanups.push(async () => void (await Promise.all([releaseAll(folder), removeFolder(folder)])));
  const site = siteOf(request, platform);
  const view = site.system.copy();
  const temp = showOwn(view, join(folder, 'tmp'), canMount ? '/tmp' : undefined);
  const own = join(folder, 'own');
  const ownInside = showOwn(view, own, canMount ? OWN_FOLDER : undefined);
  const written = allowFiles(request, site, view);
  const protection = protectionFor(request, site, view, folder, cleanups, canMount);
  protectFiles(request, site, written, view, protection);
  for (const agent of needs.agentFolders ?? [])
    cleanups.push(showAgentFolder(agent, view, canMount ? folder : undefined));
  if (canMount && needs.ignoreFile)
    for (const top of new Set([site.root, realPath(request.base)]))
      showIgnoreFile(join(top, needs.ignoreFile), view, folder);
  const gitConfig = writeGitSettings(site.gitSettings, protection.held, own, ownInside);
  const layout = { view, own, variables: { TMPDIR: temp, GIT_CONFIG_GLOBAL: gitConfig } };
  const git = needs.isReadOnly ? undefined : site.git;
  if (git && git.own === git.common) allowRepository(git, view, protection);
  else if (git && !canMount) allowOwnBranch(git, view, protection);
  else if (git && isInside(git.common, git.own)) return { ...layout, privateGit: PrivateGit.join(git, place) };
  return layout;
}

function confinerOf(
  tools: Tools,
  { view, variables }: Layout,
  ports: Ports,
  network: string[],
  more: Paths = {},
): Confiner {
  return {
    wrap(command, { cwd, env: given }): ReturnType<Confiner['wrap']> {
      const shown = view.copy();
      for (const path of more.write ?? []) shown.allow(path, 'write');
      for (const path of more.read ?? []) shown.allow(path, 'read');
      const inside = { ...variables, ...given, ...proxyVariables(ports.proxy, network), PWD: cwd };
      const isSeatbelt = tools.name === 'Seatbelt';
      const { words, env } = throughInit(tools.perl, isSeatbelt ? [] : ports.all, command, inside);
      const closed = isSeatbelt ? listeningPorts().filter((port) => !ports.all.includes(port)) : [];
      const options = isSeatbelt
        ? ['-p', seatbeltProfile(shown, closed, variables.TMPDIR)]
        : bubblewrapArguments(shown, cwd);
      // When bubblewrap dies, all inside is killed at once. So it ignores the signals that ask the node to stop.
      const source = `trap '' INT TERM;exec "$0" "$@"`;
      const args = [tools.program, ...options, ...words];
      return { command: { shell: '/bin/sh', source, args }, env };
    },
  };
}

async function setUp(request: SandboxRequest, tools: Tools, cleanups: Cleanup[]): Promise<Sandbox> {
  const { place, allowed, needs } = request;
  const programs = [...(needs.programs ?? []), tools.perl];
  const layout = layOut({ ...request, needs: { ...needs, programs } }, process.platform, cleanups);
  const { view, privateGit } = layout;
  let withFolder: ((out: string) => Confiner) | undefined;
  if (privateGit) {
    cleanups.push(() => privateGit.leave(withFolder));
    await privateGit.show(view);
  }
  if (needs.cwd && !view.accessTo(realPath(needs.cwd)))
    throw new Error(`Its folder ${needs.cwd} is outside its sandbox. List it in sandbox.write or sandbox.read.`);
  const network = [...allowed.network, ...(needs.network ?? [])];
  const gateway = new Gateway(network, place.env, request.onRefused);
  cleanups.push(() => gateway.close());
  const ports = await (tools.name === 'Seatbelt'
    ? listenOnLoopback(gateway, cleanups)
    : listenInFolder(gateway, layout.own, cleanups));
  const confiner = (more?: Paths): Confiner => confinerOf(tools, layout, ports, network, more);
  withFolder = (out) => confiner({ write: [out] });
  return {
    ...confiner(),
    with: confiner,
    mayRead: (path) => view.accessTo(path) !== undefined,
    mayReach: (host) => gateway.allows(host),
    close: () => undo(cleanups),
  };
}

export async function openSandbox(request: SandboxRequest): Promise<Sandbox> {
  const tools = findTools(request.place);
  if (typeof tools === 'string') throw new Error(`It needs a sandbox, and ${tools}`);
  const problem = problemWithRoot(realPath(request.root), request.place);
  if (problem) throw new Error(problem);
  await sweep(request.place.home);
  const cleanups: Cleanup[] = [];
  try {
    return await setUp(request, tools, cleanups);
  } catch (error) {
    await undo(cleanups).catch(() => {});
    throw error;
  }
}
