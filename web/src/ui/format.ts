import { writeJson } from '../../../src/expression/json.ts';
import type { Json, Usage, Via } from '../api/types.ts';

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours === 0) return `${minutes}m ${seconds % 60}s`;
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export function cost(usd: number | null): string {
  return usd === null ? '–' : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function tokens({ inputTokens, outputTokens }: Usage): string | null {
  if (inputTokens === null && outputTokens === null) return null;
  return `${(inputTokens ?? 0).toLocaleString()} in, ${(outputTokens ?? 0).toLocaleString()} out`;
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString()} ${noun}${amount === 1 ? '' : 's'}`;
}

export function asText(value: Json): string {
  return typeof value === 'string' ? value : writeJson(value, 2);
}

export function lastSegment(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

const VIA: Record<Via, string> = {
  terminal: 'at a terminal',
  cli: 'by a command',
  browser: 'in the browser',
  http: 'over HTTP',
  elicitation: 'in the chat, by the person',
  host: 'by the host agent',
  api: 'through the library',
};

/** How an answer came, with the name of the token or the browser that gave it. The server's own token goes unnamed. */
export function answeredHow({ via, by }: { via: Via; by?: string }): string {
  return by === undefined || by === 'serve' ? VIA[via] : `${VIA[via]} (${by})`;
}
