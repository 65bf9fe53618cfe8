import { type ReactNode, useState } from 'react';
import { count } from './format.ts';

/** For a list that starts with `first` of its `total` items: how many to show, and the button that shows more. */
export function useMore(first: number, total: number, noun: string): [shown: number, button: ReactNode] {
  const [shown, setShown] = useState(first);
  const button = total > shown && (
    <button type="button" className="link" onClick={() => setShown(shown * 4)}>
      Show more of {count(total, noun)}
    </button>
  );
  return [shown, button];
}
