// One piece of a file's diff. Away from the window it is plain text, which is quick and which the browser can search.
import { Trash2 } from 'lucide-react';
import { type ReactNode, startTransition, useEffect, useMemo, useRef, useState } from 'react';
import { type ChangeData, Diff, type GutterOptions, getChangeKey, isDelete, type ViewType } from 'react-diff-view';
import type { ChangedFile, LineComment } from '../api/types.ts';
import { coloursOf } from './colours.ts';
import { isSameLine, placeOf, type Review } from './comments.ts';
import { newLineOf, oldLineOf, type Piece } from './patch.ts';
import { LINE_PX } from './size.ts';

const SIGNS = { insert: '+', delete: '-', normal: ' ' };
/** A minified line could fill the browser's storage, and the rework's prompt. */
const QUOTED = 1000;

interface LinesProps {
  file: ChangedFile;
  piece: Piece;
  layout: ViewType;
  review?: Review;
}

interface CommentProps {
  comment: LineComment;
  onEdit?(text: string | undefined): void;
}

const lineButton = (within: Element | null, key: string): HTMLElement | null | undefined =>
  within?.querySelector(`[data-change-key="${key}"] button`);

function Comment({ comment, onEdit }: CommentProps): ReactNode {
  return (
    <div className="line-comment">
      <textarea
        aria-label={`Comment on ${placeOf(comment)}`}
        placeholder="What should change here?"
        rows={comment.text.split('\n').length}
        readOnly={!onEdit}
        value={comment.text}
        onChange={({ target }) => onEdit?.(target.value)}
        onKeyDown={({ key }) => key === 'Escape' && onEdit?.(comment.text.trim() ? comment.text : undefined)}
      />
      {onEdit && (
        <button
          type="button"
          className="icon-button"
          aria-label="Delete this comment"
          onClick={() => onEdit(undefined)}
        >
          <Trash2 />
        </button>
      )}
    </div>
  );
}

function Table({ file, piece, layout, review }: LinesProps): ReactNode {
  const { path, status } = file;
  const tokens = useMemo(() => coloursOf(piece, path), [piece, path]);
  const element = useRef<HTMLDivElement>(null);
  const { comments = [], onChange } = review ?? {};
  const takesComment = (change: ChangeData): boolean => !!review && !(review.newLinesOnly && isDelete(change));
  const blankOn = (change: ChangeData): LineComment => ({
    path,
    line: newLineOf(change) ?? oldLineOf(change) ?? 1,
    side: isDelete(change) ? 'old' : 'new',
    code: change.content.length > QUOTED ? `${change.content.slice(0, QUOTED)}…` : change.content,
    text: '',
  });

  function open(change: ChangeData): void {
    const blank = blankOn(change);
    if (!comments.some((other) => isSameLine(other, blank))) onChange?.([...comments, blank]);
    const field = `[data-for="${getChangeKey(change)}"] textarea`;
    requestAnimationFrame(() => element.current?.querySelector<HTMLElement>(field)?.focus());
  }

  const widgets: Record<string, ReactNode> = {};
  for (const change of comments.length > 0 ? piece.changes.filter(takesComment) : []) {
    const comment = comments.find((other) => isSameLine(other, blankOn(change)));
    if (!comment) continue;
    const key = getChangeKey(change);
    const onEdit = (text: string | undefined): void => {
      onChange?.(
        comments.flatMap((other) => (other !== comment ? other : text === undefined ? [] : { ...other, text })),
      );
      // The same text comes only from Escape.
      if (text === undefined || text === comment.text) lineButton(element.current, key)?.focus();
    };
    widgets[key] = (
      <div data-for={key}>
        <Comment comment={comment} onEdit={onChange && onEdit} />
      </div>
    );
  }

  const first = piece.changes.find(takesComment);
  function renderGutter({ change, side, renderDefault }: GutterOptions): ReactNode {
    if (!onChange || !takesComment(change) || side !== blankOn(change).side) return renderDefault();
    return (
      <button
        type="button"
        data-arrows="line"
        tabIndex={change === first ? 0 : -1}
        aria-label={`Comment on ${isDelete(change) ? 'removed ' : ''}line ${blankOn(change).line}`}
        onClick={() => open(change)}
      >
        {renderDefault()}
      </button>
    );
  }

  return (
    <div ref={element}>
      <Diff
        diffType={status === 'added' ? 'add' : status === 'deleted' ? 'delete' : 'modify'}
        viewType={layout}
        hunks={[piece]}
        optimizeSelection
        {...{ tokens, widgets, renderGutter }}
      />
    </div>
  );
}

export function Lines(props: LinesProps): ReactNode {
  const { content, changes } = props.piece;
  const element = useRef<HTMLDivElement>(null);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    const piece = element.current;
    if (!piece) return;
    function look(entries: IntersectionObserverEntry[]): void {
      const isWanted = !!entries.at(-1)?.isIntersecting || !!piece?.contains(document.activeElement);
      startTransition(() => setNear(isWanted));
    }
    const observer = new IntersectionObserver(look, { root: piece.closest('.diff-files'), rootMargin: '300px' });
    observer.observe(piece);
    return (): void => observer.disconnect();
  }, []);
  return (
    <div ref={element} className="diff-piece" style={{ containIntrinsicHeight: `auto ${changes.length * LINE_PX}px` }}>
      {content && <p className="diff-place">{content}</p>}
      {isNear ? (
        <Table {...props} />
      ) : (
        <pre>{changes.map(({ type, content: code }) => `${SIGNS[type]} ${code}`).join('\n')}</pre>
      )}
    </div>
  );
}
