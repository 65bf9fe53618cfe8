import { Check, Info, TriangleAlert, X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'react-router';
import { useApi } from '../api/queries.ts';
import type { GateState, InboxEntry } from '../api/types.ts';
import { runAddress, shortId } from '../run/address.ts';
import { answeredHow } from '../ui/format.ts';
import type { Answer } from './answer.ts';

const UNTIL_RECORDED_MS = 500;

const WORDS = {
  approve: { past: 'approved', noun: 'approval' },
  reject: { past: 'rejected', noun: 'rejection' },
  answer: { past: 'answered', noun: 'answer' },
};

function whatStands(gate: GateState | undefined, until: string | undefined): string {
  if (gate?.state === 'withdrawn' && until && Date.parse(until) <= Date.now())
    return 'It timed out before anyone answered.';
  if (gate?.state === 'withdrawn') return 'The question was withdrawn before anyone answered it.';
  if (!gate?.answer) return 'It is no longer open.';
  const { approved, message } = gate.answer;
  const words = message ? `, with the comment “${message}”` : '';
  if (gate.chosen) {
    const choice = gate.chosen.length > 0 ? `: ${gate.chosen.join(', ')}` : '';
    return `It was already answered ${answeredHow(gate.answer)}${choice}${words}. That answer stands.`;
  }
  return `It was already ${approved ? 'approved' : 'rejected'} ${answeredHow(gate.answer)}${words}. That answer stands.`;
}

/** What became of a gate that has closed, whoever closed it. */
export function Receipt({ gate: { run, ticket, until }, answer }: { gate: InboxEntry; answer: Answer }): ReactNode {
  const { sent, comment, written } = answer;
  const isOurs = sent?.counted ?? false;
  const state = useApi<GateState>(
    ['runs', run, 'gate'],
    { ticket },
    {
      enabled: !isOurs,
      refetchInterval: (query) =>
        query.state.data?.state === 'answered' && !query.state.data.answer && UNTIL_RECORDED_MS,
    },
  ).data;

  // The button that had the focus is gone, and the keyboard would start again from the top of the page.
  const element = useRef<HTMLDivElement>(null);
  const wasTried = sent !== undefined;
  useEffect(() => {
    if (wasTried && document.activeElement === document.body) element.current?.focus({ preventScroll: true });
  }, [wasTried]);

  const { past, noun } = WORDS[sent?.verb ?? 'answer'];
  const isLost = wasTried && !isOurs;
  const Icon = isOurs ? (sent?.verb === 'reject' ? X : Check) : isLost ? TriangleAlert : Info;
  return (
    <div ref={element} className="receipt" role={isLost ? 'alert' : 'status'} data-lost={isLost} tabIndex={-1}>
      <Icon />
      <p>
        {isOurs && <b>You {past} this.</b>}
        {isLost && <b>Your {noun} did not count. </b>}
        {!isOurs && whatStands(state, until)} <Link to={runAddress(run)}>Open the run {shortId(run)}</Link>
        {!isOurs && comment && <span className="unsent description muted">Your comment was not sent: {comment}</span>}
        {!isOurs && written.length > 0 && <span className="unsent muted">Your comments on lines were not sent.</span>}
      </p>
    </div>
  );
}
