// The approval check. Every irreversible node passes through it at the moment that it is about to start.

import type { Program, Workflow } from '../../workflow/model.ts';
import { childOf, type Unit } from '../../workflow/units.ts';
import type { ChildEnding, FromParent } from '../events.ts';
import { Failure } from '../failure.ts';
import { FlowGates } from '../flow/gates.ts';
import { GraphGates } from '../graph/gates.ts';
import { askForChoice } from '../irreversible.ts';
import { addressOf, callersOf } from '../scope.ts';
import { type Approval, joinApprovals, type ScopeState } from '../state.ts';
import type { Task, TaskOwner, Work } from '../task.ts';
import { editsSinceGates } from '../workspace/checkpoints.ts';
import { changedFiles, editedFiles, type Now, workChanges } from './changes.ts';
import { parentsRestOn } from './covers.ts';
import type { Gates, Reopening } from './gates.ts';
import { hasGate, namesFiles } from './units.ts';

export function gatesOf(program: Program, workflow: Workflow, state: ScopeState): Gates {
  return workflow.shape === 'graph'
    ? new GraphGates(program, workflow, state)
    : new FlowGates(program, workflow, state);
}

/** One gate's latest answer, held against the node that is about to start. */
interface Judged extends Reopening {
  /** Set if it stands. */
  standing?: Approval;
  /** What the gate was about has changed, and not only the work below it. */
  outdated: boolean;
}

function judge(now: Now): Judged[] {
  const { gates, node } = now;
  return gates.passedBefore(node).map((gate) => {
    const approval = gates.state.nodes.get(gate)?.approval;
    if (!approval) return { gate, changed: ['It was not approved when it was last asked.'], outdated: true };
    const subject = gates.subjectChanges(gate, approval.openedAt, node);
    const changed = [...subject, ...workChanges(now, gate, approval)];
    return { gate, changed, outdated: subject.length > 0, standing: changed.length === 0 ? approval : undefined };
  });
}

function nowOf({ machine: { engine, workflow, state }, node }: Task): Now {
  const { program, settings } = engine;
  return { program, gates: gatesOf(program, workflow, state), node, needsPerson: settings.needsPerson === true };
}

/** A child that an earlier release started was told nothing. For it the proof of the file is all that there is. */
function inheritedBy({ scope, fromParent }: ScopeState): FromParent['approval'] {
  return scope !== '' && !fromParent ? {} : fromParent?.approval;
}

/** `--from` takes only the root's nodes, so a child is reached through the node that starts it. */
function resumePoint({ gates, node }: Now): string | undefined {
  const { scope, fromParent } = gates.state;
  const own = gates.resumePoint(node);
  if (scope === '') return own;
  return own === undefined ? fromParent?.resumeFrom : callersOf(scope)[0];
}

function refusal(task: Task, changed: string[], from?: string): Failure {
  const run = task.machine.engine.settings.builtins.RUN_ID ?? 'RUN';
  const why = changed.length > 0 ? `its approval no longer stands. ${changed.join(' ')}` : 'nobody has approved it.';
  const command = `tramline resume ${run}${from === undefined ? '' : ` --from ${from}`}`;
  return new Failure(`It is irreversible, and did not start: ${why} To be asked, run: ${command}`, 'fatal');
}

/**
 * Gives nothing if the node may start now. Otherwise it gives the gates to ask first, which is none while the run is
 * already on its way back to them. It throws if the node may not start and no gate can be asked.
 */
export function* checkApproval(task: Task, unit: Unit): Work<Reopening[] | undefined> {
  const { state, engine } = task.machine;
  const { program } = engine;
  const address = addressOf(state.scope, unit.id);
  if (task.state.began && !state.choices.rerun.includes(address)) throw new Failure(askForChoice([address]), 'fatal');

  // These are the only waits, so that nothing can change between the judging below and the node's start.
  const edits = yield* editsSinceGates(task);
  const read = namesFiles(program, program.root) ? yield* task.perform<'files'>({ type: 'files' }) : undefined;
  const now = { ...nowOf(task), files: read?.digests, edits };
  const { gates } = now;
  if (gates.isUnsettledBefore(unit.id)) return [];
  const [failed] = gates.failedToAsk(unit.id);
  if (failed !== undefined) throw refusal(task, [`"${failed}" had to be asked again, and failed.`]);

  const judged = judge(now);
  const askable = judged.filter(({ gate, standing }) => !standing && gates.canAskAgain(gate));
  // Asking a child again repeats all of its work. An edit further down does not call for that if a gate which is
  // no earlier than the child can vouch for the edit.
  const isChild = (gate: string): boolean => childOf(program, gates.unit(gate)) !== undefined;
  const vouchers = judged.filter(({ gate, standing }) => standing || !isChild(gate));
  const isSpared = (child: string): boolean => vouchers.some(({ gate }) => !gates.before(child).has(gate));
  const due = askable.filter(({ gate, outdated }) => outdated || !isChild(gate) || !isSpared(gate));
  if (due.length > 0) return due;
  const inherited = inheritedBy(state);
  const editedSince = inherited ? [...changedFiles(now, inherited.files), ...editedFiles(now)] : [];
  if (judged.some(({ standing }) => standing) || (inherited && editedSince.length === 0)) return undefined;

  // A child with gates of its own may need nothing from here. Its irreversible nodes are checked when they start.
  if (!unit.irreversible && hasGate(program, childOf(program, unit))) return undefined;
  const gate = gates.neverAsked(unit.id);
  if (gate !== undefined) return [{ gate, changed: [`The run came to "${unit.id}" without passing this gate.`] }];
  throw refusal(task, [...judged.flatMap(({ changed }) => changed), ...editedSince], resumePoint(now));
}

/** The approval that a child's irreversible nodes may rest on, as things stand at the child's start. */
export function approvalForChild(task: Task): Pick<FromParent, 'approval' | 'resumeFrom'> {
  const now = nowOf(task);
  if (now.gates.isUnsettledBefore(task.node)) return {};
  const judged = judge(now);
  if (judged.some(({ gate, outdated }) => outdated && now.gates.canAskAgain(gate))) return {};
  const approval = judged.find(({ standing }) => standing)?.standing ?? inheritedBy(task.machine.state);
  return approval ? { approval: { files: approval.files } } : { resumeFrom: resumePoint(now) };
}

function outdatedAtEnd(gates: Gates): Reopening[] {
  return gates.passedBefore().flatMap((gate) => {
    const approval = gates.state.nodes.get(gate)?.approval;
    const changed = approval ? gates.subjectChanges(gate, approval.openedAt) : [];
    return changed.length > 0 ? [{ gate, changed }] : [];
  });
}

/** A parent cannot see inside a child whose approvals it rests on, so the child asks again before it ends. */
export function toAskBeforeEnding({ engine: { program }, workflow, state }: TaskOwner): Reopening[] {
  if (!hasGate(program, workflow) || !parentsRestOn(program, state.scope)) return [];
  const gates = gatesOf(program, workflow, state);
  return outdatedAtEnd(gates).filter(({ gate }) => gates.canAskAgain(gate));
}

/** What a child that has gates or questions tells its parent about them. */
export function answersOfChild(gates: Gates): Pick<ChildEnding, 'approval' | 'unanswered'> {
  const { state } = gates;
  const outdated = new Set(outdatedAtEnd(gates).map(({ gate }) => gate));
  const given = gates
    .passedBefore()
    .flatMap((gate) => (outdated.has(gate) ? [] : (state.nodes.get(gate)?.approval ?? [])));
  const joined = joinApprovals(given);
  return {
    approval: joined
      ? { byPerson: joined.byPerson, files: joined.files, sinceResume: joined.openedAt > state.resumedAt }
      : null,
    unanswered: gates.hasUnanswered(),
  };
}
