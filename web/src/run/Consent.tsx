import type { ReactNode } from 'react';
import { useApi } from '../api/queries.ts';

const CHOICES = [
  ['', 'Not decided'],
  ['assumeDone', 'It is done: do not run it again'],
  ['rerun', 'Run it again'],
];
const PREFIX = 'node ';

/** A resume or a fork refuses to repeat an irreversible node until the person has said what became of it. */
export function Consent({ run }: { run: string }): ReactNode {
  const started = useApi<string[]>(['runs', run, 'irreversible']).data ?? [];
  return started.map((node) => (
    <label key={node} className="field">
      <span>
        <code>{node}</code> is irreversible and has already started
      </span>
      <select name={PREFIX + node}>
        {CHOICES.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  ));
}

export function consentIn(form: FormData): { rerun: string[]; assumeDone: string[] } {
  const chosen = (choice: string): string[] =>
    [...form].flatMap(([name, value]) =>
      name.startsWith(PREFIX) && value === choice ? name.slice(PREFIX.length) : [],
    );
  return { rerun: chosen('rerun'), assumeDone: chosen('assumeDone') };
}
