// How an output is shown. Markdown changes what it is given: `- a` and `+ b` become like bullets, and `*` vanishes.
import type { ReactNode } from 'react';
import type { Json } from '../api/types.ts';
import { asText } from './format.ts';
import { Text } from './Text.tsx';
import { Value } from './Value.tsx';

export const FORMATS = ['Plain text', 'Markdown'] as const;
export type Format = (typeof FORMATS)[number];

interface OutputProps {
  value: Json;
  /** Agents write Markdown, and processes do not. */
  byAgent?: boolean;
  /** The person's choice. Without one, JSON is a table, and only an agent's text is read as Markdown. */
  format?: Format;
}

export function Output({ value, byAgent = false, format }: OutputProps): ReactNode {
  if (format === 'Plain text' && value !== '') return <Text text={asText(value)} />;
  return <Value value={value} markdown={format === 'Markdown' || byAgent} />;
}

interface SegmentsProps<Choice> {
  choices: readonly Choice[];
  chosen: Choice | undefined;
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
