import { type ReactNode, type SubmitEvent, useState } from 'react';
import stripAnsi from 'strip-ansi';
import type { Query } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import type { LogMatch, LogMatches } from '../api/types.ts';
import { size } from '../ui/format.ts';
import { Loaded } from '../ui/States.tsx';

interface SearchProps {
  run: string;
  visit: Query;
  onChoose(match: LogMatch): void;
}

function Matches({ run, visit, onChoose, text }: SearchProps & { text: string }): ReactNode {
  const [offset, setOffset] = useState(0);
  // Apart from the run's other queries, or each event of a live run would search the whole log again.
  const queryKey = ['search', run, visit, text, offset];
  const result = useApi<LogMatches>(['runs', run, 'search'], { ...visit, text, offset }, { queryKey, gcTime: 0 });
  return (
    <Loaded result={result}>
      {({ matches, next }) => (
        <ul aria-label="Matching lines">
          {matches.length === 0 && <li>No line has this text.</li>}
          {matches.map((match, index) => (
            <li key={index}>
              <button type="button" onClick={() => onChoose(match)}>
                <span>{stripAnsi(match.line)}</span>
                <small>near {size(match.offset)}</small>
              </button>
            </li>
          ))}
          {next !== null && (
            <li>
              <button type="button" onClick={() => setOffset(next)}>
                Later matches…
              </button>
            </li>
          )}
        </ul>
      )}
    </Loaded>
  );
}

/** Searches all of a log, of which the page holds only a window. */
export function LogSearch(props: SearchProps): ReactNode {
  const [asked, setAsked] = useState({ text: '', at: 0 });
  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    setAsked({ text: String(new FormData(event.currentTarget).get('text')), at: event.timeStamp });
  }
  return (
    <form className="log-search" onSubmit={submit}>
      <input type="search" name="text" aria-label="Search the whole log" placeholder="Search the whole log" />
      {asked.text && <Matches key={asked.at} {...props} text={asked.text} />}
    </form>
  );
}
