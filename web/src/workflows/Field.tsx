import { type ChangeEvent, type KeyboardEvent, type ReactNode, useId } from 'react';
import { parseJson, writeJson } from '../../../src/expression/json.ts';
import type { InputDeclaration, Json } from '../api/types.ts';

const typed = (value: Json): string => (typeof value === 'string' ? value : writeJson(value));

/** Text may be empty. No other type has an empty value, so with its field cleared the run would take the default. */
export function takesEmpty({ type = 'string', enum: choices }: InputDeclaration): boolean {
  return type === 'string' && !choices;
}

function problemWith(text: string, declaration: InputDeclaration): string {
  const { type, default: fallback } = declaration;
  if (text === '') {
    const needsValue = fallback !== undefined && fallback !== null && !takesEmpty(declaration);
    return needsValue ? `This cannot be empty. Its default is ${typed(fallback)}.` : '';
  }
  if (type !== 'array' && type !== 'object') return '';
  const fits = text.trimStart().startsWith(type === 'array' ? '[' : '{') && parseJson(text) !== undefined;
  return fits ? '' : `This is not a JSON ${type}. Write one like ${type === 'array' ? '["a", "b"]' : '{"name": "a"}'}.`;
}

/** Text can have several lines, so its field is a textarea. While it shows one, Enter does as in any one-line field. */
function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  const { key, shiftKey, currentTarget, nativeEvent } = event;
  if (key !== 'Enter' || shiftKey || nativeEvent.isComposing || currentTarget.value.includes('\n')) return;
  event.preventDefault();
  currentTarget.form?.querySelector<HTMLButtonElement>('[type="submit"]')?.click();
}

interface FieldProps {
  name: string;
  declaration: InputDeclaration;
  /** What the person has entered. Until they do, the field shows the file's default. */
  entered: string | undefined;
  onEnter(text: string | undefined): void;
}

/** One declared input of the start form. */
export function Field({ name, declaration, entered, onEnter }: FieldProps): ReactNode {
  const id = useId();
  const { type = 'string', description } = declaration;
  const fallback = typed(declaration.default ?? '');
  const required = declaration.required && declaration.default === undefined;
  const choices = (declaration.enum ?? (type === 'boolean' ? [true, false] : undefined))?.map(typed);
  const value = entered ?? fallback;
  const isGone = choices !== undefined && value !== '' && !choices.includes(value);
  const problem = isGone ? `${value} is no longer one of the choices.` : problemWith(value, declaration);
  const shared = {
    id,
    required,
    value,
    onChange: ({ target }: ChangeEvent<{ value: string }>) => onEnter(target.value),
    ref: (control: { setCustomValidity(message: string): void } | null) => control?.setCustomValidity(problem),
    'aria-invalid': problem !== '',
    'aria-describedby': `${id}-help`,
  };
  const rows = value.split('\n').length;
  function control(): ReactNode {
    if (choices) {
      return (
        <select {...shared}>
          {fallback === '' && <option value="">{required ? 'Choose…' : 'Not set'}</option>}
          {[...choices, ...(isGone ? [value] : [])].map((choice) => (
            <option key={choice} value={choice}>
              {choice}
            </option>
          ))}
        </select>
      );
    }
    if (type === 'number' || type === 'integer')
      return <input {...shared} type="number" step={type === 'number' ? 'any' : 1} />;
    if (type === 'string') return <textarea {...shared} rows={rows} onKeyDown={submitOnEnter} />;
    return <textarea {...shared} className="mono" rows={Math.max(3, rows)} placeholder={`A JSON ${type}`} />;
  }
  return (
    <div className="field">
      <div className="row spread">
        <label htmlFor={id}>{name}</label>
        {fallback !== '' && value !== fallback ? (
          <button type="button" className="link" onClick={() => onEnter(undefined)}>
            Use the default
          </button>
        ) : (
          <small className="muted">{required ? 'required' : 'optional'}</small>
        )}
      </div>
      {control()}
      <small id={`${id}-help`} className={problem ? 'problem' : 'muted'}>
        {problem || (value === '' && fallback !== '' ? 'It runs with empty text, not with its default.' : description)}
      </small>
    </div>
  );
}
