// The small pieces that pages are laid out with.
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useInbox } from '../api/queries.ts';

/** The tab's title. It counts the open approvals, so that they show from another tab. */
export function Title({ text }: { text: string }): ReactNode {
  const open = useInbox().data?.length;
  return <title>{`${open ? `(${open}) ` : ''}${text} · Tramline`}</title>;
}

export function Page({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="page">
      <Title text={title} />
      <header className="row spread">
        <h1>{title}</h1>
        {tools}
      </header>
      {children}
    </div>
  );
}

export function Section({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="section" aria-label={title}>
      <header className="row spread">
        <h3>{title}</h3>
        {tools}
      </header>
      {children}
    </section>
  );
}

/** One entry of a `dl`. With nothing to say, it is left out. */
export function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  if (!children) return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export interface Tab {
  /** The last segment of its address; empty for the first tab. */
  path: string;
  label: string;
  icon: LucideIcon;
  count?: number;
}

export function Tabs({ tabs, current, to }: { tabs: Tab[]; current: string; to(path: string): string }): ReactNode {
  return (
    <nav className="tabs" aria-label="Views">
      {tabs.map(({ path, label, icon: Icon, count }) => (
        <Link
          key={path}
          to={to(path)}
          state={{ keepScroll: true }}
          aria-current={path === current ? 'page' : undefined}
        >
          <Icon />
          {label}
          {count ? <span className="count">{count}</span> : null}
        </Link>
      ))}
    </nav>
  );
}
