import { address } from '../api/client.ts';

/** What a run's page is showing. All of it is in the page's address. */
export interface View {
  tab?: string;
  scope?: string;
  node?: string;
  visit?: number;
  /** Another run, whose files this one's are compared with. */
  against?: string;
}

export function runAddress(id: string, { tab, ...query }: View = {}): string {
  return address(tab ? ['runs', id, tab] : ['runs', id], query);
}

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** A child's scope has one part for each level, such as `each[2]@1/`. Gives each level's scope and a name for it. */
export function levelsOf(scope: string): { scope: string; name: string }[] {
  return [...scope.matchAll(/([^/]*)@[\d.]+\//g)].map((part) => ({
    scope: scope.slice(0, part.index + part[0].length),
    name: decodeURIComponent(part[1] ?? ''),
  }));
}
