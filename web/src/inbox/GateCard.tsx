// A gate's card is a column of parts: whose it is, the question, what follows from the answer, and the answer.
import { ChoiceForm } from './ChoiceForm.tsx';
import './gate.css';
import { Hand } from 'lucide-react';
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { Link } from 'react-router';
import type { InboxEntry } from '../api/types.ts';
import { GateDiff } from '../changes/GateDiff.tsx';
import type { GateChanges } from '../changes/gate-changes.ts';
import { runAddress } from '../run/address.ts';
import { type Format, Segments, TEXT_FORMATS } from '../ui/Output.tsx';
import { Ago } from '../ui/Time.tsx';
import { AnswerForm } from './AnswerForm.tsx';
import { useAnswer } from './answer.ts';
import { Covers, Origin, Question, Subjects, Warnings } from './GateParts.tsx';
import { Receipt } from './Receipt.tsx';

/** Time enough for the next gate of the run to arrive below, rather than in this one's place. */
const SHRINK_AFTER_MS = 2500;

interface CardProps {
  gate: InboxEntry;
  /** Absent if the run takes no checkpoints. */
  diff?: GateChanges;
  inRun: boolean;
  /** The server still lists it as open. */
  isListed: boolean;
  /** No gate is open, so no button moves if it shrinks to its receipt. */
  mayShrink: boolean;
}

export function GateCard({ gate, diff, inRun, isListed, mayShrink }: CardProps): ReactNode {
  // A message often quotes a process's output, so it is Markdown only on request.
  const [format, setFormat] = useState<Format>('Plain text');
  const answer = useAnswer(gate, isListed);
  const { isClosed } = answer;

  const [isShrunk, setShrunk] = useState(false);
  useEffect(() => {
    if (!mayShrink) return;
    const timer = setTimeout(() => setShrunk(true), SHRINK_AFTER_MS);
    return (): void => clearTimeout(timer);
  }, [mayShrink]);

  // The receipt takes exactly the room that the form had.
  const foot = useRef<HTMLDivElement>(null);
  const formHeight = useRef<number>(undefined);
  useLayoutEffect(() => {
    if (!isClosed) formHeight.current = foot.current?.offsetHeight;
  });

  const Form = gate.options ? ChoiceForm : AnswerForm;
  const title = [...(inRun ? [] : [gate.workflow]), ...gate.trail].join(' › ');
  return (
    <section
      className="gate"
      aria-label={`${gate.options ? 'Question' : 'Approval'}: ${gate.trail.join(' › ')}`}
      data-closed={isClosed}
    >
      <header className="row">
        <Hand />
        <h2>
          <Link to={runAddress(gate.run, { scope: gate.scope, node: gate.id })}>{title}</Link>
          {inRun && !isClosed && ` is waiting for your ${gate.options ? 'answer' : 'approval'}`}
        </h2>
        <span className="muted">
          asked <Ago at={gate.openedAt} />
          {gate.until && !isClosed && `, and times out at ${new Date(gate.until).toLocaleString()}`}
        </span>
        {!isShrunk && <Segments choices={TEXT_FORMATS} chosen={format} onChoose={setFormat} />}
      </header>
      {!isShrunk && (
        <div className="gate-body stack">
          <Warnings gate={gate} />
          <Question gate={gate} format={format} />
          <Origin gate={gate} inRun={inRun} />
          {!inRun && <Subjects gate={gate} />}
          {diff && <GateDiff gate={gate} diff={diff} answer={answer} />}
          <Covers gate={gate} />
        </div>
      )}
      <div ref={foot} className="gate-foot" style={{ height: isClosed && !isShrunk ? formHeight.current : undefined }}>
        {isClosed ? <Receipt gate={gate} answer={answer} /> : <Form gate={gate} answer={answer} />}
      </div>
    </section>
  );
}
