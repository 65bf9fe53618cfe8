import type { ReactNode } from 'react';
import type { RunRecord } from '../api/types.ts';
import { asText } from './format.ts';
import { Output } from './Output.tsx';
import { Fact } from './Parts.tsx';
import { isLong, Well } from './Well.tsx';

/** What a run was started with, as entries of a `dl`. */
export function Given({ inputs, arguments: text }: Pick<RunRecord, 'inputs' | 'arguments'>): ReactNode {
  const entries = [...Object.entries(inputs), ...(text ? [['(arguments)', text] as const] : [])];
  return entries.map(([name, value]) => {
    const shown = <Output value={value} format="Plain text" />;
    return (
      <Fact key={name} name={name}>
        {isLong(asText(value)) ? <Well short>{shown}</Well> : shown}
      </Fact>
    );
  });
}
