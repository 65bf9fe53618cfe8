import { RefreshCw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAction } from '../api/action.ts';
import { apiAddress, post, request } from '../api/client.ts';
import type { BoardEntry, RunRecord } from '../api/types.ts';
import { runAddress } from '../run/address.ts';
import { Action } from '../ui/Action.tsx';
import { Given } from '../ui/Given.tsx';
import { type Format, formatsOf, Output, Segments } from '../ui/Output.tsx';
import { Notice } from '../ui/States.tsx';
import { useStored } from '../ui/stored.ts';
import { Ago } from '../ui/Time.tsx';
import { workflowAddress } from '../workflows/address.ts';

/** Says why the value is not the latest run's, if it is not. */
function Behind({ latest }: Pick<BoardEntry, 'latest'>): ReactNode {
  if (!latest || latest.status === 'running' || latest.status === 'succeeded') return null;
  const paused = latest.status === 'paused';
  return (
    <Notice tone={paused ? 'warning' : 'error'}>
      <Link to={runAddress(latest.id)}>The latest run</Link>{' '}
      {latest.asleep
        ? 'is asleep. Let it finish, or cancel it before you refresh.'
        : paused
          ? 'is waiting for approval. Answer or cancel it before you refresh.'
          : `did not succeed: ${latest.error}`}
    </Notice>
  );
}

/** One key's card. */
export function Snapshot({ entry }: { entry: BoardEntry }): ReactNode {
  const { key, workflow, run, publishedAt, value, inputs, latest, orphaned } = entry;
  const [chosen, setFormat] = useStored<Format>(localStorage, `format ${key}`);
  const formats = formatsOf(value ?? '', entry.byAgent);
  const format = formats.find((offered) => offered === chosen) ?? formats[0];
  const refresh = useAction(() => post<RunRecord>(['runs'], { workflow, inputs, arguments: entry.arguments }));
  const remove = useAction(() => request(apiAddress(['board'], { key }), { method: 'DELETE' }));
  const isRunning = refresh.isPending || latest?.status === 'running';
  const form = workflowAddress({ name: workflow });
  return (
    <section className="card snapshot" aria-label={key}>
      <header className="row spread">
        <div>
          <h2>{key}</h2>
          <small className="muted">
            {orphaned ? workflow : <Link to={form}>{workflow}</Link>}
            {run && publishedAt && (
              <>
                {' · '}
                <Link to={runAddress(run)}>
                  <Ago at={publishedAt} />
                </Link>
              </>
            )}
          </small>
        </div>
        {orphaned ? (
          <Action key="remove" className="button danger" isNew busy={remove.isPending} onClick={() => remove.mutate()}>
            <Trash2 /> Remove
          </Action>
        ) : (
          <Action className="button" busy={isRunning || latest?.status === 'paused'} onClick={() => refresh.mutate()}>
            <RefreshCw className={isRunning ? 'spin' : undefined} /> {isRunning ? 'Refreshing' : 'Refresh'}
          </Action>
        )}
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="stack" tabIndex={0}>
        {orphaned && (
          <Notice tone="warning">No workflow has this key any more, so its value cannot be refreshed.</Notice>
        )}
        {entry.scripted && <Notice tone="warning">This value came from scripted answers, not from an agent.</Notice>}
        {remove.error && <Notice tone="error">{remove.error.message}</Notice>}
        {refresh.error && !orphaned && (
          <Notice tone="error">
            {refresh.error.message} <Link to={form}>Open the workflow</Link>
          </Notice>
        )}
        <Behind latest={latest} />
        {run === null && <p className="muted">No value yet. Refresh runs the workflow.</p>}
        {run !== null && <Output value={value ?? ''} format={format} />}
      </div>
      {run !== null && (
        <footer className="row spread">
          <div className="reused">
            <small className="muted">{orphaned ? 'It ran with' : 'Refresh runs it with'}</small>
            <dl className="facts">
              <Given {...entry} />
            </dl>
          </div>
          <Segments choices={formats} chosen={format} onChoose={setFormat} />
        </footer>
      )}
    </section>
  );
}
