import { type UseMutationResult, useMutation } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import type { ApiError } from './client.ts';
import { queryClient } from './queries.ts';

/** Longer than a double click, which systems allow half a second for. */
export const PAUSE_MS = 800;

const listeners = new Set<() => void>();
let pause: ReturnType<typeof setTimeout> | undefined;

function setPause(timer: typeof pause): void {
  clearTimeout(pause);
  pause = timer;
  for (const notify of listeners) notify();
}

function subscribe(notify: () => void): () => void {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

/** It holds for the whole app, because the second half of a double click lands on whatever the first brought there. */
export function useJustActed(): boolean {
  return useSyncExternalStore(subscribe, () => pause !== undefined);
}

/** A change, which stays pending until the page shows its effect. Start it from an `Action` button. */
export function useAction<Reply, Input = void>(
  act: (input: Input) => Promise<Reply>,
): UseMutationResult<Reply, ApiError, Input> {
  return useMutation({
    mutationFn: act,
    onMutate: () => setPause(setTimeout(() => setPause(undefined), PAUSE_MS)),
    onSettled: () => queryClient.invalidateQueries(),
  });
}
