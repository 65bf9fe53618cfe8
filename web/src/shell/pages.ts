import {
  AlarmClock,
  Brain,
  FlaskConical,
  History,
  Inbox,
  LayoutDashboard,
  type LucideIcon,
  Workflow,
} from 'lucide-react';
import type { ComponentType } from 'react';
import { BoardPage } from '../board/BoardPage.tsx';
import { EvalPage } from '../evals/EvalPage.tsx';
import { EvalsPage } from '../evals/EvalsPage.tsx';
import { InboxPage } from '../inbox/InboxPage.tsx';
import { MemoryPage } from '../memory/MemoryPage.tsx';
import { RunPage } from '../run/RunPage.tsx';
import { RunsPage } from '../runs/RunsPage.tsx';
import { TriggersPage } from '../triggers/TriggersPage.tsx';
import { CatalogPage } from '../workflows/CatalogPage.tsx';
import { WorkflowPage } from '../workflows/WorkflowPage.tsx';

interface PageEntry {
  path: string;
  Component: ComponentType;
  /** Its place in the masthead, if it has one. */
  link?: { label: string; icon: LucideIcon };
}

/** Every page of the app. The routes and the masthead are both made from this. */
export const PAGES: PageEntry[] = [
  { path: '/runs', Component: RunsPage, link: { label: 'Runs', icon: History } },
  { path: '/runs/:id/:tab?', Component: RunPage },
  { path: '/inbox', Component: InboxPage, link: { label: 'Inbox', icon: Inbox } },
  { path: '/workflows', Component: CatalogPage, link: { label: 'Workflows', icon: Workflow } },
  { path: '/workflows/:name/:tab?', Component: WorkflowPage },
  { path: '/triggers', Component: TriggersPage, link: { label: 'Triggers', icon: AlarmClock } },
  { path: '/board', Component: BoardPage, link: { label: 'Board', icon: LayoutDashboard } },
  { path: '/evals', Component: EvalsPage, link: { label: 'Evaluations', icon: FlaskConical } },
  { path: '/evals/:id', Component: EvalPage },
  { path: '/memory', Component: MemoryPage, link: { label: 'Memory', icon: Brain } },
  { path: '/memory/:tab', Component: MemoryPage },
];
