import './counts.css';
import type { ReactNode } from 'react';
import { visible } from '../../../src/insight/visible.ts';
import type { ChangedFile } from '../api/types.ts';
import { count } from '../ui/format.ts';

const LISTED = 8;

export function Counts({ files }: { files: ChangedFile[] }): ReactNode {
  const sum = (field: 'additions' | 'deletions'): string =>
    files.reduce((total, file) => total + file[field], 0).toLocaleString('en');
  return (
    <span className="line-counts">
      <ins>+{sum('additions')}</ins> <del>−{sum('deletions')}</del>
    </span>
  );
}

export function Summary({ files }: { files: ChangedFile[] }): ReactNode {
  return (
    <span>
      <b>{count(files.length, 'file')}</b> <Counts files={files} />
    </span>
  );
}

/** The first few files of a change, where there is no room for the diff. */
export function FileNames({ files }: { files: ChangedFile[] }): ReactNode {
  return (
    <ul className="file-names">
      {files.slice(0, LISTED).map((file, index) => (
        <li key={index}>
          <span className="mono">{visible(file.path)}</span>
          {file.status !== 'modified' && <small className="muted">{file.status}</small>}
          <Counts files={[file]} />
        </li>
      ))}
      {files.length > LISTED && <li className="muted">and {count(files.length - LISTED, 'more file')}</li>}
    </ul>
  );
}
