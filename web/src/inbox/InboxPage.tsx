import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { useInbox } from '../api/queries.ts';
import { Page } from '../ui/Parts.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { Gates } from './Gates.tsx';

export function InboxPage(): ReactNode {
  return (
    <Page title="Inbox">
      <Loaded result={useInbox()}>
        {(open) => (
          <>
            <Gates open={open} />
            {open.length === 0 && (
              <Empty icon={Inbox} title="Nothing is waiting for you">
                When a run reaches an approval, it appears here.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
