import { QueryClient, type UseQueryOptions, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { type ApiError, get, type Query } from './client.ts';
import type { InboxEntry } from './types.ts';

/** How often a page with no feed of its own asks again. Any process may have changed what it shows. */
export const POLL_MS = 2000;

// The server is on this machine, so whether the browser thinks itself online is beside the point.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { networkMode: 'always', retry: false }, mutations: { networkMode: 'always' } },
});

export type Result<Data> = Pick<UseQueryResult<Data, ApiError>, 'data' | 'error' | 'refetch'>;

/** A GET, cached under its path, so that invalidating a path refreshes all below it. */
export function useApi<Reply>(
  segments: string[],
  query: Query = {},
  options: Partial<UseQueryOptions<Reply, ApiError>> = {},
): Result<Reply> {
  const { data, error, errorUpdateCount, refetch } = useQuery({
    queryKey: [...segments, query],
    queryFn: () => get<Reply>(segments, query),
    ...options,
  });
  // A query with no data forgets its error each time it asks again, and the page would blink back to loading.
  const [lastError, setLastError] = useState(error);
  if (error && error !== lastError) setLastError(error);
  return { data, refetch, error: error ?? (data === undefined && errorUpdateCount > 0 ? lastError : null) };
}

export function useInbox(): Result<InboxEntry[]> {
  return useApi(['inbox']);
}

/** A GET that is asked again for as long as it is shown, less often if the server takes long over it. */
export function useFollowed<Reply>(segments: string[], query: Query = {}): Result<Reply> {
  const tookMs = useRef(0);
  async function queryFn(): Promise<Reply> {
    const began = performance.now();
    const reply = await get<Reply>(segments, query);
    tookMs.current = performance.now() - began;
    return reply;
  }
  return useApi(segments, query, { queryFn, refetchInterval: () => Math.max(POLL_MS, tookMs.current * 10) });
}
