import { Play, Plus } from 'lucide-react';
import { type ReactNode, type SubmitEvent, useId } from 'react';
import { useNavigate } from 'react-router';
import { useAction } from '../api/action.ts';
import { post } from '../api/client.ts';
import type { RunRecord, WorkflowDetail } from '../api/types.ts';
import { runAddress } from '../run/address.ts';
import { Action } from '../ui/Action.tsx';
import { Refused } from '../ui/States.tsx';
import { useStored } from '../ui/stored.ts';
import { Field, takesEmpty } from './Field.tsx';

type Pair = [name: string, value: string];

/** Only what the person entered, so that the fields which they left alone follow the file. */
interface Entered {
  declared: Pair[];
  free: Pair[];
  arguments: string;
}

const NOTHING: Entered = { declared: [], free: [], arguments: '' };

/** A workflow that declares no inputs takes any. */
function FreeInputs({ rows, onChange }: { rows: Pair[]; onChange(rows: Pair[]): void }): ReactNode {
  return (
    <>
      {rows.map(([name, value], row) => (
        <div key={row} className="free-input">
          <input
            aria-label={`Name of input ${row + 1}`}
            placeholder="Name"
            required={value !== ''}
            value={name}
            onChange={({ target }) => onChange(rows.with(row, [target.value, value]))}
          />
          <input
            aria-label={`Value of input ${row + 1}`}
            placeholder="Value"
            value={value}
            onChange={({ target }) => onChange(rows.with(row, [name, target.value]))}
          />
        </div>
      ))}
      <button type="button" className="link" onClick={() => onChange([...rows, ['', '']])}>
        <Plus /> Add an input
      </button>
    </>
  );
}

/** Everything is sent as text, which the run converts to the declared type, as it does for the command line. */
function inputsOf({ inputs }: WorkflowDetail, { declared, free }: Entered): Record<string, string> {
  if (inputs === null) return Object.fromEntries(free.filter(([name]) => name));
  const isGiven = ([name, value]: Pair): boolean => {
    const declaration = Object.hasOwn(inputs, name) ? inputs[name] : undefined;
    return !!declaration && (value !== '' || (takesEmpty(declaration) && declaration.default !== undefined));
  };
  return Object.fromEntries(declared.filter(isGiven));
}

export function StartForm({ workflow, hasChanged }: { workflow: WorkflowDetail; hasChanged: boolean }): ReactNode {
  const { name, file, programHash } = workflow;
  const navigate = useNavigate();
  const id = useId();
  const [entered = NOTHING, store] = useStored<Entered>(sessionStorage, `start ${file}`);
  const start = useAction(async () => {
    const body = { workflow: name, programHash, inputs: inputsOf(workflow, entered), arguments: entered.arguments };
    await navigate(runAddress((await post<RunRecord>(['runs'], body)).id));
  });
  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    start.mutate();
  }
  function enter(input: string, text: string | undefined): void {
    const others = entered.declared.filter(([other]) => other !== input);
    store({ ...entered, declared: text === undefined ? others : [...others, [input, text]] });
  }
  const texts = new Map(entered.declared);
  return (
    <form className="stack" aria-label="Start a run" onSubmit={submit}>
      <h2>Start a run</h2>
      {Object.entries(workflow.inputs ?? {}).map(([input, declaration]) => (
        <Field
          key={input}
          name={input}
          declaration={declaration}
          entered={texts.get(input)}
          onEnter={(text) => enter(input, text)}
        />
      ))}
      <div className="field">
        <div className="row spread">
          <label htmlFor={id}>Arguments</label>
          <small className="muted">optional</small>
        </div>
        <textarea
          id={id}
          className="several-lines"
          rows={2}
          placeholder="Free text for the run"
          value={entered.arguments}
          onChange={({ target }) => store({ ...entered, arguments: target.value })}
        />
      </div>
      {workflow.inputs === null && <FreeInputs rows={entered.free} onChange={(free) => store({ ...entered, free })} />}
      <Refused error={start.error} />
      <Action key={programHash} type="submit" className="button primary" isNew={hasChanged} busy={start.isPending}>
        <Play /> Start run
      </Action>
    </form>
  );
}
