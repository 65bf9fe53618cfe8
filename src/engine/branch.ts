export { relationsOf as kinOf, ScopeEngine as Branch } from './scope-engine.ts';
