import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import type { WorkflowDetail } from '../api/types.ts';

const LINE_HEIGHT = 20;

function declares(line: string, id: string): boolean {
  return line.match(/\bid["']?\s*:\s*["']?([^"',}#]*)/)?.[1]?.trim() === id;
}

/** The file, with each diagnostic under its line. It opens at `line`, or at the line that declares `node`. */
export function Source({ workflow, node, line }: { workflow: WorkflowDetail; node?: string; line: number }): ReactNode {
  const { source, file, diagnostics } = workflow;
  const lines = useMemo(
    () =>
      source
        .replace(/^\uFEFF/, '')
        .trimEnd()
        .split(/\r\n?|\n/),
    [source],
  );
  const target = useMemo(
    () => (node === undefined ? Math.min(line, lines.length) - 1 : lines.findIndex((text) => declares(text, node))),
    [lines, node, line],
  );
  const scroller = useRef<HTMLElement>(null);
  const view = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    // Enough that a file of ordinary length is all there, for the browser's own search.
    overscan: 400,
    paddingStart: 12,
    paddingEnd: 12,
  });
  useEffect(() => {
    if (target >= 0) view.scrollToIndex(target, { align: 'center' });
  }, [view, target]);

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={scroller} className="source" aria-label="Source" tabIndex={0}>
      <div style={{ height: view.getTotalSize() }}>
        {view.getVirtualItems().map(({ index, start }) => (
          <div
            key={index}
            ref={view.measureElement}
            className="line"
            data-index={index}
            data-number={index + 1}
            data-selected={index === target}
            style={{ top: start }}
          >
            <code>{lines[index]}</code>
            {diagnostics
              .filter((found) => found.file === file && Math.min(found.line, lines.length) === index + 1)
              .map(({ severity, message, column }) => (
                <p key={`${column} ${message}`} data-tone={severity}>
                  {message}
                </p>
              ))}
          </div>
        ))}
      </div>
    </section>
  );
}
