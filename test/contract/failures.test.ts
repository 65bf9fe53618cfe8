// How every provider stalls, is cancelled and fails, through the built executable.

import { describe, expect, test, vi } from 'vitest';
import { nodeOf, statusesOf } from '../support/sandbox.ts';
import { AGENTS, sandboxWith } from './agents.ts';
import { inOrder } from './model.ts';

const ONCE = { retry: { max_attempts: 0 } };
const PATIENTLY = { timeout: 90_000, interval: 100 };
/** Long enough for the slowest agent to start on a busy machine. */
const IDLE_MS = { claude: 6000, codex: 6000, pi: 8000, endpoint: 1500 };

describe.each(Object.keys(AGENTS))('%s', (name) => {
  const agent = AGENTS[name];

  test('fails when the model stalls', async () => {
    const { box, requests } = await sandboxWith(name, () => ({ stall: true }));
    const run = await box.run(1, [{ id: 'a', prompt: 'Go.', idle_timeout: IDLE_MS[name] ?? 15_000, ...ONCE }]);
    expect(nodeOf(run, 'a').error).toContain('idle_timeout');
    expect(requests.length).toBeGreaterThan(0);
  });

  test('is cancelled along with its running tool', async () => {
    const { box } = await sandboxWith(
      name,
      inOrder(agent.shell("sh -c 'while true; do date +%N >> beats; sleep 0.1; done'"), { stall: true }),
    );
    const child = box.spawn('run', box.save([{ id: 'a', prompt: 'Go.' }]), '--json');
    await vi.waitUntil(() => box.exists('beats') || child.exitCode !== null, PATIENTLY);
    expect(child.exitCode, child.seen.stdout).toBeNull();
    const [{ id }] = await box.json(0, 'status');
    await box.json(0, 'cancel', id);
    const { code, stdout } = await child.done;
    expect([code, JSON.parse(stdout).status]).toEqual([1, 'cancelled']);
    // By its effect, since a process id means nothing outside Codex's sandbox.
    const beats = box.read('beats');
    await new Promise((done) => setTimeout(done, 600));
    expect(box.read('beats')).toBe(beats);
  });

  test('fails at once on a bad credential, and can be resumed', async () => {
    let isMended = false;
    const { box } = await sandboxWith(name, () => (isMended ? { text: 'Mended.' } : { status: 401 }));
    const run = await box.run(1, [
      { id: 'a', prompt: 'Go.', retry: { max_attempts: 2, delay_ms: 10, on_error: 'all' } },
      { id: 'b', depends_on: ['a'], bash: 'true' },
    ]);
    expect(statusesOf(run)).toEqual({ a: 'failed', b: 'skipped' });
    expect(nodeOf(run, 'a')).toMatchObject({ attempts: 1, error: expect.stringMatching(/401|says no/) });
    isMended = true;
    expect(nodeOf(await box.json(0, 'resume', run.id), 'a').output).toBe('Mended.');
  });

  test('gets past an overloaded endpoint', async () => {
    const { box } = await sandboxWith(name, inOrder({ status: 503 }, { text: 'Through.' }));
    const run = await box.run(0, [{ id: 'a', prompt: 'Go.', retry: { max_attempts: 1, delay_ms: 10 } }]);
    expect(nodeOf(run, 'a').output).toBe('Through.');
  });
});
