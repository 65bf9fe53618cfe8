import { ChevronDown, ChevronRight } from 'lucide-react';
import { memo, type ReactNode, useMemo, useState } from 'react';
import type { ViewType } from 'react-diff-view';
import { visible } from '../../../src/insight/visible.ts';
import type { ChangedFile } from '../api/types.ts';
import { count } from '../ui/format.ts';
import { Counts } from './Counts.tsx';
import type { Review } from './comments.ts';
import { Lines } from './Lines.tsx';
import { piecesOf, remarksOn } from './patch.ts';
import { heightOf } from './size.ts';

const LARGE = { lines: 400, characters: 60_000 };

interface FileProps {
  file: ChangedFile;
  /** Its part of the patch. */
  text: string;
  layout: ViewType;
  review?: Review;
}

function Body({ file, text, layout, review }: FileProps): ReactNode {
  const pieces = useMemo(() => (file.binary ? [] : piecesOf(text, layout === 'split')), [file, text, layout]);
  if (pieces.length === 0)
    return <p className="diff-note">{file.binary ? 'A binary file, which is not shown.' : 'No lines changed.'}</p>;
  return pieces.map((piece, index) => <Lines key={`${layout} ${index}`} {...{ file, piece, layout, review }} />);
}

function File(props: FileProps): ReactNode {
  const { file, text, review } = props;
  const { path, from, status, additions, deletions, binary } = file;
  const isLarge = !binary && (additions + deletions > LARGE.lines || text.length > LARGE.characters);
  const [isOpen, setOpen] = useState(!isLarge || !!review?.comments.some((comment) => comment.path === path));
  const remarks = useMemo(() => [...(status === 'modified' ? [] : [status]), ...remarksOn(text)], [status, text]);
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for a form's controls
    <div
      className="diff-file"
      role="group"
      aria-label={visible(path)}
      style={{ containIntrinsicHeight: `auto ${isOpen ? heightOf(file) : 72}px` }}
    >
      <button type="button" className="diff-heading" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? <ChevronDown /> : <ChevronRight />}
        <span className="mono">{visible(from === undefined ? path : `${from} → ${path}`)}</span>
        <small className="muted">{remarks.join(', ')}</small>
        <Counts files={[file]} />
      </button>
      {isOpen && <Body {...props} />}
      {!isOpen && isLarge && (
        <p className="diff-note">
          This large change is folded.{' '}
          <button type="button" className="link" tabIndex={-1} onClick={() => setOpen(true)}>
            Show its {count(additions + deletions, 'line')}
          </button>
        </p>
      )}
    </div>
  );
}

export const FileDiff = memo(File);
