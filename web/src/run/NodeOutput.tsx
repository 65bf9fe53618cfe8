import { type ReactNode, useState } from 'react';
import { traitsOf } from '../../../src/workflow/traits.ts';
import type { NodeRecord } from '../api/types.ts';
import { type Format, formatsOf, Output, Segments } from '../ui/Output.tsx';
import { Section } from '../ui/Parts.tsx';
import { Well } from '../ui/Well.tsx';
import { Log } from './Log.tsx';

type Mode = Format | 'Streamed';

const isCommand = (kind: string): boolean => traitsOf(kind).performer === 'process';

/** A command opens on its log. An agent's reply streams, and is formatted once it is whole. */
export function NodeOutput({ run, scope, node }: { run: string; scope: string; node: NodeRecord }): ReactNode {
  const [chosen, setChosen] = useState<Mode>();
  const live = node.status === 'running';
  const hasOutput = node.output !== null && node.output !== '';
  const streams = isCommand(node.kind) || node.turns > 0 || node.prompt !== null;
  if (!hasOutput && !streams && !node.outputFile) return null;

  const formats = formatsOf(node.output, node.provider !== null);
  const mode = hasOutput ? (chosen ?? (isCommand(node.kind) ? 'Streamed' : formats[0])) : 'Streamed';
  const result = hasOutput ? (
    <Well>
      <Output value={node.output} format={mode === 'Streamed' ? formats[0] : mode} />
    </Well>
  ) : (
    <p className="muted">
      {node.outputFile ? `It is over 1 MiB, and is kept in ${node.outputFile}.` : live ? 'Nothing yet.' : 'None.'}
    </p>
  );
  const offered: Mode[] = streams ? [...formats, 'Streamed'] : formats;
  const modes = hasOutput && <Segments choices={offered} chosen={mode} onChoose={setChosen} />;
  const visit = { node: node.id, scope, visit: node.visit };
  return (
    <Section title="Output" tools={modes}>
      {mode === 'Streamed' ? <Log run={run} visit={visit} live={live} otherwise={result} /> : result}
    </Section>
  );
}
