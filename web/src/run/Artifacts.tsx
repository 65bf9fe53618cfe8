import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Download, FileText, Package } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type ApiError, apiAddress, request } from '../api/client.ts';
import type { Artifact } from '../api/types.ts';
import { lastSegment, size } from '../ui/format.ts';
import { Markdown } from '../ui/Markdown.tsx';
import { useMore } from '../ui/more.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { Text } from '../ui/Text.tsx';
import { Well } from '../ui/Well.tsx';

const PREVIEW_BYTES = 200_000;
const FILES_SHOWN = 200;

function TextPreview({ url, file: { path, bytes } }: { url: string; file: Artifact }): ReactNode {
  const result = useQuery<string, ApiError>({
    queryKey: ['artifact', url],
    placeholderData: keepPreviousData,
    queryFn: async () => (await request(url, { headers: { range: `bytes=0-${PREVIEW_BYTES - 1}` } })).text(),
  });
  function show(text: string): ReactNode {
    if (text.includes('\0')) return <p className="muted">This is not text. Download it to open it.</p>;
    return (
      <>
        {/\.(md|markdown)$/i.test(path) ? <Markdown text={text} /> : <Text text={text} />}
        {bytes > PREVIEW_BYTES && (
          <p className="muted">This is its first {size(PREVIEW_BYTES)}. Download it for the rest.</p>
        )}
      </>
    );
  }
  return <Loaded result={result}>{show}</Loaded>;
}

function Row({ run, file, first }: { run: string; file: Artifact; first: boolean }): ReactNode {
  const [open, setOpen] = useState(first);
  const { path, bytes, modifiedAt } = file;
  // A browser keeps showing an image until its address changes.
  const url = apiAddress(['runs', run, 'artifacts', ...path.split('/')], { version: `${modifiedAt} ${bytes}` });
  function preview(): ReactNode {
    if (bytes === 0) return <p className="muted">Empty.</p>;
    return /\.(png|jpe?g|gif|webp)$/i.test(path) ? <img src={url} alt={path} /> : <TextPreview url={url} file={file} />;
  }
  return (
    <li>
      <div className="row tight">
        <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <FileText className="muted" />
          <span className="mono">{path}</span>
          <small className="muted">{size(bytes)}</small>
        </button>
        <a
          className="icon-button"
          href={url}
          download={lastSegment(path)}
          aria-label={`Download ${path}`}
          title="Download"
        >
          <Download />
        </a>
      </div>
      {open && <Well>{preview()}</Well>}
    </li>
  );
}

export function Artifacts({ run, files }: { run: string; files: Artifact[] }): ReactNode {
  const [shown, more] = useMore(FILES_SHOWN, files.length, 'file');
  if (files.length === 0) {
    return (
      <Empty icon={Package} title="No artifacts">
        Files that the run writes to <code>$ARTIFACTS_DIR</code> appear here.
      </Empty>
    );
  }
  return (
    <div className="sheet">
      <ul className="artifacts" aria-label="Artifacts">
        {files.slice(0, shown).map((file) => (
          <Row key={file.path} run={run} file={file} first={files.length === 1} />
        ))}
      </ul>
      {more}
    </div>
  );
}
