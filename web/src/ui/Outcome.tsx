// What an action came to. Its button may be gone by then, so it is kept with the page's place in the history.
import type { ReactNode } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { Notice } from './States.tsx';

interface Said {
  done?: string[];
  notices?: string[];
}

export function useOutcome(): (said: Said, to?: string) => Promise<void> {
  const navigate = useNavigate();
  return async (state, to) => navigate(to ?? location.pathname + location.search, { replace: !to, state });
}

export function Outcome(): ReactNode {
  const { done = [], notices = [] }: Said = useLocation().state ?? {};
  if (done.length + notices.length === 0) return null;
  return (
    <div className="stack" role="status">
      {done.length > 0 && <Notice tone="info">{done.join('\n')}</Notice>}
      {notices.length > 0 && <Notice tone="warning">{notices.join('\n')}</Notice>}
    </div>
  );
}
