// What a person reads before answering a gate.
import { Zap } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { isObject } from '../../../src/expression/evaluate.ts';
import { visible } from '../../../src/insight/visible.ts';
import type { InboxEntry, Json } from '../api/types.ts';
import { runAddress, shortId } from '../run/address.ts';
import { count, lastSegment } from '../ui/format.ts';
import { Given } from '../ui/Given.tsx';
import { type Format, formatsOf, Output, Segments } from '../ui/Output.tsx';
import { Fact, Section } from '../ui/Parts.tsx';
import { Notice } from '../ui/States.tsx';
import { Text } from '../ui/Text.tsx';
import { isLong, Well } from '../ui/Well.tsx';

interface PartProps {
  gate: InboxEntry;
}

const nameOf = ({ names }: InboxEntry, address: string): string =>
  Object.hasOwn(names, address) ? String(names[address]) : address;

export function Warnings({ gate }: PartProps): ReactNode {
  const { changed, failed, scripted } = gate;
  return (
    <>
      {changed.length > 0 && (
        <Notice tone="warning">
          <b>You are asked again.</b>{' '}
          {changed.join(' ').replace(/"([^"]+)"/g, (_, address) => `"${nameOf(gate, address)}"`)}
        </Notice>
      )}
      {failed.length > 0 && (
        <Notice tone="error">
          <b>Failed before this approval:</b> {failed.map((node) => nameOf(gate, node)).join(', ')}
        </Notice>
      )}
      {scripted && <Notice tone="info">This run's agents are scripted answers. Its commands are real.</Notice>}
    </>
  );
}

export function Question({ gate: { message }, format }: PartProps & { format: Format }): ReactNode {
  const text = <Output value={message} format={format} />;
  return isLong(message) ? <Well>{text}</Well> : <div className="gate-question">{text}</div>;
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

/** A flow's shell step gives an object, whose JSON would put all that it printed on one line. */
function asPrinted(output: Json): Json {
  if (!isObject(output) || !('exitCode' in output) || typeof output.stdout !== 'string') return output;
  const exit = output.exitCode === 0 ? '' : `It exited with code ${output.exitCode}.`;
  return [output.stdout, output.stderr, exit].filter(Boolean).join('\n');
}

function Subject({ gate: { run, scope }, node }: PartProps & { node: InboxEntry['subjects'][number] }): ReactNode {
  const { id, name, status, error, provider, outputFile } = node;
  const output = provider === null ? asPrinted(node.output) : node.output;
  const formats = formatsOf(output ?? '', provider !== null);
  // A table has no place for a key that is there twice, so a process's JSON opens as it was printed too.
  const [format, setFormat] = useState<Format>(provider === null ? 'Plain text' : formats[0]);
  const tools = (
    <div className="row">
      {output && <Segments choices={formats} chosen={format} onChoose={setFormat} />}
      <Link to={runAddress(run, { scope, node: id })}>Open</Link>
    </div>
  );
  return (
    <Section title={status === 'succeeded' ? `Output of ${name}` : `${name} (${status})`} tools={tools}>
      <Well>
        {error && <Text text={error} />}
        {outputFile && <p className="muted">It is over 1 MiB. Open the node to read it.</p>}
        {!outputFile && (output || !error) && <Output value={output ?? ''} format={format} />}
      </Well>
    </Section>
  );
}

export function Subjects({ gate }: PartProps): ReactNode {
  const telling = gate.subjects.filter(({ output, outputFile, error }) => output !== '' || outputFile || error);
  return telling.map((node) => <Subject key={node.id} gate={gate} node={node} />);
}

function howOften(times: number | null): string {
  if (times === null) return 'any number of times';
  return times === 1 ? 'once' : `up to ${count(times, 'time')}`;
}

export function Covers({ gate }: PartProps): ReactNode {
  const { covers } = gate;
  if (covers.length === 0) return null;
  return (
    <Section title="Approving starts what cannot be undone">
      <ul className="covers">
        {covers.map(({ node, command, times }) => (
          <li key={node}>
            <p className="row tight">
              <Zap /> <b>{nameOf(gate, node)}</b> <span className="muted">{howOften(times)}</span>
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
