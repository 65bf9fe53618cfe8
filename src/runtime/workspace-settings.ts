// Whether a run takes checkpoints, and where a node's own worktree is.
import { join, relative } from 'node:path';
import type { WorkspaceSettings } from '../engine/workspace/types.ts';
import type { Setup } from '../store/store.ts';
import type { Program } from '../workflow/model.ts';
import { agentLimitsOf, unitsOf, workflowsOf } from '../workflow/units.ts';
import { worktreeDefaults } from '../workspace/config.ts';
import { realPath } from '../workspace/files.ts';
import { ownWorktreePath, repositoryRoot } from '../workspace/repository.ts';
import type { Config, Place } from '../workspace/types.ts';

function wantsCheckpoints(program: Program, isWorktree: boolean): boolean {
  const asks = (workflow: Program['root']): boolean =>
    workflow.checkpoints || unitsOf(workflow).some((unit) => unit.worktree || agentLimitsOf(unit));
  if (
    workflowsOf(program)
      .flatMap(unitsOf)
      .some((unit) => 'readOnly' in unit)
  )
    return true;
  return program.root.checkpoints ?? (isWorktree || workflowsOf(program).some(asks));
}

export function workspaceSettings(program: Program, setup: Setup, place: Place, config: Config): WorkspaceSettings {
  const isInRepository = setup.worktree !== undefined || repositoryRoot(place.project, place.env) !== undefined;
  // A trial's worktree is removed, so its checkpoints are all that is left of its changes.
  const isTrial = setup.trial !== undefined && setup.worktree !== undefined;
  return {
    isInRepository,
    checkpoints: isInRepository && (isTrial || wantsCheckpoints(program, setup.worktree !== undefined)),
    isWorktree: setup.worktree !== undefined,
    defaults: worktreeDefaults(program.root, config),
    outlivesProcess: true,
  };
}

/** On a cluster every run has a clone to itself, which stands in for the worktree that a workflow asks for. */
export function clusterWorkspaceSettings(
  program: Program,
  isInRepository: boolean,
  config?: Config,
): WorkspaceSettings {
  const isWorktree = isInRepository && program.root.worktree.enabled !== false;
  const checkpoints = isInRepository && wantsCheckpoints(program, isWorktree);
  return {
    isInRepository,
    checkpoints,
    isWorktree,
    defaults: worktreeDefaults(program.root, config),
    outlivesProcess: false,
  };
}

/** Whether the journal of a run on a cluster can name a checkpoint. */
export function namesCheckpoints(program: Program): boolean {
  const hasOwnWorktree = workflowsOf(program).some((workflow) => unitsOf(workflow).some((unit) => unit.worktree));
  return hasOwnWorktree || clusterWorkspaceSettings(program, true).checkpoints;
}

/** The setup as a node sees it from inside the worktree `name`, which is kept in `folder`. */
export function setupWithin(setup: Setup, place: Place, id: string, folder: string, name: string): Setup {
  const repository = setup.worktree?.repository ?? repositoryRoot(place.project, place.env) ?? place.project;
  const path = ownWorktreePath(folder, id, name);
  const cwd = join(path, relative(repository, realPath(place.project)));
  return { ...setup, cwd, worktree: { path, cwd, repository, branch: 'HEAD' } };
}
