export type * from './app/api.ts';
export { openTramline } from './app/library.ts';
export { Refusal } from './errors/refusal.ts';
export type * from './record/record.ts';
export type * from './workspace/define-package.ts';
export { definePackage } from './workspace/define-package.ts';
