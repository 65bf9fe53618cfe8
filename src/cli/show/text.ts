// Words, numbers and colours, and the cleaning of text that came from a file, a command or an agent.

import { isAbsolute, relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { quoteFor } from '../../expression/quote.ts';
import type { NodeStatus } from '../../record/record.ts';
import type { ParsedFlags } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';

const STYLES = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };

export type Style = keyof typeof STYLES;

const STATUSES: Record<NodeStatus, [string, Style]> = {
  pending: ['○', 'dim'],
  running: ['●', 'cyan'],
  paused: ['?', 'yellow'],
  succeeded: ['✓', 'green'],
  failed: ['✗', 'red'],
  cancelled: ['■', 'yellow'],
  skipped: ['–', 'dim'],
};

// Control characters but for tab and newline, and the marks that reverse the direction of text.
const CONTROLS = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const colours = process.stdout.isTTY === true && process.stderr.isTTY === true && process.stdout.hasColors();

export function paint(style: Style, text: string): string {
  const [on, off] = STYLES[style];
  return colours && text ? `\x1b[${on}m${text}\x1b[${off}m` : text;
}

/** Text that cannot move the cursor, retitle the window or write to the clipboard. */
export function clean(text: string): string {
  if (text.search(CONTROLS) < 0) return text;
  return stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replace(CONTROLS, '');
}

export function oneLine(text: string, longest: number = Number.POSITIVE_INFINITY): string {
  const line = clean(text).replace(/\s+/g, ' ').trim();
  return line.length > longest ? `${line.slice(0, longest - 1)}…` : line;
}

export function indented(text: string, prefix: string): string[] {
  return clean(text)
    .trimEnd()
    .split('\n')
    .map((line) => (prefix + line).trimEnd());
}

export function mark(status: NodeStatus): string {
  return paint(STATUSES[status][1], STATUSES[status][0]);
}

export function statusWord(status: NodeStatus): string {
  return paint(STATUSES[status][1], status);
}

/** `rough` keeps only the largest unit. */
export function duration(ms: number, rough = false): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (!rough && ms < 999.5) return `${Math.max(0, Math.round(ms))}ms`;
  if (!rough && ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const parts = [
    `${Math.floor(seconds / 86_400)}d`,
    `${Math.floor(seconds / 3600) % 24}h`,
    `${Math.floor(seconds / 60) % 60}m`,
    `${seconds % 60}s`,
  ];
  const first = parts.findIndex((part, index) => !part.startsWith('0') || index === 3);
  return parts.slice(first, first + (rough ? 1 : 2)).join(' ');
}

export function cost(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

// Not `toLocaleString`, whose first call loads more than a short run costs.
export function count(amount: number, noun?: string): string {
  const digits = String(amount).replace(/\B(?=(\d{3})+$)/g, ',');
  return noun ? `${digits} ${noun}${amount === 1 ? '' : 's'}` : digits;
}

export function shortPath(file: string): string {
  const path = isAbsolute(file) ? relative(process.cwd(), file) : file;
  return clean(path.startsWith('..') ? file : path);
}

const ON_A_RUN = ['status', 'logs', 'approve', 'reject', 'answer', 'signal', 'resume', 'cancel', 'explain'];
let clusterWords: string[] = [];

/** A command that is suggested for a run on a cluster must name the cluster as this one did. */
export function repeatClusterFlags(flags: ParsedFlags): void {
  clusterWords = Object.keys(CLUSTER_FLAGS).flatMap((name) =>
    name in flags ? [`--${name}`, String(flags[name])] : [],
  );
}

/** A command that can be pasted into a shell. */
export function commandLine(...words: string[]): string {
  const onRun = ON_A_RUN.includes(words[0] ?? '');
  const quoted = [...words, ...(onRun ? clusterWords : [])].map((word) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : quoteFor('bare', clean(word)),
  );
  return paint('cyan', `tramline ${quoted.join(' ')}`);
}
