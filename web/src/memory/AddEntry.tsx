import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/action.ts';
import { post } from '../api/client.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { useStored } from '../ui/stored.ts';
import { EntryFields, type EntryText } from './EntryFields.tsx';

export function AddEntry({ project, onAdded }: { project: string; onAdded(): void }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const [text = { summary: '', content: '' }, setText] = useStored<EntryText>(sessionStorage, 'memory new');
  const add = useAction(async () => {
    await post(['memory'], { content: text.content, summary: text.summary.trim() || undefined }, { project });
    setText(undefined);
    setIsOpen(false);
    onAdded();
  });
  return (
    <>
      <button type="button" className="button" onClick={() => setIsOpen(true)}>
        <Plus /> Add an entry
      </button>
      {isOpen && (
        <Dialog
          title="Add an entry"
          confirm="Add and approve"
          pending={add.isPending}
          error={add.error}
          onConfirm={() => add.mutate()}
          onClose={() => setIsOpen(false)}
        >
          <EntryFields text={text} onChange={setText} />
        </Dialog>
      )}
    </>
  );
}
