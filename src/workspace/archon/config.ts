// Archon's config.yaml: the project's, and the user's for its aliases. Only runs of Archon's files use it.
import { Refusal } from '../../errors/refusal.ts';
import { parseDocument } from '../../workflow/document.ts';
import { Fields, ON_KEY, present } from '../../workflow/fields.ts';
import { locate } from '../../workflow/positions.ts';
import type { Diagnostic, Finding } from '../../workflow/source.ts';
import { readText } from '../files.ts';
import type { ArchonConfig, ModelAlias } from '../types.ts';

/** These carry the operator's floor, the home and the run's own values. */
const RESERVED = /^((TRAMLINE|KEELSON)_.*|ARTIFACTS_DIR|STATE_DIR|LOG_DIR)$/;

const PROVIDER_ADVICE = 'set "defaultProvider" in config.json';
const INSTEAD = new Map([
  ['assistant', PROVIDER_ADVICE],
  ['defaultAssistant', PROVIDER_ADVICE],
  ['assistants', 'set "providers" and "models" in config.json'],
  ['container', 'no container is started; "sandbox" confines a node'],
  ['commands', 'commands are looked for in .archon/commands'],
  ['defaults', "Archon's defaults are there if you have added them with tramline package add"],
  ['worktree.path', "worktrees are kept in Tramline's home"],
]);

function warnOfRest(fields: Fields | undefined): void {
  fields?.finish({
    unhonoured: (key) => INSTEAD.get([...fields.site.path, key].join('.')) ?? 'Tramline has no such setting',
  });
}

function readAlias(aliases: Fields, name: string): ModelAlias | undefined {
  const fields = aliases.map(name);
  if (!fields) return undefined;
  const alias = present({
    provider: fields.requiredText('provider', 'the name of a provider'),
    model: fields.requiredText('model', 'the name of a model'),
    effort: fields.text('effort'),
  });
  warnOfRest(fields);
  return alias;
}

function readAliases(top: Fields): ArchonConfig['aliases'] {
  return { ...top.record('tiers', readAlias), ...top.record('aliases', readAlias) };
}

function readVariable(env: Fields, name: string): string | undefined {
  const ignore = (why: string): undefined =>
    env.warn(name, 'unhonoured-key', `"${name}" is not honoured: ${why}.`, ON_KEY);
  if (RESERVED.test(name)) return ignore('a project cannot set a variable that belongs to Tramline');
  if (!/^[A-Za-z_]\w*$/.test(name)) return ignore("a variable's name has only letters, digits and _");
  const value = env.text(name);
  return value?.includes('\0') ? ignore('a variable cannot hold a NUL') : value;
}

function readProject(top: Fields): Partial<ArchonConfig> {
  const [worktree, docs] = [top.map('worktree'), top.map('docs')];
  const settings = present({
    baseBranch: worktree?.text('baseBranch')?.trim() || undefined,
    remote: worktree?.text('remote')?.trim() || undefined,
    copyFiles: worktree?.texts('copyFiles'),
    initSubmodules: worktree?.flag('initSubmodules'),
    docsDir: docs?.text('path')?.trim() || undefined,
    env: top.record('env', readVariable),
    aliases: readAliases(top),
  });
  for (const fields of [top, worktree, docs]) warnOfRest(fields);
  return settings;
}

/** The rest of the user's file is about Archon's own server and chats, and so is not warned of. */
function readUser(top: Fields): Partial<ArchonConfig> {
  const aliases = readAliases(top);
  for (const key of Object.keys(top.data)) if (!INSTEAD.has(key)) top.raw(key);
  warnOfRest(top);
  return { aliases };
}

function readFile(file: string, read: (top: Fields) => Partial<ArchonConfig>): Partial<ArchonConfig> {
  try {
    const source = { file, text: readText(file), dialect: 'archon' } as const;
    const { data, diagnostics, isEmpty } = parseDocument(
      source,
      'It maps settings such as "worktree" to their values.',
    );
    if (!data) return isEmpty ? {} : { diagnostics };
    const findings: Finding[] = [];
    const settings = read(new Fields(data, { file, path: [] }, findings));
    return { ...settings, diagnostics: [...diagnostics, ...findings.map((finding) => locate(source, finding))] };
  } catch (error) {
    if (error instanceof Refusal) return { diagnostics: error.diagnostics };
    throw error;
  }
}

/** A line of the file may hold a credential. */
function withoutLine({ sourceLine: _line, ...diagnostic }: Diagnostic): Diagnostic {
  return diagnostic;
}

/** It never throws, because a fault in these files must not hold up a workflow of another dialect. */
export function readArchonConfig(files: { project?: string; user?: string }): ArchonConfig {
  const user = files.user ? readFile(files.user, readUser) : {};
  const project = files.project ? readFile(files.project, readProject) : {};
  return {
    ...project,
    aliases: { ...user.aliases, ...project.aliases },
    diagnostics: [...(user.diagnostics ?? []), ...(project.diagnostics ?? [])].map(withoutLine),
  };
}
