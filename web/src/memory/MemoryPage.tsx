import './memory.css';
import { keepPreviousData } from '@tanstack/react-query';
import { Brain, Check, Inbox, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate, useParams, useSearchParams } from 'react-router';
import { address } from '../api/client.ts';
import { POLL_MS, useApi } from '../api/queries.ts';
import type { MemoryEntry, ProjectSummary } from '../api/types.ts';
import { Page, type Tab, Tabs } from '../ui/Parts.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { AddEntry } from './AddEntry.tsx';
import { EntryCard } from './EntryCard.tsx';

const PAGE_SIZE = 25;

const TABS: Tab[] = [
  { path: '', label: 'To review', icon: Inbox },
  { path: 'approved', label: 'Approved', icon: Check },
  { path: 'rejected', label: 'Rejected', icon: X },
];

const memoryAddress = (tab: string, project: string): string => address(['memory', ...(tab ? [tab] : [])], { project });

function Entries({ tab, project }: { tab: string; project: string }): ReactNode {
  const [shown, setShown] = useState(PAGE_SIZE);
  const [typed, setTyped] = useState('');
  const text = typed.trim();
  // One more than is shown says whether there are more.
  const result = useApi<MemoryEntry[]>(
    text ? ['memory', 'search'] : ['memory'],
    text ? { project, text, maxItems: shown + 1 } : { project, status: tab || 'pending', limit: shown + 1 },
    { refetchInterval: POLL_MS, placeholderData: keepPreviousData },
  );
  const empty = tab ? (
    <Empty title={text ? 'A recall would find nothing for that' : `No ${tab} entries`} />
  ) : (
    <Empty icon={Brain} title="Nothing to review">
      A node with <code>memory.writeback</code> drafts an entry here. Once you approve it, later runs recall it.
    </Empty>
  );
  return (
    <div className="stack">
      {tab === 'approved' && (
        <search className="row">
          <input
            type="search"
            className="memory-search"
            aria-label="Search the memory"
            placeholder="Search as a recall would"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </search>
      )}
      <Loaded result={result}>
        {(entries) => (
          <>
            {entries.length === 0 && empty}
            {entries.slice(0, shown).map((entry, place) => (
              <EntryCard key={entry.memoryId} entry={entry} project={project} place={place} />
            ))}
            {entries.length > shown && (
              <button type="button" className="button" onClick={() => setShown(shown + PAGE_SIZE)}>
                Show more
              </button>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

/** The review queue, and the entries that have been through it. */
export function MemoryPage(): ReactNode {
  const asked = useParams().tab;
  const tab = TABS.find(({ path }) => path === asked)?.path ?? '';
  const project = useSearchParams()[0].get('project') ?? '';
  const navigate = useNavigate();
  const here = useApi<{ project: string }>(['server']).data?.project;
  const known = useApi<ProjectSummary[]>(['projects']).data ?? [];
  const others = [...new Set([...known.map((each) => each.project), project])].filter((path) => path && path !== here);
  const tools = (
    <div className="row">
      {here && others.length > 0 && (
        <select
          aria-label="Project"
          value={project}
          onChange={({ target }) => navigate(memoryAddress(tab, target.value))}
        >
          <option value="">This project</option>
          {others.map((path) => (
            <option key={path}>{path}</option>
          ))}
        </select>
      )}
      <AddEntry project={project} onAdded={() => navigate(memoryAddress('approved', project))} />
    </div>
  );
  return (
    <Page title="Memory" tools={tools}>
      <Tabs tabs={TABS} current={tab} to={(path) => memoryAddress(path, project)} />
      <Entries key={`${tab} ${project}`} tab={tab} project={project} />
    </Page>
  );
}
