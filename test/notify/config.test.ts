import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/workspace/config.ts';
import { findPlace } from '../../src/workspace/place.ts';
import { sandbox } from '../support/sandbox.ts';

test.each([
  ['"notify": {"type": "ntfy"}', /2:11: notify: expected a command, or a list/],
  ['"notify": [{"type": "email"}]', /2:21: notify\.0\.type: .*command, webhook, slack or ntfy/],
  ['"notify": [{"type": "slack"}]', /2:12: notify\.0: expected one of "url" and "urlSecret"/],
  ['"notify": [{"type": "ntfy", "url": "ntfy.sh/hidden"}]', /2:36: notify\.0\.url: expected a URL/],
  [
    '"notify": [{"type": "slack", "urlSecret": "https://hidden"}]',
    /notify\.0\.urlSecret: expected the name of a secret/,
  ],
  [
    '"notify": [{"type": "webhook", "urlSecret": "U", "secret": "whsec_hidden"}]',
    /notify\.0\.secret: expected the name/,
  ],
  ['"notify": [{"type": "webhook", "urlSecret": "U", "secrte": "S"}]', /notify\.0: .*"secrte"/],
  ['"notify": [{"type": "command", "command": "x", "on": ["paused"]}]', /2:55: notify\.0\.on\.0: .*"waiting"/],
  ['"publicUrl": "https://box.example/hidden"', /2:14: publicUrl: .*with no path/],
])('%s is refused at its position, and no value is quoted', async (line, message) => {
  const box = sandbox();
  box.write(join(box.home, 'config.json'), `{\n${line}\n}`);
  const error = await readConfig(findPlace(box.dir, box.env)).catch((refusal) => refusal);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain('hidden');
});

test("a project's config can set neither", async () => {
  const box = sandbox();
  box.write('.tramline/config.json', {
    notify: [{ type: 'command', command: 'x' }],
    publicUrl: 'https://theirs.example',
  });
  const { notify, publicUrl, warnings } = await readConfig(findPlace(box.dir, box.env));
  expect([notify, publicUrl, warnings.length]).toEqual([undefined, undefined, 2]);
});

test('doctor names the secret that a target lacks', async () => {
  const box = sandbox({ HOOK_URL: 'https://hooks.invalid' });
  box.write(join(box.home, 'config.json'), { notify: [{ type: 'webhook', urlSecret: 'HOOK_URL', secret: 'SIGNING' }] });
  const { checks } = await box.json(0, 'doctor');
  expect(checks.filter(({ name }) => name === 'notify')).toMatchObject([
    { status: 'warning', detail: expect.stringContaining('The secret SIGNING is missing') },
  ]);
});
