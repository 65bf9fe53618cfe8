import type { ReactNode } from 'react';
import type { RunRecord } from '../api/types.ts';
import { asText } from './format.ts';
import { Fact } from './Parts.tsx';
import { Text } from './Text.tsx';

/** What a run was started with, as entries of a `dl`. */
export function Given({ inputs, arguments: text }: Pick<RunRecord, 'inputs' | 'arguments'>): ReactNode {
  const entries = [...Object.entries(inputs), ...(text ? [['(arguments)', text] as const] : [])];
  return entries.map(([name, value]) => (
    <Fact key={name} name={name}>
      {value === '' ? <span className="muted">empty</span> : <Text text={asText(value)} />}
    </Fact>
  ));
}
