export function must(holds, what) {
  if (!holds) throw new Error(what);
}
