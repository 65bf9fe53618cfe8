// A patch as a list of files beside their diffs. This module and its libraries load when a diff is first shown.
import 'react-diff-view/style/index.css';
import './viewer.css';
import { type KeyboardEvent, type ReactNode, useDeferredValue, useLayoutEffect, useMemo, useRef } from 'react';
import { visible } from '../../../src/insight/visible.ts';
import type { ChangedFile, LineComment, Patch } from '../api/types.ts';
import { Segments } from '../ui/Output.tsx';
import { useStored } from '../ui/stored.ts';
import { Counts, Summary } from './Counts.tsx';
import type { Review } from './comments.ts';
import { FileDiff } from './FileDiff.tsx';
import { textsOf } from './patch.ts';

const LAYOUTS = ['Unified', 'Side by side'] as const;
const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };
const NO_FILES: ChangedFile[] = [];

/** Tab stops at few of the files and lines, and the arrow keys reach the others. */
function moveByArrow(event: KeyboardEvent<HTMLElement>): void {
  const from = event.target as HTMLElement;
  const step = STEPS[event.key];
  if (!step || !from.dataset.arrows) return;
  event.preventDefault();
  const all = [...event.currentTarget.querySelectorAll<HTMLElement>(`[data-arrows="${from.dataset.arrows}"]`)];
  all[all.indexOf(from) + step]?.focus();
}

/** The review of each file. Those without comments share one that stays the same, so typing does not draw them again. */
function useReviews(review: Review | undefined): (path: string) => Review | undefined {
  const latest = useRef(review);
  useLayoutEffect(() => {
    latest.current = review;
  });
  const [isOpen, newLinesOnly] = [!!review?.onChange, review?.newLinesOnly];
  const blank = useMemo((): Review => {
    const onChange = (added: LineComment[]): void => latest.current?.onChange?.([...latest.current.comments, ...added]);
    return { comments: [], newLinesOnly, onChange: isOpen ? onChange : undefined };
  }, [isOpen, newLinesOnly]);
  return (path) => review && (review.comments.some((comment) => comment.path === path) ? review : blank);
}

export default function Viewer({ patch, review }: { patch: Patch; review?: Review }): ReactNode {
  const [chosen = 'Unified', choose] = useStored<(typeof LAYOUTS)[number]>(localStorage, 'diff layout');
  // React draws a deferred value in short slices, between which the page answers to input.
  const layout = useDeferredValue(chosen) === 'Unified' ? 'unified' : 'split';
  const files = useDeferredValue(patch.files, NO_FILES);
  const text = useDeferredValue(patch.patch, '');
  const texts = useMemo(() => textsOf(text), [text]);
  const reviewOf = useReviews(review);
  const [scroller, end] = [useRef<HTMLDivElement>(null), useRef<HTMLSpanElement>(null)];

  const list = useMemo(() => {
    function show(index: number): void {
      const file = scroller.current?.children[index] as HTMLElement;
      scroller.current?.scrollTo(0, file.offsetTop);
      file.querySelector('button')?.focus({ preventScroll: true });
    }
    return files.map((file, index) => (
      <li key={index}>
        <button
          type="button"
          data-arrows="file"
          tabIndex={index ? -1 : 0}
          title={file.path}
          onClick={() => show(index)}
        >
          <span data-change={file.status}>{visible(file.path)}</span>
          <Counts files={[file]} />
        </button>
      </li>
    ));
  }, [files, scroller]);

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the buttons inside
    <div className="diff-viewer" onKeyDown={moveByArrow}>
      <div className="diff-tools row">
        <Summary files={patch.files} />
        {review?.onChange && <small className="muted">Press a line's number to comment on it.</small>}
        {review && (
          <button type="button" className="link diff-skip" onClick={() => end.current?.focus()}>
            Skip to the answer
          </button>
        )}
        <Segments choices={LAYOUTS} chosen={chosen} onChoose={choose} />
      </div>
      <ul className="diff-list" aria-label="Changed files">
        {list}
      </ul>
      <div ref={scroller} className="diff-files">
        {files.map((file, index) => (
          <FileDiff
            key={file.path}
            file={file}
            text={texts[index] ?? ''}
            layout={layout}
            review={reviewOf(file.path)}
          />
        ))}
      </div>
      <span ref={end} className="unseen" tabIndex={-1} />
    </div>
  );
}
