// The part of a gate's card that shows the files, and takes comments on their lines.
import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Changes, InboxEntry } from '../api/types.ts';
import type { Answer } from '../inbox/answer.ts';
import { count } from '../ui/format.ts';
import { Segments } from '../ui/Output.tsx';
import { Section } from '../ui/Parts.tsx';
import { Notice } from '../ui/States.tsx';
import { placeOf } from './comments.ts';
import type { GateChanges } from './gate-changes.ts';
import { Overlaps } from './Overlaps.tsx';
import { PatchView } from './PatchView.tsx';
import { heightOf } from './size.ts';

const VIEWS = ['Since you were last asked', 'All changes'] as const;
/** For the tools above the files, and a comment or two. */
const SPARE_PX = 120;

interface Props {
  gate: InboxEntry;
  answer: Answer;
}

function whereTheyGo({ onApprove, onReject }: InboxEntry): string {
  if (onApprove) return 'Sent with your answer';
  return onReject === 'rework' ? 'Sent to the rework if you reject' : 'Kept as the reason if you reject';
}

/** All that will be sent, since a comment's line may be folded away, or in the other view. */
function Comments({ gate, answer }: Props): ReactNode {
  const { lineComments, setLineComments, written, isClosed } = answer;
  if (written.length === 0) return null;
  return (
    <Section
      title={`${count(written.length, 'comment')} on lines`}
      tools={<small className="muted">{whereTheyGo(gate)}</small>}
    >
      <ul className="file-names">
        {written.map((comment) => (
          <li key={placeOf(comment)} className="row tight">
            <p className="description">
              <span className="mono muted">{placeOf(comment)}</span> {comment.text}
            </p>
            <button
              type="button"
              className="icon-button small"
              aria-label={`Delete the comment on ${placeOf(comment)}`}
              disabled={isClosed}
              onClick={() => setLineComments(lineComments.filter((other) => other !== comment))}
            >
              <X />
            </button>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Files({ changes, answer }: { changes: Changes; answer: Answer }): ReactNode {
  const since = changes.sinceLastAsked?.files.length ? changes.sinceLastAsked : undefined;
  const [view, setView] = useState<(typeof VIEWS)[number]>(VIEWS[0]);
  const patch = (view === VIEWS[0] && since) || changes;
  if (!since && changes.files.length === 0) return <p className="muted">The run has changed no files so far.</p>;
  const heights = [changes, since].map((one) => one?.files.reduce((sum, file) => sum + heightOf(file), SPARE_PX) ?? 0);
  const review = {
    comments: answer.lineComments,
    onChange: answer.isClosed ? undefined : answer.setLineComments,
    newLinesOnly: patch === since,
  };
  const tools = since ? (
    <Segments choices={VIEWS} chosen={view} onChoose={setView} />
  ) : (
    changes.sinceLastAsked && <b>No file has changed since you were last asked.</b>
  );
  return (
    <Section title="Changes so far" tools={tools}>
      <Overlaps changes={changes} />
      <PatchView key={view} patch={patch} review={review} height={Math.max(...heights)} />
    </Section>
  );
}

export function GateDiff({ gate, diff, answer }: Props & { diff: GateChanges }): ReactNode {
  return (
    <>
      {'changes' in diff ? (
        <Files changes={diff.changes} answer={answer} />
      ) : (
        <Notice tone="warning">
          <b>The changes to files cannot be shown.</b> {diff.error.message}
          {![404, 409].includes(diff.error.status) && ' Reload the page to try again.'}
        </Notice>
      )}
      <Comments gate={gate} answer={answer} />
    </>
  );
}
