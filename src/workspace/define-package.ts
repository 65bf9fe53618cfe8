// What a package's module exports. The types come from the definitions of the files' keys; the loader checks them.
import type { CONFIG, FLOW, STEP } from '../workflow/flow/keys.ts';
import type { GRAPH, KIND_KEYS, NODE } from '../workflow/graph/keys.ts';
import type { Written } from '../workflow/key.ts';

type Kinds = typeof KIND_KEYS;
type Configs = typeof CONFIG;

type OfKind = { [Kind in keyof Kinds]: Written<Kinds[Kind]> };

export type NodeDefinition = Written<typeof NODE> &
  (OfKind[Exclude<keyof Kinds, 'loop_group'>] | (OfKind['loop_group'] & { loop_group: { nodes: NodeDefinition[] } }));

/** A step may leave out a `config` that requires nothing. */
type WithConfig<Config> = Partial<Config> extends Config ? { config?: Config } : { config: Config };
type OfType = { [Type in keyof Configs]: { type: Type } & WithConfig<Written<Configs[Type]>> };

/** The types of step that have nothing to configure. */
type Bare = { [Type in keyof Configs]: keyof Configs[Type] extends never ? Type : never }[keyof Configs];

export type StepDefinition = Written<Omit<typeof STEP, 'type' | 'config'>> &
  ({ type: Bare } | OfType[Exclude<keyof Configs, Bare>]);

export interface GraphDefinition extends Written<typeof GRAPH> {
  nodes: NodeDefinition[];
}

export interface FlowDefinition extends Written<Omit<typeof FLOW, 'steps'>> {
  steps: StepDefinition[];
}

export type WorkflowDefinition = GraphDefinition | FlowDefinition;

export interface PackageDefinition {
  workflows: WorkflowDefinition[];
  /** By name, the text of a file that would stand in `commands/`. */
  commands?: Record<string, string>;
  /** By name, the text of a file that would stand in `instructions/`. */
  instructions?: Record<string, string>;
}

/** Gives its argument back, typed. Make the result the module's default export. */
export function definePackage(definition: PackageDefinition): PackageDefinition {
  return definition;
}
