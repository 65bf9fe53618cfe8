// Lets a node commit, and keeps it from git's hooks and config.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { isInside, realPath, statOf } from '../workspace/files.ts';
import { askGit } from '../workspace/git.ts';
import { userFolder } from '../workspace/place.ts';
import type { Environment } from '../workspace/types.ts';
import { readPlainFile } from './folder.ts';
import type { Protection } from './protect.ts';
import type { View } from './view.ts';

export interface GitFolders {
  /** The top of the working tree. */
  top: string;
  own: string;
  /** What all worktrees of the repository share. */
  common: string;
}

export interface GitSettings {
  /** A config file with the harmless part of the user's own. */
  config: string;
  ignored: string;
  /** The files that git takes its config from, and the folder of its hooks. */
  sources: string[];
}

/** The user's config may also hold tokens, and name programs that a sandbox lacks. */
const HARMLESS =
  /^((user|author|committer)\.(name|email)|core\.(autocrlf|eol|quotepath)|init\.defaultbranch|safe\.directory|pull\.\w+|merge\.conflictstyle|filter\.lfs\.\w+)$/;

export const lineOf = (file: string): string | undefined => readPlainFile(file)?.toString().trim();

/** Read from the files, because git passes over a `.git` that a node has damaged, and finds another. */
export function gitFoldersOf(top: string): GitFolders | undefined {
  const pointer = /^gitdir: (.+)$/.exec(lineOf(join(top, '.git')) ?? '')?.[1];
  const own = realPath(resolve(top, pointer ?? '.git'));
  const common = realPath(resolve(own, lineOf(join(own, 'commondir')) ?? '.'));
  return statOf(join(common, 'objects')) && statOf(join(own, 'HEAD')) ? { top, own, common } : undefined;
}

/** The other repositories whose objects this one borrows. */
export function alternatesOf({ common }: GitFolders): string[] {
  const lines = lineOf(join(common, 'objects/info/alternates'))?.split('\n') ?? [];
  return lines.filter((line) => line && !line.startsWith('#')).map((line) => resolve(common, 'objects', line));
}

export function readGitSettings(root: string, git: GitFolders | undefined, env: Environment): GitSettings {
  const where = [`--git-dir=${git?.own ?? '/dev/null'}`];
  const listed = askGit(git?.top ?? root, [...where, 'config', '--list', '--show-scope', '--show-origin', '-z'], env);
  const path = (value: string, from: string): string =>
    resolve(
      from,
      value.replace(/^~(?=\/)/, () => userFolder(env)),
    );
  let ignoreFile = join(env.XDG_CONFIG_HOME || join(userFolder(env), '.config'), 'git/ignore');
  let config = '[gc]\nauto = 0\n[maintenance]\nauto = false\n';
  const sources = new Set<string>();
  for (const [, scope, origin = '', key = '', value = 'true'] of listed.matchAll(
    /([^\0]+)\0([^\0]+)\0([^\0\n]+)(?:\n([^\0]*))?\0/g,
  )) {
    const file = path(origin.replace(/^file:/, ''), git?.top ?? root);
    if (/^include(if\..*)?\.path$/.test(key)) sources.add(path(value, dirname(file)));
    // Husky's hooks are in `.husky/_`, and run the scripts of the folder above.
    if (key === 'core.hookspath') sources.add(path(value, git?.top ?? root).replace(/\/_$/, ''));
    if (scope !== 'global') continue;
    if (key === 'core.excludesfile') ignoreFile = path(value, root);
    const [section, ...names] = key.split('.');
    if (HARMLESS.test(key))
      config += `[${section}${names.length > 1 ? ` "${names[0]}"` : ''}]\n${names.at(-1)} = ${JSON.stringify(value)}\n`;
  }
  return {
    config,
    ignored: statOf(ignoreFile)?.isFile() ? readFileSync(ignoreFile, 'utf8') : '',
    sources: [...sources],
  };
}

/** Writes the node's global config into `folder`, which it sees at `inside`. Placeholders are ignored, for `git clean`. */
export function writeGitSettings(
  settings: GitSettings,
  placeholders: string[],
  folder: string,
  inside: string,
): string {
  writeFileSync(
    join(folder, 'gitignore'),
    [settings.ignored, ...placeholders.map((path) => `${basename(path)}/`), ''].join('\n'),
  );
  const ignore = `[core]\nexcludesFile = ${JSON.stringify(join(inside, 'gitignore'))}\n`;
  writeFileSync(join(folder, 'gitconfig'), settings.config + ignore);
  return join(inside, 'gitconfig');
}

export function protectSources({ sources }: GitSettings, root: string, protection: Protection): void {
  for (const source of sources) if (isInside(root, source)) protection.ifPresent(root, relative(root, source));
}

/** For a checkout that has its repository to itself. */
export function allowRepository({ own }: GitFolders, view: View, protection: Protection): void {
  // A rule of its own keeps the folder from being renamed.
  view.rules.set(own, { access: 'write' });
  // Git removes `worktrees` with the last worktree, and makes it again for the next.
  protection.hold(join(own, 'worktrees'));
  for (const name of ['hooks', 'info', 'modules']) protection.always(own, name);
  for (const name of ['config', 'worktrees', 'objects/info']) protection.ifPresent(own, name);
  protection.gitFiles(own);
}

/** For a worktree under Seatbelt, which cannot show it a copy of the repository. */
export function allowOwnBranch({ own, common }: GitFolders, view: View, protection: Protection): void {
  view.allow(common, 'read');
  const branch = /^ref: (refs\/heads\/.+)$/.exec(lineOf(join(own, 'HEAD')) ?? '')?.[1];
  const refs = branch && !branch.includes('..') ? [branch, `${branch}.lock`, `logs/${branch}`] : [];
  for (const path of [own, join(common, 'objects'), ...refs.map((ref) => join(common, ref))])
    view.rules.set(path, { access: 'write' });
  for (const name of ['commondir', 'gitdir', 'config.worktree', 'modules']) protection.ifPresent(own, name);
  for (const name of ['info', 'pack']) protection.ifPresent(join(common, 'objects'), name);
  // HEAD says which branch the next node may write.
  if (branch) protection.ifPresent(own, 'HEAD');
}
