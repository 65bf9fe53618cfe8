import { lazy, type ReactNode, Suspense } from 'react';
import type { Patch } from '../api/types.ts';
import { Boundary } from '../ui/Boundary.tsx';
import { Loading, Notice } from '../ui/States.tsx';
import type { Review } from './comments.ts';

export const loadViewer = (): Promise<typeof import('./Viewer.tsx')> => import('./Viewer.tsx');

const Viewer = lazy(loadViewer);

const undrawn = <Notice tone="error">The diff could not be drawn. Reload the page to try again.</Notice>;

export function PatchView({ height, ...props }: { patch: Patch; review?: Review; height?: number }): ReactNode {
  return (
    <div className="diff-frame" style={{ height }}>
      <Boundary fallback={undrawn}>
        <Suspense fallback={<Loading />}>
          <Viewer {...props} />
        </Suspense>
      </Boundary>
    </div>
  );
}
