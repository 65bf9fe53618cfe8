import { createHmac } from 'node:crypto';
import { onTestFinished, vi } from 'vitest';
import { inProcess } from '../support/in-process.ts';

export const SECRET = 'shared-with-the-sender';

/** A graph named `w` whose one node notes its input in `log`. */
export const noting = (triggers, more = {}) => ({
  name: 'w',
  inputs: { what: { default: 'tick' } },
  triggers,
  nodes: [{ id: 'a', bash: 'printf "%s\\n" "$TRAMLINE_INPUTS_what" >> log' }],
  ...more,
});

export const GATE = { nodes: [{ id: 'g', approval: 'Go on?' }] };

export const hook = (more = {}) => ({
  webhook: { verify: 'github', secret: 'HOOK' },
  inputs: { what: '$event.what' },
  ...more,
});

export function githubHeaders(id, body, secret = SECRET) {
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  return { 'x-github-delivery': id, 'x-hub-signature-256': signature };
}

/** Stops the clock at a time. Timers stay real. */
export function setClock(time) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) });
  onTestFinished(() => vi.useRealTimers());
}

/** A project whose triggers are driven through the library. */
export function project(env = {}) {
  const box = inProcess({ HOOK: SECRET, ...env });
  const { triggers, runs } = box.open();
  return {
    ...box,
    triggers,
    runs,
    enable: (workflow, options = {}) => triggers.enable(box.save(workflow), options),
    /** What `tramline wake` does for triggers, in a process of its own. */
    wake: () => box.open().triggers.pass({ once: true }),
    lines: (file = 'log') => (box.exists(file) ? box.read(file).trimEnd().split('\n') : []),
    /** Oldest first. */
    history: async (name) => (await triggers.history('w', name, { limit: 2000 })).reverse(),
    states: async (name) => (await triggers.history('w', name)).map(({ state }) => state).reverse(),
    async deliver(id, event, { name = 'h', headers = {} } = {}) {
      const body = Buffer.from(typeof event === 'string' ? event : JSON.stringify(event));
      const delivery = { workflow: 'w', name, headers: { ...githubHeaders(id, body), ...headers } };
      return (await triggers.receive({ ...delivery, body: async () => body })).outcome;
    },
  };
}
