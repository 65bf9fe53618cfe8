import { useState } from 'react';

/**
 * State that outlives its page, so that Back, a reload or a restart of the server loses nothing that was typed or
 * chosen. Setting `undefined` forgets it. The key must not change while the component lives.
 */
export function useStored<Value>(
  storage: Storage,
  key: string,
): [Value | undefined, (value: Value | undefined) => void] {
  const [value, setValue] = useState<Value | undefined>(() => JSON.parse(storage.getItem(key) ?? 'null') ?? undefined);
  function store(next: Value | undefined): void {
    setValue(next);
    if (next === undefined) storage.removeItem(key);
    else storage.setItem(key, JSON.stringify(next));
  }
  return [value, store];
}
