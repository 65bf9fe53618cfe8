import type { TriggerPasses } from '../triggers/pass.ts';
import type { Triggers } from './api.ts';
import type { Core } from './core.ts';

/** The triggers of a home. `core` opens the database when it is first needed. */
export function openTriggers(core: () => Core): Triggers {
  let passes: Promise<TriggerPasses> | undefined;
  return {
    enable: async (target, options) => (await import('../triggers/enable.ts')).enable(core(), target, options),
    disable: async (target) => (await import('../triggers/enable.ts')).disable(core(), target),
    list: async () => (await import('../triggers/list.ts')).listTriggers(core()),
    history: async (...asked) => (await import('../triggers/list.ts')).historyOf(core(), ...asked),
    fire: async (...asked) => (await import('../triggers/fire.ts')).fire(core(), ...asked),
    receive: async (delivery) => (await import('../triggers/webhook.ts')).receive(core(), delivery),
    async pass(options = {}): ReturnType<Triggers['pass']> {
      passes ??= import('../triggers/pass.ts').then(({ TriggerPasses }) => new TriggerPasses());
      return (await passes).pass(core(), options);
    },
  };
}
