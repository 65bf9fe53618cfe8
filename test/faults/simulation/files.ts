// The files of a simulated run, and what must hold of them. A workspace is a list of lines, to which each piece of work
// adds its own, and a checkpoint's id is that list as JSON.
import { addressOf } from '../../../src/engine/scope.ts';
import { must } from './must.ts';

export const NO_FILES = { trees: { '': [] }, merges: {} };

const lineOf = ({ scope, node }) => addressOf(scope, node);
const linesAt = (checkpoint) => JSON.parse(checkpoint);

function withTree(files, name = '', lines = undefined) {
  const { [name]: _, ...others } = files.trees;
  return { ...files, trees: lines ? { ...others, [name]: lines } : others };
}

function linesIn(files, name = '') {
  must(files.trees[name], `The worktree ${name} is not there.`);
  return files.trees[name];
}

export const afterWork = (files, { key, workspace }) =>
  withTree(files, workspace, [...linesIn(files, workspace), lineOf(key)]);

/** Gives the files after an action of the engine, and its outcome. */
export function afterAction(files, { action, key, workspace }) {
  const now = () => linesIn(files, workspace);
  const merge = `${key.scope}${key.node} ${key.visit} ${key.attempt}`;
  switch (action.kind) {
    case 'checkpoint':
      return [files, { checkpoint: JSON.stringify(now()) }];
    case 'open':
      return [withTree(files, action.plan.name, linesAt(action.plan.from)), {}];
    case 'close':
      return [withTree(files, action.name), { checkpoint: JSON.stringify(files.trees[action.name]) }];
    case 'merge': {
      const added = action.asides.flatMap(({ base, result }) => linesAt(result).slice(linesAt(base).length));
      const merged = [...now(), ...added];
      const outcome = { before: JSON.stringify(now()), checkpoint: JSON.stringify(merged) };
      return [{ ...withTree(files, workspace, merged), merges: { ...files.merges, [merge]: added } }, outcome];
    }
    case 'unmerge': {
      const { [merge]: added = [], ...merges } = files.merges;
      const left = added.reduce((lines, line) => lines.toSpliced(lines.lastIndexOf(line), 1), now());
      return [{ ...withTree(files, workspace, left), merges }, {}];
    }
    case 'edits':
      return [files, { edits: [] }];
    default:
      throw new Error(`The simulation has no "${action.kind}".`);
  }
}

/** Work that succeeded lies between two checkpoints, and no node ends between them. */
function checkSpans({ journal, checkpoints }) {
  const [open, recorded] = [new Map(), new Set()];
  const times = (event, id) => linesAt(id).filter((line) => line === lineOf(event)).length;
  for (const event of journal) {
    const { type, when, id, status, kind } = event;
    const name = event.scope + event.node;
    if (type === 'node.started') recorded.delete(name);
    // A person may pass a node whose rounds have run out, and it then does no work.
    if (type === 'gate.answered') recorded.add(name);
    if (type === 'checkpoint.taken') must(id, `A checkpoint of ${name} is missing.`);
    if (when === 'before') open.set(name, id);
    if (when === 'after' && times(event, id) > times(event, open.get(name))) recorded.add(name);
    if (when === 'after') open.delete(name);
    if (type !== 'node.ended') continue;
    must(!open.has(name), `${name} ended with no checkpoint after its work.`);
    if (checkpoints && status === 'succeeded' && ['bash', 'prompt', 'shell', 'instruction'].includes(kind))
      must(recorded.has(name), `No checkpoint holds the work of ${name}.`);
  }
}

/** What a node did in its own worktree is in the run's files once for each time that it succeeded. */
function checkMerges({ journal, files }) {
  for (const line of new Set(journal.filter(({ type }) => type === 'worktree.opened').map(lineOf))) {
    const ends = journal.filter((event) => event.type === 'node.ended' && lineOf(event) === line);
    const successes = ends.filter(({ status }) => status === 'succeeded').length;
    const merges = linesIn(files).filter((one) => one === line).length;
    must(merges === successes, `${line} succeeded ${successes} times, and its work is there ${merges} times.`);
  }
}

export function checkFiles(run) {
  checkSpans(run);
  checkMerges(run);
}
