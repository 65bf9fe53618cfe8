// How an output is shown. Markdown changes what it is given: `- a` and `+ b` become like bullets, and `*` vanishes.
import type { ReactNode } from 'react';
import type { Json } from '../api/types.ts';
import { asText } from './format.ts';
import { Markdown } from './Markdown.tsx';
import { Text } from './Text.tsx';
import { dataOf, Value } from './Value.tsx';

export type Format = 'Plain text' | 'Markdown' | 'Table';

export const TEXT_FORMATS: Format[] = ['Plain text', 'Markdown'];

/** The ways to show a value, the usual one first. Agents write Markdown, and processes do not. */
export function formatsOf(value: Json, byAgent: boolean): [Format, Format] {
  if (typeof dataOf(value) !== 'string') return ['Table', 'Plain text'];
  return byAgent ? ['Markdown', 'Plain text'] : ['Plain text', 'Markdown'];
}

export function Output({ value, format }: { value: Json; format: Format }): ReactNode {
  if (typeof value === 'string' && value.trim() === '') return <p className="muted">Empty.</p>;
  if (format === 'Table') return <Value value={value} />;
  return format === 'Markdown' ? <Markdown text={asText(value)} /> : <Text text={asText(value)} />;
}

interface SegmentsProps<Choice> {
  choices: readonly Choice[];
  chosen: Choice;
  onChoose(choice: NoInfer<Choice>): void;
}

export function Segments<Choice extends string>({ choices, chosen, onChoose }: SegmentsProps<Choice>): ReactNode {
  return (
    <div className="segments">
      {choices.map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === chosen} onClick={() => onChoose(choice)}>
          {choice}
        </button>
      ))}
    </div>
  );
}
