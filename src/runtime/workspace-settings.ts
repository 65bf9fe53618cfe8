// Whether a run takes checkpoints, and where a node's own worktree is.
import { join, relative } from 'node:path';
import type { WorkspaceSettings } from '../engine/workspace/types.ts';
import type { Setup } from '../store/store.ts';
import type { Program } from '../workflow/model.ts';
import { agentLimitsOf, unitsOf, workflowsOf } from '../workflow/units.ts';
import { realPath } from '../workspace/files.ts';
import type { Config, Place } from '../workspace/types.ts';
import { ownWorktreePath, repositoryRoot } from '../workspace/worktree.ts';

function wantsCheckpoints(program: Program, setup: Setup): boolean {
  const asks = (workflow: Program['root']): boolean =>
    workflow.checkpoints || unitsOf(workflow).some((unit) => unit.worktree || agentLimitsOf(unit));
  return program.root.checkpoints ?? (setup.worktree !== undefined || workflowsOf(program).some(asks));
}

export function workspaceSettings(program: Program, setup: Setup, place: Place, config: Config): WorkspaceSettings {
  const isInRepository = setup.worktree !== undefined || repositoryRoot(place.project, place.env) !== undefined;
  return {
    isInRepository,
    checkpoints: isInRepository && wantsCheckpoints(program, setup),
    isWorktree: setup.worktree !== undefined,
    defaults: config.worktree,
    outlivesProcess: true,
  };
}

/** The setup as a node sees it from inside the worktree `name`, which is kept in `folder`. */
export function setupWithin(setup: Setup, place: Place, id: string, folder: string, name: string): Setup {
  const repository = setup.worktree?.repository ?? repositoryRoot(place.project, place.env) ?? place.project;
  const path = ownWorktreePath(folder, id, name);
  const cwd = join(path, relative(repository, realPath(place.project)));
  return { ...setup, cwd, worktree: { path, cwd, repository, branch: 'HEAD' } };
}
