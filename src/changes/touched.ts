// What a node with `mutates_checkout: false` has changed all the same.
import { addressOf } from '../engine/scope.ts';
import type { WorkspaceOutcome } from '../engine/workspace/types.ts';
import { namesOf } from './gate-edits.ts';
import type { Who } from './history.ts';
import type { RunFiles } from './run-files.ts';
import { idOf, overlapping } from './stretches.ts';
import { edits } from './views.ts';

/** Only its latest attempt counts, so that the node can be resumed. */
export async function touchedBy(files: RunFiles, who: Who, workspace?: string): Promise<WorkspaceOutcome['touched']> {
  const history = files.history();
  const since = history.startOf(who);
  const spans = history.spans.filter(
    (span) => span.before.seq > since && span.workspace === workspace && history.isWithin(span, who),
  );
  const paths = new Set<string>();
  await files.read(async (repository) => {
    for (const { before, after = before } of spans)
      for (const { path } of await edits(repository, idOf(before), idOf(after))) paths.add(path);
  });
  if (paths.size === 0) return undefined;
  const others = overlapping(spans, history.spans).map(({ scope, node }) => addressOf(scope, node));
  return { paths: namesOf([...paths]), others: [...new Set(others)] };
}
