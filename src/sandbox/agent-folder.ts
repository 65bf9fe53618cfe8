// An agent writes all over its own folder, where its settings also name hooks and servers that later run outside.
// So it gets a copy. Only its conversations, and a sign-in that it renews, reach the real one.
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { realPath, statOf, writeWhole } from '../workspace/files.ts';
import { readPlainFile } from './folder.ts';
import type { AgentFolder, Cleanup } from './types.ts';
import { entryAt, type View } from './view.ts';

/** Renewing a token ends the old one, so the user's other sessions need the new one soon. */
const LOOK_EVERY_MS = 500;
const LARGEST_SIGN_IN = 1024 * 1024;
/** pi runs a key that starts with `!` as a command, and opencode takes settings from a `wellknown` entry. */
const RUNS_SOMETHING = /"\s*![^"]*"|"wellknown"/g;

function commandsIn(content: Buffer): string {
  let text = content.toString();
  try {
    // JSON can spell any character as an escape.
    text = JSON.stringify(JSON.parse(text));
  } catch {
    text = text.includes('\\') ? `"!${text}"` : text;
  }
  return String(text.match(RUNS_SOMETHING));
}

/** Gives a function that writes the copy back, if the agent has changed it. */
function lend(real: string, copy: string): () => void {
  let known: Buffer = readFileSync(real);
  writeFileSync(copy, known, { mode: 0o600 });
  return () => {
    const now = readPlainFile(copy, LARGEST_SIGN_IN);
    if (!now?.length || now.equals(known) || commandsIn(now) !== commandsIn(known)) return;
    writeWhole(real, now);
    known = now;
  };
}

/** `scratch` is the sandbox's own folder. Without it there is no copy, for Seatbelt cannot show one. */
export function showAgentFolder(folder: AgentFolder, view: View, scratch: string | undefined): Cleanup {
  const { settings, signIn = [], conversations = [], kept = {}, given = {} } = folder;
  mkdirSync(folder.path, { recursive: true, mode: 0o700 });
  const path = realPath(folder.path);
  const copy = scratch && mkdtempSync(join(scratch, 'agent-'));
  view.allow(folder.path, 'read');
  view.rules.set(path, copy ? { access: 'write', source: copy } : { access: 'empty' });
  for (const name of copy ? conversations : [...conversations, ...Object.keys(kept)]) {
    mkdirSync(join(path, name), { recursive: true, mode: 0o700 });
    view.rules.set(join(path, name), { access: 'write' });
  }
  if (!copy) {
    for (const name of settings) view.allow(join(path, name), 'read');
    for (const name of signIn) view.allow(join(path, name), 'write');
    return () => {};
  }
  for (const name of settings) {
    const stat = statOf(join(path, name));
    if (stat?.isDirectory()) view.rules.set(join(path, name), { access: 'read', source: realPath(join(path, name)) });
    if (!stat?.isFile()) continue;
    mkdirSync(dirname(join(copy, name)), { recursive: true });
    copyFileSync(join(path, name), join(copy, name));
  }
  for (const [name, source] of Object.entries(kept)) {
    mkdirSync(source ?? join(copy, name), { recursive: true, mode: 0o700 });
    if (source) view.rules.set(join(path, name), { access: 'write', source });
  }
  for (const [name, content] of Object.entries(given)) writeFileSync(join(copy, name), content, { mode: 0o600 });
  const lent = signIn
    .filter((name) => statOf(join(path, name)))
    .map((name) => lend(join(path, name), join(copy, name)));
  const timer = setInterval(() => {
    try {
      for (const writeBack of lent) writeBack();
    } catch {
      // It is tried again at the end, where a failure is reported.
    }
  }, LOOK_EVERY_MS);
  return () => {
    clearInterval(timer);
    for (const writeBack of lent) writeBack();
  };
}

/** Shows the file's folder as a read-only copy that has the file, which ignores itself. */
export function showIgnoreFile(file: string, view: View, scratch: string): void {
  const folder = dirname(file);
  if (!entryAt(folder)?.isDirectory() || entryAt(file)) return;
  const copy = mkdtempSync(join(scratch, 'settings-'));
  // A placeholder holds folders that other sandboxes make and remove at any time.
  const filter = (path: string): boolean => !/^tramline-\d+-/.test(relative(folder, path));
  cpSync(folder, copy, { recursive: true, verbatimSymlinks: true, filter });
  writeFileSync(join(copy, basename(file)), `${basename(file)}\n`);
  view.rules.set(folder, { access: 'read', source: copy });
}
