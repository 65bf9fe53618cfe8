import { CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Diagnostic } from '../api/types.ts';
import { useCatalog, workflowAddress } from '../workflows/address.ts';
import { count, lastSegment } from './format.ts';

const SHOWN = 200;

/** A link to the line, which may be in a child's file. A file that is no workflow, such as the config, has no page. */
function Place({ file, line, column }: Pick<Diagnostic, 'file' | 'line' | 'column'>): ReactNode {
  const workflow = useCatalog().find((listed) => listed.file === file);
  const place = `${lastSegment(file)}:${line}:${column}`;
  return workflow ? <Link to={workflowAddress(workflow, 'source', { line })}>{place}</Link> : place;
}

export function Diagnostics({ diagnostics }: { diagnostics: Diagnostic[] }): ReactNode {
  if (diagnostics.length === 0) return null;
  return (
    <ul className="diagnostics" aria-label="Diagnostics">
      {diagnostics.slice(0, SHOWN).map(({ severity, code, message, file, line, column }) => (
        <li key={`${file}:${line}:${column}:${message}`} data-tone={severity}>
          {severity === 'error' ? <CircleX aria-label="error" /> : <TriangleAlert aria-label="warning" />}
          <div>
            <p>{message}</p>
            <small className="mono" title={file}>
              <Place file={file} line={line} column={column} /> · {code}
            </small>
          </div>
        </li>
      ))}
      {diagnostics.length > SHOWN && <li>And {count(diagnostics.length - SHOWN, 'other')}.</li>}
    </ul>
  );
}
