import type { ReactNode } from 'react';

export function Tags({ tags = [] }: { tags?: string[] }): ReactNode {
  return [...new Set(tags)].map((tag) => (
    <small key={tag} className="muted tag">
      #{tag}
    </small>
  ));
}
