// Which files a sandboxed node may read and write.
import { mkdirSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isInside, realPath, statOf } from '../workspace/files.ts';
import { userFolder } from '../workspace/place.ts';
import { repositoryRoot } from '../workspace/repository.ts';
import { CERTIFICATES } from './environment.ts';
import {
  alternatesOf,
  type GitFolders,
  type GitSettings,
  gitFoldersOf,
  protectSources,
  readGitSettings,
} from './git.ts';
import { pathOf, problemWithRoot } from './paths.ts';
import { hiddenFromRoot, pathsOfPath, pathsOfProgram, systemFolders } from './programs.ts';
import { PROTECTED, type Protection, WATCHED } from './protect.ts';
import type { SandboxRequest } from './types.ts';
import { entryAt, follow, isWithin, View } from './view.ts';

/** What is the same for each node of a run that works in one folder. */
export interface Site {
  root: string;
  git?: GitFolders;
  gitSettings: GitSettings;
  system: View;
  programs: [string, ReturnType<typeof follow>][];
}

/** What Tramline keeps in `.tramline/`, which `outputDir` therefore cannot be. */
const NOT_OUTPUT = /^(workflows|commands|scripts|instructions|tests|evals|config\.json)(\/|$)/;

function surveySite({ place, root: given }: SandboxRequest, platform: string): Site {
  const root = realPath(given);
  const user = realPath(userFolder(place.env));
  const system = new View();
  for (const folder of systemFolders(platform)) system.allow(folder, 'read');
  for (const path of [user, ...hiddenFromRoot()]) if (path !== '/') system.rules.set(path, { access: 'empty' });
  for (const [at, target] of follow(userFolder(place.env))?.links ?? []) system.links.set(at, target);
  system.rules.set(realPath(place.home), { access: 'empty' });
  system.untrusted.push(root, realPath(place.project));
  const top = repositoryRoot(root, place.env);
  const git = top && !problemWithRoot(top, place) ? gitFoldersOf(top) : undefined;
  const paths = [
    ...pathsOfPath(place.env.PATH ?? '', user, system),
    ...pathsOfProgram(process.execPath, user),
    ...CERTIFICATES.flatMap((name) => place.env[name] || []),
  ];
  const programs = paths.map((path): Site['programs'][number] => [path, follow(path)]);
  return { root, git, gitSettings: readGitSettings(root, git, place.env), system, programs };
}

const sites = new WeakMap<object, Map<string, Site>>();

export function siteOf(request: SandboxRequest, platform: string): Site {
  const known = sites.get(request.run) ?? new Map<string, Site>();
  const site = known.get(request.root) ?? surveySite(request, platform);
  sites.set(request.run, known.set(request.root, site));
  return site;
}

/** Adds all that is allowed to the view, and gives the real paths of the file's `write`. */
export function allowFiles(request: SandboxRequest, site: Site, view: View): string[] {
  const { place, base, allowed, needs } = request;
  const user = realPath(userFolder(place.env));
  const listed = (paths: string[]): string[] => paths.map((path) => pathOf(path, base, place));
  if (!needs.isReadOnly) view.allow(request.root, 'write');
  const written = listed(needs.isReadOnly ? [] : allowed.write).flatMap((path) => {
    const nearest = [path, dirname(path)].map(follow).find(Boolean);
    const isOurs = isWithin(realPath(place.home), nearest?.real ?? path);
    if (isOurs || (view.isUntrusted(path) && !statOf(path))) return [];
    if (!entryAt(path)) mkdirSync(path, { recursive: true });
    return view.allow(path, 'write') ?? [];
  });
  view.untrusted.push(...written);
  for (const path of needs.write ?? []) view.allow(path, 'write');
  for (const [path, found] of site.programs) view.allow(path, 'read', found);
  const { git } = site;
  const read = [
    ...[request.root, place.project, ...(git ? [git.top, git.common, ...alternatesOf(git)] : [])],
    ...(needs.programs ?? []).flatMap((program) => pathsOfProgram(program, user)),
    ...(needs.read ?? []),
    ...(place.copy ? [place.copy] : []),
    ...listed(allowed.read),
  ];
  for (const path of read) view.allow(path, 'read');
  return written;
}

function allowOutput({ base, outputDir }: SandboxRequest, view: View): void {
  const top = join(realPath(base), '.tramline');
  const output = resolve(realPath(base), outputDir);
  if (!isInside(top, output) || NOT_OUTPUT.test(relative(top, output)) || !view.accessTo(top)) return;
  if (follow(dirname(output))?.links.length || entryAt(output)?.isSymbolicLink()) return;
  mkdirSync(output, { recursive: true });
  view.rules.set(output, { access: 'write' });
}

/** `written` are the file's own additions, in which only what is there already is protected. */
export function protectFiles(
  request: SandboxRequest,
  site: Site,
  written: string[],
  view: View,
  protection: Protection,
): void {
  const { root } = site;
  for (const folder of new Set([root, realPath(request.base)])) {
    for (const name of PROTECTED) protection.always(folder, name);
    for (const name of WATCHED) protection.ifPresent(folder, name);
  }
  // With a `HEAD` beside its `objects`, git would take the folder itself for a repository.
  if (!entryAt(join(root, 'HEAD'))) protection.ifPresent(root, 'HEAD');
  if (site.git?.own !== join(root, '.git')) protection.always(root, '.git');
  protectSources(site.gitSettings, root, protection);
  const inWritten = written.flatMap((folder) =>
    [...PROTECTED, '.claude.json', '.gitconfig', '.git'].map((name) => join(folder, name)),
  );
  for (const path of [...request.protect, ...inWritten]) {
    const real = follow(path)?.real;
    if (real && real !== site.git?.own && !isWithin(real, root)) view.protect(real);
  }
  for (const folder of (request.place.env.PATH ?? '').split(delimiter).filter(isAbsolute).map(realPath)) {
    const isUnlisted = written.some((top) => isInside(top, folder)) && !written.includes(folder);
    if (isUnlisted && !isWithin(root, folder) && statOf(folder)) view.protect(folder);
  }
  if (!request.needs.isReadOnly) allowOutput(request, view);
}
