import {
  Ban,
  Bot,
  Check,
  CornerDownRight,
  Hand,
  Hourglass,
  Info,
  type LucideIcon,
  MessageSquare,
  Repeat,
  RotateCcw,
  Wrench,
  X,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isContainer } from '../../../src/expression/evaluate.ts';
import { sleepWords } from '../../../src/record/sleeping.ts';
import type { FeedEvent, Json } from '../api/types.ts';
import { answeredHow, asText, cost, count, duration, tokens } from '../ui/format.ts';
import { Section } from '../ui/Parts.tsx';
import { Text } from '../ui/Text.tsx';
import { Well } from '../ui/Well.tsx';

const SHOWN = 100;

interface Entry {
  icon: LucideIcon;
  title: string;
  /** One line beside the title. */
  hint?: string;
  /** Shown when the entry is opened. */
  body?: Json;
  failed?: boolean;
}

/** The argument that says most about a call is nearly always its first text: a path, a command or a pattern. */
function gist(input: Json): string | undefined {
  const parts = isContainer(input) ? Object.values(input) : [input];
  return parts.find((part) => typeof part === 'string');
}

function entryOf(event: FeedEvent): Entry | undefined {
  switch (event.type) {
    case 'turn.prompted':
      return { icon: MessageSquare, title: 'Prompted', hint: event.provider, body: event.prompt };
    case 'step.offered':
      return { icon: MessageSquare, title: 'Offered to the host agent', body: event.prompt };
    case 'tool.called':
      return { icon: Wrench, title: event.tool, hint: gist(event.input), body: event.input };
    case 'tool.ended': {
      const { tool, output, failed } = event;
      const title = `${tool} ${failed ? 'failed' : 'gave'}`;
      return { icon: failed ? X : CornerDownRight, title, hint: asText(output ?? ''), body: output, failed };
    }
    case 'host.refused':
      return {
        icon: Ban,
        title: `The sandbox refused ${event.host}`,
        hint: 'List it in sandbox.network',
        failed: true,
      };
    case 'tool.denied':
      return {
        icon: Ban,
        title: `${event.tool} was not allowed`,
        hint: gist(event.input),
        body: event.input,
        failed: true,
      };
    case 'turn.ended': {
      const { error, mismatch, model, usage, reply } = event;
      if (error) return { icon: X, title: 'The turn failed', hint: error, body: error, failed: true };
      if (mismatch)
        return {
          icon: X,
          title: 'Reply not accepted',
          hint: mismatch,
          body: [mismatch, asText(reply ?? '')].join('\n\n'),
          failed: true,
        };
      const hint = [usage.costUsd !== null && cost(usage.costUsd), model, tokens(usage)].filter(Boolean).join(' · ');
      return { icon: Bot, title: 'Replied', hint, body: reply };
    }
    case 'node.retrying':
      return {
        icon: RotateCcw,
        title: `Attempt ${event.attempt} failed`,
        hint: `again after ${duration(event.delayMs)}: ${event.error}`,
        body: event.error,
        failed: true,
      };
    case 'loop.iterated':
      return {
        icon: Repeat,
        title: `Iteration ${event.iteration}`,
        hint: event.finished ? 'finished' : undefined,
        body: event.output,
      };
    case 'gate.opened':
      return { icon: Hand, title: 'Asked', hint: asText(event.message), body: event.message };
    case 'gate.answered':
      return {
        icon: event.approved ? Check : X,
        title: event.approved ? 'Approved' : 'Rejected',
        hint: answeredHow(event),
        body: event.text,
        failed: !event.approved,
      };
    case 'ask.answered':
      return {
        icon: Check,
        title: 'Answered',
        hint: `${event.chosen.join(', ')} ${answeredHow(event)}`,
        body: event.text,
      };
    case 'wait.opened':
      return event.brief
        ? undefined
        : { icon: Hourglass, title: 'Asleep', hint: sleepWords(event, (at) => at.toLocaleString()) };
    case 'node.notice':
      return { icon: Info, title: 'Notice', hint: event.message, body: event.message };
    default:
      return undefined;
  }
}

function Row({ icon: Icon, title, hint, body, failed, after }: Entry & { after: number }): ReactNode {
  const [open, setOpen] = useState(false);
  const line = (
    <>
      <Icon data-failed={failed} />
      <b>{title}</b>
      <span className="hint">{hint?.slice(0, 200)}</span>
      <small>+{duration(after)}</small>
    </>
  );
  if (!body) return <div className="entry">{line}</div>;
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="entry">{line}</summary>
      <Well>{open && <Text text={asText(body)} />}</Well>
    </details>
  );
}

/** A visit's turns, tool calls, attempts and answers, in order. */
export function Activity({ events }: { events: FeedEvent[] }): ReactNode {
  const [shown, setShown] = useState(SHOWN);
  const began = Date.parse((events.find(({ type }) => type === 'node.started') ?? events[0])?.at ?? '');
  const entries = events.flatMap((event) => {
    const entry = entryOf(event);
    return entry ? { entry, seq: event.seq, after: Date.parse(event.at) - began } : [];
  });
  if (entries.length === 0) return null;
  const earlier = entries.length > shown && (
    <button type="button" className="link" onClick={() => setShown(shown * 4)}>
      {count(entries.length - shown, 'earlier event')}
    </button>
  );
  return (
    <Section title="Activity" tools={earlier}>
      <ol className="activity">
        {entries.slice(-shown).map(({ entry, seq, after }) => (
          <li key={seq}>
            <Row {...entry} after={after} />
          </li>
        ))}
      </ol>
    </Section>
  );
}
