/** Calls a method of `runs`, and gives plain data: the settled record for a handle, and a list for a feed. */
export async function callRuns(runs, method, ...args) {
  const result = await runs[method](...args);
  if (result?.[Symbol.asyncIterator]) {
    const items = [];
    for await (const item of result) items.push(item);
    return items;
  }
  if (!result?.settled) return result;
  const { settled, ...handle } = result;
  await settled();
  return { ...(await runs.record(handle.id)), ...handle };
}
