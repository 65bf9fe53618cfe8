import { keepPreviousData } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight, Download, type LucideIcon } from 'lucide-react';
import { type ReactNode, type UIEvent, useLayoutEffect, useRef, useState } from 'react';
import stripAnsi from 'strip-ansi';
import { apiAddress, type Query } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { size } from '../ui/format.ts';
import { Loaded } from '../ui/States.tsx';
import { LogSearch } from './LogSearch.tsx';

/** The page holds this much of a log at a time, however long the log is. */
const WINDOW = 48_000;
const TAIL = -WINDOW;

interface OutputWindow {
  text: string;
  offset: number;
  next: number;
  bytes: number;
}

interface Position {
  offset: number;
  /** The person only scrolled up from the end, and scrolling back down follows it again. */
  isHeld?: true;
  /** A line that was searched for. */
  line?: string;
}

/** As a terminal would leave it: a progress bar that returns the carriage shows only its last state. */
function asShown(text: string): string {
  const lines = stripAnsi(text).split('\n');
  return lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n');
}

function centre(mark: HTMLElement | null): void {
  mark?.parentElement?.scrollTo(0, mark.offsetTop - mark.parentElement.clientHeight / 2);
}

function marked(text: string, line: string): ReactNode {
  const at = line ? text.indexOf(line) : -1;
  if (at < 0) return text;
  return (
    <>
      {text.slice(0, at)}
      <mark key={at} ref={centre}>
        {line}
      </mark>
      {text.slice(at + line.length)}
    </>
  );
}

interface LogProps {
  run: string;
  visit: Query;
  live: boolean;
  otherwise: ReactNode;
}

/** What one visit streamed. It follows the end, except while the person has scrolled up or turned back. */
export function Log({ run, visit, live, otherwise }: LogProps): ReactNode {
  const [{ offset, isHeld, line = '' }, setPosition] = useState<Position>({ offset: TAIL });
  const result = useApi<OutputWindow>(
    ['runs', run, 'output'],
    { ...visit, offset, length: WINDOW },
    { placeholderData: keepPreviousData, gcTime: 10_000 },
  );
  const element = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (result.data && offset === TAIL && atEnd.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [result.data, offset]);

  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent): void {
    atEnd.current = scrollHeight - scrollTop - clientHeight < 30;
    if (!result.data) return;
    const { offset: from, next, bytes } = result.data;
    // A moving window would slide the text from under the reader.
    if (live && !atEnd.current && offset === TAIL) setPosition({ offset: from, isHeld: true });
    if (atEnd.current && offset !== TAIL && (isHeld || (live && next >= bytes))) setPosition({ offset: TAIL });
  }

  function go(to: Position): void {
    atEnd.current = to.offset === TAIL;
    setPosition(to);
    if (to.offset !== TAIL && !to.line) element.current?.scrollTo(0, 0);
  }

  const turn = (label: string, Icon: LucideIcon, to: number, disabled: boolean): ReactNode => (
    <button
      type="button"
      className="icon-button small"
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={() => go({ offset: to })}
    >
      <Icon />
    </button>
  );

  return (
    <Loaded result={result}>
      {({ text, offset: from, next, bytes }) =>
        bytes === 0 ? (
          otherwise
        ) : (
          <div className="log">
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
            <pre ref={element} role="log" aria-live="off" aria-label="Streamed output" tabIndex={0} onScroll={onScroll}>
              {marked(asShown(text), asShown(line))}
            </pre>
            <footer className="row tight">
              <span>{bytes > WINDOW ? `${size(next - from)} from ${size(from)}, of ${size(bytes)}` : size(bytes)}</span>
              {bytes > WINDOW && (
                <>
                  {turn('Start of the log', ChevronsLeft, 0, from === 0)}
                  {turn('Earlier', ChevronLeft, Math.max(0, from - WINDOW), from === 0)}
                  {turn('Later', ChevronRight, next, next >= bytes)}
                  {turn('End of the log', ChevronsRight, TAIL, offset === TAIL)}
                </>
              )}
              <a
                className="icon-button small"
                href={apiAddress(['runs', run, 'log'], visit)}
                download={`${visit.node}.log`}
                aria-label="Download the whole log"
                title="Download the whole log"
              >
                <Download />
              </a>
            </footer>
            {bytes > WINDOW && (
              <>
                <input
                  type="range"
                  aria-label="Place in the log"
                  max={100}
                  value={offset === TAIL ? 100 : Math.round((offset / bytes) * 100)}
                  onChange={({ target: { valueAsNumber: percent } }) =>
                    go({ offset: percent === 100 ? TAIL : Math.floor((bytes * percent) / 100) })
                  }
                />
                <LogSearch run={run} visit={visit} onChoose={go} />
              </>
            )}
          </div>
        )
      }
    </Loaded>
  );
}
