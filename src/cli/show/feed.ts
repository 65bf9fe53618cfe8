import type { FeedEvent } from '../../record/record.ts';
import { describeEvent } from './event.ts';
import { clean, commandLine, count, indented, oneLine, paint } from './text.ts';

/** A line that has grown this long is printed without waiting for its end. */
const LONGEST_LINE = 16 * 1024;

export interface FeedPrinter {
  show(events: FeedEvent[]): string;
  /** The lines that were still waiting for their ends. */
  flush(): string;
}

interface Underway {
  startedAt?: number;
  unfinished: Map<string, string>;
}

function clock(at: string): string {
  return paint('dim', `${new Date(at).toTimeString().slice(0, 8)} `);
}

/** The feed as plain lines, each under its node's name. A `log` has the time of day and every event. */
export function feedPrinter(run: string, style: 'log' | 'progress'): FeedPrinter {
  const underway = new Map<string, Underway>();
  const prefix = (name: string, at?: string): string =>
    (style === 'log' ? clock(at ?? new Date().toISOString()) : '') +
    paint('bold', `[${oneLine(name) || `run ${run}`}]`);
  const quoted = (head: string, text: string): string => `${head} | ${clean(text).replaceAll('\n', `\n${head} | `)}\n`;

  function finishLines(head: string, { unfinished }: Underway): string {
    const text = [...unfinished.values()].map((line) => quoted(head, line.replace(/\r$/, ''))).join('');
    unfinished.clear();
    return text;
  }

  function output(event: Extract<FeedEvent, { type: 'node.output' }>, head: string, node: Underway): string {
    let shown = '';
    if (event.omittedBytes) {
      const all = commandLine('logs', run, event.scope + event.node);
      shown = `${finishLines(head, node)}${head} … ${count(event.omittedBytes, 'byte')} left out; see ${all}\n`;
    }
    const text = (node.unfinished.get(event.stream) ?? '') + event.text;
    const lastBreak = text.lastIndexOf('\n');
    const end = text.length - lastBreak > LONGEST_LINE ? text.length : lastBreak;
    if (end + 1 < text.length) node.unfinished.set(event.stream, text.slice(end + 1));
    else node.unfinished.delete(event.stream);
    return end < 0 ? shown : shown + quoted(head, text.slice(0, end).replace(/\r$/, ''));
  }

  function showEvent(event: FeedEvent): string {
    const name = 'node' in event ? event.scope + event.node : event.scope;
    const head = prefix(name, event.at);
    const node: Underway = underway.get(name) ?? { unfinished: new Map() };
    if (event.type === 'node.started') node.startedAt ??= Date.parse(event.at);
    if (event.type === 'node.started' || event.type === 'node.output') underway.set(name, node);
    if (event.type === 'node.output') return output(event, head, node);
    if (event.type === 'node.ended' || event.type === 'node.reset') underway.delete(name);

    const took = node.startedAt === undefined ? undefined : Date.parse(event.at) - node.startedAt;
    const { headline, detail, minor } = describeEvent(event, took);
    const before = node.unfinished.size > 0 ? finishLines(head, node) : '';
    if (minor && style === 'progress') return before;
    if (!detail) return `${before}${head} ${headline}\n`;
    if (!detail.includes('\n')) return `${before}${head} ${headline}: ${oneLine(detail)}\n`;
    return `${before}${head} ${headline}:\n${indented(detail, `${head}   `).join('\n')}\n`;
  }

  return {
    show: (events: FeedEvent[]): string => events.map(showEvent).join(''),
    flush: (): string => [...underway].map(([name, node]) => finishLines(prefix(name), node)).join(''),
  };
}
