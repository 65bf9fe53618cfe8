import type { Query } from '../api/client.ts';
import { type Result, useApi } from '../api/queries.ts';
import type { Changes, RunRecord } from '../api/types.ts';

/** A diff is too costly to read at each event of the feed, so it is read again when a node, a child or the run ends. */
export function useChanges(root: RunRecord, run: RunRecord, query: Query): Result<Changes> {
  const ends = run.nodes.flatMap(({ endedAt, children = [] }) => [
    endedAt,
    ...children.map(({ status }) => status !== 'running'),
  ]);
  const progress = root.status === 'running' ? ends.filter(Boolean).length : `at ${root.seq}`;
  const asked = JSON.stringify([root.id, query]);
  return useApi<Changes>(['runs', root.id, 'changes'], query, {
    queryKey: ['changes', asked, progress],
    placeholderData: (data, earlier) => (earlier?.queryKey[1] === asked ? data : undefined),
    gcTime: 0,
  });
}
