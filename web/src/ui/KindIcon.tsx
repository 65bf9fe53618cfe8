import {
  Bot,
  Braces,
  Code,
  Eye,
  Flag,
  GitBranch,
  Hand,
  Hourglass,
  Layers,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  OctagonX,
  Play,
  Repeat,
  SquareTerminal,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { type Kind, type Traits, traitsOf } from '../../../src/workflow/traits.ts';

const BY_PERFORMER: Record<Traits['performer'], LucideIcon> = {
  agent: Bot,
  process: SquareTerminal,
  person: Hand,
  child: Layers,
  members: Layers,
  engine: ListChecks,
};

/** The kinds that look different from others with the same performer. */
const OWN: Partial<Record<Kind, LucideIcon>> = {
  script: Code,
  wait: Hourglass,
  ask: MessageCircleQuestion,
  loop: Repeat,
  loop_group: Repeat,
  decision: GitBranch,
  review: Eye,
  start: Play,
  end: Flag,
  cancel: OctagonX,
  stop: OctagonX,
  set_variable: Braces,
};

export function KindIcon({ kind }: { kind: string }): ReactNode {
  const Icon = OWN[kind as Kind] ?? BY_PERFORMER[traitsOf(kind).performer ?? 'engine'];
  return <Icon className="muted" />;
}
