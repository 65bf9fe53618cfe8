// Where a local run works: in a worktree of its own, or in the user's checkout under a lock.
import { Refusal } from '../errors/refusal.ts';
import { hasLiveOwner } from '../runtime/run-loop.ts';
import type { Setup, Store, StoredRun } from '../store/store.ts';
import { workflowsOf } from '../workflow/units.ts';
import { worktreeDefaults } from '../workspace/config.ts';
import { repositoryRoot } from '../workspace/repository.ts';
import type { Place, Worktree } from '../workspace/types.ts';
import { baseOf } from './archon.ts';
import type { AdmittedStart } from './backend.ts';

/** Gives `create` the setup with the checkout filled in. A new worktree is removed if `create` makes no run. */
export async function withCheckout<Result>(
  place: Place,
  id: string,
  admitted: AdmittedStart,
  create: (setup: Setup) => Promise<Result | undefined>,
): Promise<Result | undefined> {
  const { program, config, setup, worktree: wanted, inheritance } = admitted;
  const { name, dialect, worktree: declared } = program.root;
  const repository = repositoryRoot(place.project, place.env);
  if (!(wanted ?? (declared.enabled === 'if-repository' ? repository !== undefined : declared.enabled))) {
    // An evaluation's judge has no tools, so no lock keeps it out.
    if (setup.trial) return create(setup);
    const locks = workflowsOf(program).map((workflow) => workflow.locking);
    const locking = locks.includes('exclusive') ? 'exclusive' : locks.find(Boolean);
    return create({ ...setup, checkout: repository ?? place.project, locking });
  }
  const { createWorktree, removeWorktree } = await import('../workspace/worktree.ts');
  const forget =
    repository === undefined ? undefined : (await import('./abandoned.ts')).noteStart(place, id, repository);
  let worktree: Worktree | undefined;
  let created: Result | undefined;
  try {
    worktree = await createWorktree(place, {
      id,
      workflow: name,
      branch: declared.branch,
      base: inheritance ? undefined : (setup.trial?.base ?? (await baseOf(place, admitted))),
      fetchesSubmodules: dialect === 'archon' && !inheritance && config.archon?.initSubmodules !== false,
      copy: declared.copy ?? worktreeDefaults(program.root, config)?.copy,
      ...(setup.trial && { branch: 'tramline/trial-{run_id}', advice: 'A trial needs one.' }),
      ...(inheritance && { base: inheritance.base, checkpoint: inheritance.checkpoint, advice: 'A fork needs one.' }),
    });
    created = await create({ ...setup, worktree, cwd: worktree.cwd ?? worktree.path });
    return created;
  } finally {
    if (worktree && !created) await removeWorktree(worktree, place.env, { force: true });
    forget?.();
  }
}

export class LockHeld extends Refusal {
  readonly holder: StoredRun;

  constructor(holder: StoredRun, message: string) {
    super('conflict', message);
    this.holder = holder;
  }
}

/** Refuses a run whose checkout another holds. Call it in the transaction that opens the run. */
export function checkLock(store: Store, { checkout, locking }: Setup, self?: StoredRun): void {
  if (checkout === undefined) return;
  const conflicts = ({ setup }: StoredRun): boolean => setup.locking === 'exclusive' || locking === 'exclusive';
  const isAlive = (run: StoredRun): boolean => !run.owner || hasLiveOwner(run);
  const holder = store
    .lockHolders(checkout)
    .find((run) => run.number !== self?.number && conflicts(run) && isAlive(run));
  if (!holder) return;
  throw new LockHeld(
    holder,
    `The run ${holder.id} of "${holder.workflow}" is ${holder.status} and holds ${holder.setup.locking === 'shared' ? 'a shared' : 'an exclusive'} ` +
      `lock on ${checkout}. Wait for it, end it with "tramline cancel ${holder.id}", or run with --worktree.`,
  );
}
