import type { ReactNode } from 'react';
import type { Changes } from '../api/types.ts';
import { Notice } from '../ui/States.tsx';

export function Overlaps({ changes: { overlaps } }: { changes: Changes }): ReactNode {
  if (!overlaps) return null;
  return (
    <Notice tone="warning">
      Nodes worked in the same folder at the same time, so their changes cannot be told apart: {overlaps.join(', ')}.
    </Notice>
  );
}
