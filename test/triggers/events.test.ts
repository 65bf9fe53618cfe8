import { Hono } from 'hono';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hookHandler } from '../../src/server/hooks.ts';
import { Database } from '../../src/store/database.ts';
import { signatureProblem } from '../../src/triggers/webhook.ts';
import { addSandbox, withSandbox } from '../sandbox/support.ts';
import { receiver } from '../support/receiver.ts';
import { TRICKY } from '../support/sandbox.ts';
import { GATE, githubHeaders, hook, noting, project, SECRET } from './support.ts';

const poll = (more = {}) => ({
  p: { poll: 'cat items', every: '1h', key: '$event.n', inputs: { what: '$event.what' }, max_running: 1, ...more },
});

/** Enabling again makes a poll due at once. */
async function pollAgain(box, items) {
  box.write('items', items);
  await box.triggers.enable('w');
  await box.wake();
}

describe('a poll', () => {
  test('that is fired says why its items were refused', async () => {
    const box = project();
    box.write('items', [{ number: 1, what: 'one' }]);
    box.save(noting(poll()));
    await expect(box.triggers.fire('w', 'p')).rejects.toThrow(/One was refused: .*key/);
  });

  test('starts one run for each key, which a prune and a disable do not forget', async () => {
    const box = project();
    box.write('items', [
      { n: 1, what: 'one' },
      { n: 1, what: 'twice' },
    ]);
    expect((await box.enable(noting(poll()))).triggers).toMatchObject([{ items: 2, newItems: 1 }]);
    await Promise.all([box.wake(), box.wake()]);
    await box.runs.prune({ olderThanMs: 0 });
    await box.triggers.disable('w');
    await pollAgain(box, `\uFEFF{"n":1,"what":"retitled"}\r\n\r\n${JSON.stringify({ n: 2, what: TRICKY })}\r\n`);
    expect([box.lines(), box.exists('hacked')]).toEqual([['one', TRICKY], false]);
  });

  test('tells long numbers apart, and by default takes the whole item in any order of its fields', async () => {
    const box = project();
    box.save(noting(poll({ key: undefined, inputs: { what: '$event.n' } })));
    await pollAgain(box, '[{"n":9007199254740993,"a":1},{"n":9007199254740992,"a":1},{"a":1,"n":9007199254740993}]');
    expect(box.lines()).toEqual(['9007199254740993', '9007199254740992']);
  });

  test('passes over what is there with skipExisting, and an item that is filtered may start later', async () => {
    const box = project();
    box.write('items', [
      { n: 1, what: 'old', ready: true },
      { n: 2, what: 'draft' },
      { what: 'keyless', ready: true },
    ]);
    await box.enable(noting(poll({ when: '$event.ready == true' })), { skipExisting: true });
    await box.wake();
    await pollAgain(box, [
      { n: 1, what: 'old', ready: true },
      { n: 2, what: 'ready', ready: true },
    ]);
    expect(box.lines()).toEqual(['ready']);
    expect(await box.states('p')).toEqual(['skipped', 'filtered', 'refused', 'started']);
  });

  test.each([
    ['cat items; echo "no $API_TOKEN" >&2; exit 3', /ended with code 3\. no \*\*\*$/],
    ['cat items; echo; echo Warning', /must print a JSON array.*not: Warning/],
    ['cat items; sleep 20', /took over 0.2s/],
  ])('that fails starts nothing, shows its error and notifies: %s', async (command, error) => {
    const box = project({ API_TOKEN: 'a-credential-of-mine' });
    const { url, bodies } = await receiver();
    box.write(`${box.home}/config.json`, { notify: [{ type: 'webhook', url }] });
    box.write('items', '{"n":1}');
    const workflow = noting(poll({ poll: command, timeout: command.includes('sleep') ? '200ms' : undefined }));
    await expect(box.enable(workflow, { skipExisting: true })).rejects.toThrow(/Nothing was enabled/);
    await box.enable(workflow);
    await box.wake();
    expect((await box.triggers.list())[0].error).toMatch(error);
    expect([box.lines(), bodies().map(({ event }) => event)]).toEqual([[], ['trigger-failed']]);
  });

  test('is given the secrets that it names', async () => {
    const box = project();
    box.write(`${box.home}/config.json`, { secrets: { KEY: { command: 'echo open-sesame' } } });
    await box.enable(noting(poll({ poll: 'echo "{\\"n\\": ${#KEY}, \\"what\\": \\"$KEY\\"}"', secrets: ['KEY'] })));
    await box.wake();
    expect([(await box.history('p'))[0].key, box.lines()]).toEqual(['11', ['***']]);
  });
});

withSandbox('where the floor sandboxes everything', () => {
  test('a poll only reads the project, and a script runs from its copy', async () => {
    const box = addSandbox(project({ PRIVATE: 'seen' }));
    box.write(`${box.home}/config.json`, { floor: { sandbox: 'all' } });
    box.write('../outside', 'seen');
    box.write('inside', 'inside');
    box.write('.tramline/lib/word.mjs', "export default 'copied';");
    box.write('.tramline/scripts/say.mjs', "import word from '../lib/word.mjs'; console.log(word)");
    const t = { poll: 'touch wrote; echo "\\"$(cat inside ../outside)$PRIVATE\\""' };
    await box.enable({ name: 'w', triggers: { t }, nodes: [{ id: 'a', script: 'say', runtime: 'node' }] });
    const [{ id }] = (await box.wake()).woken;
    expect(await box.runs.record(id)).toMatchObject({ trigger: { key: 'inside' }, output: 'copied' });
    expect(box.exists('wrote')).toBe(false);
  });
});

describe('a webhook', () => {
  test("takes the example in GitHub's guide to validating deliveries", () => {
    const headers = {
      'x-hub-signature-256': 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17',
    };
    const check = (body) => signatureProblem('github', "It's a Secret to Everybody", headers, Buffer.from(body));
    expect([check('Hello, World!'), check('Hello, World?')]).toEqual([undefined, 'Its signature is wrong.']);
  });

  test('takes a Standard Webhook only while its timestamp is fresh', async () => {
    const secret = `whsec_${Buffer.from(SECRET).toString('base64')}`;
    const box = project({ HOOK: secret });
    await box.enable(noting({ h: hook({ webhook: { verify: 'standard', secret: 'HOOK' } }) }));
    const send = (id, ago, signedId = id) => {
      const at = new Date(Date.now() - ago);
      const signature = `v1,b2xk ${new Webhook(secret).sign(signedId, at, '{}')}`;
      const headers = {
        'webhook-id': id,
        'webhook-timestamp': `${Math.floor(at / 1000)}`,
        'webhook-signature': signature,
      };
      return box.deliver('ignored', '{}', { headers });
    };
    const outcomes = [await send('a', 0), await send('a', 1000), await send('b', 600_000), await send('c', 0, 'a')];
    expect(outcomes).toEqual(['stored', 'repeated', 'unsigned', 'unsigned']);
  });

  test('keeps why each delivery started nothing, and only one that fits uses its key up', async () => {
    const box = project();
    const inputs = { what: { type: 'integer' } };
    await box.enable(noting({ h: hook({ key: '$event.id', when: "$event.action == 'go'" }) }, { inputs }));
    const outcomes = [
      await box.deliver('1', { id: 7 }, { headers: { 'x-hub-signature-256': 'sha256=00' } }),
      await box.deliver('2', 'payload=%7B%7D'),
      await box.deliver('3', { id: 7, action: 'go', what: 'seven' }),
      await box.deliver('4', { id: 7, action: 'no' }),
      await box.deliver('4', { id: 7, action: 'no' }),
      await box.deliver('5', { id: 7, action: 'go' }, { headers: { 'x-github-event': 'ping' } }),
      await box.deliver('6', { id: 7, action: 'go', what: '7' }),
      await box.deliver('7', { id: 7, action: 'go', what: 8 }),
      await box.deliver('8', {}, { name: 'other' }),
    ];
    expect(outcomes.join(' ')).toBe('unsigned unfit unfit stored repeated stored stored repeated unknown');
    await box.wake();
    expect(box.lines()).toEqual(['7']);
    expect((await box.history('h')).map(({ state, reason }) => `${state} ${reason?.slice(0, 20)}`)).toEqual([
      'refused Its signature is wro',
      'refused The body is not JSON',
      'refused The input "what" mus',
      'filtered Its "when" did not h',
      'filtered It is the ping with ',
      'started undefined',
    ]);
  });

  test('is parsed outside the write transaction, by the trigger as it is when the delivery is stored', async () => {
    const box = project();
    await box.enable(noting({ h: hook() }));
    const text = '{"what":"old","other":"new"}';
    const [transaction, parse] = [vi.spyOn(Database.prototype, 'transaction'), JSON.parse];
    const wasInTransaction = [];
    const parsing = vi.spyOn(JSON, 'parse').mockImplementation((given, reviver) => {
      if (given === text) wasInTransaction.push(transaction.mock.results.some(({ type }) => type === 'incomplete'));
      return parse(given, reviver);
    });
    onTestFinished(() => [transaction, parsing].forEach((spy) => void spy.mockRestore()));
    const body = async () => {
      await box.enable(noting({ h: hook({ inputs: { what: '$event.other' } }) }));
      return Buffer.from(text);
    };
    await box.triggers.receive({ workflow: 'w', name: 'h', headers: githubHeaders('1', text), body });
    await box.wake();
    expect([new Set(wasInTransaction), box.lines()]).toEqual([new Set([false]), ['new']]);
  });

  /** The status and the `Retry-After` with which the server's route answers a delivery. */
  async function replyTo({ triggers }, id) {
    const app = new Hono().post('/:workflow/:name', hookHandler(triggers));
    const { status, headers } = await app.request('/w/h', {
      method: 'POST',
      body: '{}',
      headers: githubHeaders(id, '{}'),
    });
    return [status, headers.get('retry-after')];
  }

  test('answers 503 and stores nothing while its secret cannot be had', async () => {
    const box = project();
    await box.enable(noting({ h: hook() }));
    expect([await replyTo(box.open({ HOOK: undefined }), '1'), await box.states('h')]).toEqual([[503, '60'], []]);
    expect(await replyTo(box, '1')).toEqual([202, null]);
  });

  test('refuses a delivery to a full queue, but knows a repeat', async () => {
    const box = project();
    await box.enable(noting({ h: hook() }));
    for (let id = 1; id <= 1000; id++) await box.deliver(`${id}`, {});
    expect([await box.deliver('1001', {}), await box.deliver('1000', {})]).toEqual(['full', 'repeated']);
    expect(await replyTo(box, '1002')).toEqual([429, '60']);
    expect((await box.triggers.disable('w')).dropped).toBe(1000);
  });

  test('signals the open runs whose inputs match, once', async () => {
    const box = project();
    const signal = { event: 'merged', match: { pr: '$event.number' } };
    const nodes = [
      { id: 'a', wait: { event: 'merged' } },
      { id: 'b', depends_on: ['a'], wait: { event: 'merged' } },
    ];
    const workflow = noting({ h: hook({ inputs: undefined, signal }) }, { inputs: { pr: { type: 'integer' } }, nodes });
    await box.enable(workflow);
    const [one, two] = [await box.run(workflow, { inputs: { pr: 1 } }), await box.run(workflow, { inputs: { pr: 2 } })];
    for (const [id, number] of [
      ['x', '2'],
      ['x', '2'],
      ['y', 3],
    ])
      await box.deliver(id, { number });
    expect(await box.deliver('z', {})).toBe('unfit');
    await box.wake();
    const {
      nodes: [a, b],
    } = await box.runs.record(two.id);
    expect([JSON.parse(a.output).payload, b.output]).toEqual([{ number: '2' }, null]);
    expect([(await box.runs.record(one.id)).nodes[0].output, (await box.runs.list()).length]).toEqual([null, 2]);
    expect(await box.states('h')).toEqual(['signalled', 'skipped', 'refused']);
  });
});

describe('the queue', () => {
  const deliverAll = async (box, count) => {
    for (let what = 1; what <= count; what++) await box.deliver(`${what}`, { what });
  };

  test('max_running caps the runs at work across processes, and they start in order', async () => {
    const box = project();
    const nodes = [
      { id: 'a', bash: 'echo + >> log; until [ $(grep -c + log) -ge 2 ]; do sleep 0.01; done; echo - >> log' },
    ];
    await box.enable(noting({ h: hook({ max_running: 2 }) }, { nodes }));
    await deliverAll(box, 7);
    await Promise.all([box.wake(), box.wake()]);
    let working = 0;
    expect(Math.max(...box.lines().map((line) => (working += line === '+' ? 1 : -1)))).toBe(2);
    expect((await box.runs.list()).map(({ trigger }) => trigger.key).join('')).toBe('7654321');
  });

  test.each([
    ['allow', 'started started started', 'started started started'],
    ['queue', 'started queued queued', 'started started queued'],
    ['skip', 'started skipped skipped', 'started skipped skipped'],
  ])('overlap: %s, behind a paused run', async (overlap, before, after) => {
    const box = project();
    await box.enable(noting({ h: hook({ overlap, max_running: 1 }) }, GATE));
    await deliverAll(box, 3);
    await box.wake();
    expect((await box.states('h')).join(' ')).toBe(before);
    await box.approve({ id: (await box.history('h'))[0].run });
    await box.wake();
    expect((await box.states('h')).join(' ')).toBe(after);
  });

  test("a run waits for a checkout's lock, and is not refused", async () => {
    const box = project();
    const holder = await box.run({ name: 'holder', locking: 'exclusive', ...GATE });
    await box.enable(noting({ h: hook() }, { locking: 'exclusive' }));
    await deliverAll(box, 2);
    expect((await box.wake()).problems).toEqual([]);
    expect((await box.history('h'))[0]).toMatchObject({ state: 'queued', reason: expect.stringContaining(holder.id) });
    await box.approve(holder);
    await box.wake();
    expect(box.lines()).toEqual(['1', '2']);
  });

  test('an occasion that cannot start is kept until the cause is mended', async () => {
    const box = project();
    await box.enable(noting({ h: hook() }));
    await deliverAll(box, 1);
    box.write('.tramline/config.json', '{ broken');
    expect((await box.wake()).problems).toEqual([expect.stringMatching(/"h" of "w" fails.*not valid JSON/)]);
    box.write('.tramline/config.json', {});
    await box.wake();
    expect([box.lines(), (await box.triggers.list())[0].error]).toEqual([['1'], null]);
  });
});
