// Where a node's source names a variable.

export function* mentions(source: string, variable: string): Generator<number> {
  for (let at = source.indexOf(variable); at >= 0; at = source.indexOf(variable, at + 1)) {
    if (!/\w/.test((source[at - 1] ?? '') + (source[at + variable.length] ?? ''))) yield at;
  }
}

export function names(source: string, variable: string): boolean {
  return !mentions(source, variable).next().done;
}
