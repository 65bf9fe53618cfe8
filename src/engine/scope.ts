// A child's scope is its parent's, then `<node>[<index>]@<visit>/`. The visit keeps apart the children of
// different visits, and an address leaves it out, so that it names the same node in each of them.

export function childScope(parent: string, node: string, index: number, visit: number, attempt: number): string {
  return `${childPrefix(parent, node)}${index}]@${visit}${attempt > 1 ? `.${attempt}` : ''}/`;
}

/** What the scope of every child of a node starts with. */
export function childPrefix(parent: string, node: string): string {
  return `${parent}${escapeId(node)}[`;
}

function escapeId(id: string): string {
  return id.replaceAll('%', '%25').replaceAll('/', '%2F');
}

/** The id and the index in one part of a scope or an address, such as `each[2]@1` or `each[2]`. */
export function parseCaller(part: string): { node: string; index: number } {
  const open = part.lastIndexOf('[');
  const node = part.slice(0, open).replaceAll('%2F', '/').replaceAll('%25', '%');
  return { node, index: Number.parseInt(part.slice(open + 1), 10) };
}

/** The nodes that started a scope and each one above it, the root's first. */
export function callersOf(scope: string): string[] {
  return scope
    .split('/')
    .slice(0, -1)
    .map((part) => parseCaller(part).node);
}

/** The scope and each scope above it, innermost first. */
export function enclosingScopes(scope: string): string[] {
  const scopes = [scope];
  for (let rest = scope; rest !== ''; scopes.push(rest))
    rest = rest.slice(0, rest.lastIndexOf('/', rest.length - 2) + 1);
  return scopes;
}

export function addressOf(scope: string, node: string): string {
  return scope.replaceAll(/@[\d.]+\//g, '/') + node;
}

/** Whether a name that a person typed means this address: all of it, or its last parts. */
export function namesAddress(name: string, address: string): boolean {
  return address === name || address.endsWith(`/${name}`);
}
