import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { RunRecord } from '../api/types.ts';
import { tokens } from '../ui/format.ts';
import { Given } from '../ui/Given.tsx';
import { type Format, formatsOf, Output, Segments } from '../ui/Output.tsx';
import { Fact, Section } from '../ui/Parts.tsx';
import { Text } from '../ui/Text.tsx';
import { Well } from '../ui/Well.tsx';
import { useCatalog, workflowAddress } from '../workflows/address.ts';

const mono = (text: string | undefined): ReactNode => text && <span className="mono">{text}</span>;

/** What went into a run, what came out, and where it ran. */
export function Details({ run }: { run: RunRecord }): ReactNode {
  const listed = useCatalog().find(({ file }) => file === run.file);
  const formats = formatsOf(run.output, false);
  const [format = formats[0], setFormat] = useState<Format>();
  return (
    <div className="sheet stack">
      <h2 className="unseen">Details</h2>
      {(run.output !== null || run.outputFile) && (
        <Section title="The run's output" tools={<Segments choices={formats} chosen={format} onChoose={setFormat} />}>
          <Well>
            {run.outputFile ? (
              <p className="muted">It is over 1 MiB, and is kept in {run.outputFile}.</p>
            ) : (
              <Output value={run.output} format={format} />
            )}
          </Well>
        </Section>
      )}
      {Object.keys(run.inputs).length > 0 && (
        <Section title="Inputs">
          <Well>
            <dl className="facts">
              <Given inputs={run.inputs} arguments="" />
            </dl>
          </Well>
        </Section>
      )}
      {run.arguments && (
        <Section title="Arguments">
          <Well>
            <Text text={run.arguments} />
          </Well>
        </Section>
      )}
      <dl className="facts">
        <Fact name="Workflow">{listed ? <Link to={workflowAddress(listed)}>{run.workflow}</Link> : run.workflow}</Fact>
        <Fact name="File">{mono(run.file)}</Fact>
        <Fact name="Definition">{mono(run.definitionHash)}</Fact>
        <Fact name="Project">{mono(run.project)}</Fact>
        <Fact name="Folder">{mono(run.cwd)}</Fact>
        <Fact name="Branch">{mono(run.worktree?.branch)}</Fact>
        <Fact name="Driven by">{run.drive === 'agent' ? 'A host agent' : 'The engine'}</Fact>
        <Fact name="Started">{new Date(run.startedAt).toLocaleString()}</Fact>
        <Fact name="Ended">{run.endedAt && new Date(run.endedAt).toLocaleString()}</Fact>
        <Fact name="Tokens">{tokens(run.usage)}</Fact>
      </dl>
    </div>
  );
}
