import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { parseJson } from '../../../src/expression/json.ts';
import { useAction } from '../api/action.ts';
import { ApiError, post } from '../api/client.ts';
import { useFollowed } from '../api/queries.ts';
import type { Occasion, TriggerSummary } from '../api/types.ts';
import { runAddress, shortId } from '../run/address.ts';
import { Action } from '../ui/Action.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Fact } from '../ui/Parts.tsx';
import { Loaded, Notice } from '../ui/States.tsx';
import { StatusIcon } from '../ui/Status.tsx';
import { Ago } from '../ui/Time.tsx';

const PAGE = 20;

const TONES: Partial<Record<Occasion['state'], string>> = { refused: 'error', queued: 'warning' };

function OccasionRow({ occasion: { key, at, state, reason, run, runStatus } }: { occasion: Occasion }): ReactNode {
  return (
    <li>
      <span className="badge" data-tone={TONES[state]}>
        {state}
      </span>
      <div>
        <span className="mono">{key}</span>
        {reason && <small className="muted">{reason}</small>}
        {run && runStatus && (
          <Link className="row tight" to={runAddress(run)}>
            <StatusIcon status={runStatus} /> Run {shortId(run)}
          </Link>
        )}
      </div>
      <small className="muted">
        <Ago at={at} />
      </small>
    </li>
  );
}

/** One page of a trigger's history, and after it the next if that is asked for. */
function History({ trigger, before }: { trigger: TriggerSummary; before?: number }): ReactNode {
  const { workflow, name, project } = trigger;
  const result = useFollowed<Occasion[]>(['triggers', workflow, name, 'occasions'], { project, before, limit: PAGE });
  const [showsOlder, setShowsOlder] = useState(false);
  return (
    <Loaded result={result}>
      {(occasions) => (
        <>
          {occasions.length === 0 && <p className="muted">{before ? 'There is no more.' : 'Nothing has come yet.'}</p>}
          <ol className="occasions">
            {occasions.map((occasion) => (
              <OccasionRow key={occasion.number} occasion={occasion} />
            ))}
          </ol>
          {showsOlder && <History trigger={trigger} before={occasions.at(-1)?.number} />}
          {!showsOlder && occasions.length === PAGE && (
            <button type="button" className="button" onClick={() => setShowsOlder(true)}>
              Show older
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}

function Fire({ trigger, onFired }: { trigger: TriggerSummary; onFired(): void }): ReactNode {
  const { workflow, name, project, kind } = trigger;
  const [asking, setAsking] = useState(false);
  const fire = useAction(async (typed: string) => {
    const event = parseJson(typed);
    if (typed && event === undefined) throw new ApiError(400, 'The event is not JSON.');
    await post(['triggers', workflow, name, 'fire'], { event }, { project });
    setAsking(false);
    onFired();
  });
  return (
    <>
      <Action className="button" aria-label={`Fire ${name}`} onClick={() => setAsking(true)}>
        <Play /> Fire
      </Action>
      {asking && (
        <Dialog
          title={`Fire ${name} now?`}
          confirm="Fire it"
          pending={fire.isPending}
          error={fire.error}
          onConfirm={(form) => fire.mutate(String(form.get('event') ?? '').trim())}
          onClose={() => setAsking(false)}
        >
          <p className="muted">
            It does what the trigger would do.
            {kind === 'poll' && ' With no event, it polls and takes the first new item.'}
          </p>
          {(kind === 'poll' || kind === 'webhook') && (
            <textarea
              name="event"
              className="mono"
              aria-label="Event, as JSON"
              placeholder='{"number": 7}'
              required={kind === 'webhook'}
            />
          )}
        </Dialog>
      )}
    </>
  );
}

export function TriggerRow({ trigger }: { trigger: TriggerSummary }): ReactNode {
  const { name, kind, on, nextAt, lastAt, queued, error } = trigger;
  const [isOpen, setOpen] = useState(false);
  return (
    <section className="trigger stack" aria-label={`${name} of ${trigger.workflow}`}>
      <header className="row spread">
        <div>
          <h3>
            {name} <span className="badge">{kind}</span>
          </h3>
          <code>{on}</code>
        </div>
        <Fire trigger={trigger} onFired={() => setOpen(true)} />
      </header>
      {error && <Notice tone="error">{error}</Notice>}
      <dl className="facts">
        <Fact name="Next">{nextAt && <time dateTime={nextAt}>{new Date(nextAt).toLocaleString()}</time>}</Fact>
        <Fact name="Last">{lastAt ? <Ago at={lastAt} /> : 'never'}</Fact>
        <Fact name="Queued">{queued}</Fact>
      </dl>
      <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>History</summary>
        {isOpen && <History trigger={trigger} />}
      </details>
    </section>
  );
}
