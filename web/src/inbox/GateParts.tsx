// What a person reads before answering a gate.
import { Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { visible } from '../../../src/insight/visible.ts';
import type { InboxEntry } from '../api/types.ts';
import { runAddress, shortId } from '../run/address.ts';
import { count, lastSegment } from '../ui/format.ts';
import { Given } from '../ui/Given.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { type Format, Output } from '../ui/Output.tsx';
import { Fact, Section } from '../ui/Parts.tsx';
import { Notice } from '../ui/States.tsx';
import { Text } from '../ui/Text.tsx';
import { Well } from '../ui/Well.tsx';

interface PartProps {
  gate: InboxEntry;
  format?: Format;
}

export function Warnings({ gate: { changed = [], failed = [], scripted } }: PartProps): ReactNode {
  return (
    <>
      {changed.length > 0 && (
        <Notice tone="warning">
          <b>You are asked again.</b> {changed.join(' ')}
        </Notice>
      )}
      {failed.length > 0 && (
        <Notice tone="error">
          <b>Failed before this approval:</b> {failed.join(', ')}
        </Notice>
      )}
      {scripted && <Notice tone="info">This run's agents are scripted answers. Its commands are real.</Notice>}
    </>
  );
}

/** A message often quotes a process's output, so it is Markdown only on request. */
export function Question({ gate: { message }, format }: PartProps): ReactNode {
  return (
    <div className="gate-question" data-one-line={!message.trim().includes('\n')}>
      {format === 'Markdown' ? <Markdown text={message} /> : <Text text={message} />}
    </div>
  );
}

/** Tells apart gates that ask the same thing. */
export function Origin({ gate, inRun }: PartProps & { inRun: boolean }): ReactNode {
  const { project, run, child } = gate;
  return (
    <div className="gate-origin">
      <dl className="facts">
        <Fact name="Project">
          {!inRun && (
            <>
              <b>{lastSegment(project)}</b> <span className="muted">{project}</span>
            </>
          )}
        </Fact>
        <Fact name="Run">
          {!inRun && (
            <Link className="mono" to={runAddress(run)}>
              {shortId(run)}
            </Link>
          )}
        </Fact>
        <Given {...gate} />
      </dl>
      {child && (
        <dl className="facts">
          <Fact name="Child run">{child.workflow}</Fact>
          <Given {...child} />
        </dl>
      )}
    </div>
  );
}

export function Subjects({ gate: { run, scope, subjects }, format }: PartProps): ReactNode {
  return subjects.map(({ id, name, status, error, provider, output, outputFile }) => {
    const byAgent = provider !== null;
    return (
      <Section
        key={id}
        title={status === 'succeeded' ? `Output of ${name}` : `${name} (${status})`}
        tools={<Link to={runAddress(run, { scope, node: id })}>Open</Link>}
      >
        <Well>
          {error && <Text text={error} />}
          {outputFile && <p className="muted">It is over 1 MiB. Open the node to read it.</p>}
          {!outputFile && (output || !error) && (
            <Output value={output ?? ''} byAgent={byAgent} format={format ?? (byAgent ? undefined : 'Plain text')} />
          )}
        </Well>
      </Section>
    );
  });
}

function howOften(times: number | null): string {
  if (times === null) return 'any number of times';
  return times === 1 ? 'once' : `up to ${count(times, 'time')}`;
}

export function Covers({ gate: { covers = [] } }: PartProps): ReactNode {
  if (covers.length === 0) return null;
  return (
    <Section title="Approving starts what cannot be undone">
      <ul className="covers">
        {covers.map(({ node, command, times }) => (
          <li key={node}>
            <p className="row tight">
              <Zap /> <b>{node}</b> <span className="muted">{howOften(times)}</span>
            </p>
            {command && (
              <Well short>
                <Text text={visible(command)} />
              </Well>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}
