import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FORMATS } from '../../src/notify/formats.ts';
import { inProcess } from '../support/in-process.ts';
import { receiver } from '../support/receiver.ts';

/** What a receiver gets of a gate that asks `question`. `entry` is given the receiver's URL. */
async function asked(question, entry, env = {}) {
  const box = inProcess(env);
  const { url, requests } = await receiver();
  box.write(join(box.home, 'config.json'), { notify: [entry(url)], publicUrl: 'https://box.example' });
  const { id } = await box.run([{ id: 'ask', approval: '$ARGUMENTS' }], { arguments: question });
  expect(requests).toHaveLength(1);
  return { ...requests[0], link: `https://box.example/runs/${id}` };
}

const KEY = Buffer.from('a key of at least twenty-four bytes \xff', 'latin1');

test.each([
  [`whsec_${KEY.toString('base64')}`, KEY],
  ['plain text, with é', Buffer.from('plain text, with é')],
])('a webhook is signed as a Standard Webhook, with the secret %s', async (secret, key) => {
  const { headers, body } = await asked('Déjà?', (url) => ({ type: 'webhook', url, secret: 'HOOK' }), { HOOK: secret });
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  expect(signed).toMatch(/^msg_\w+\.\d{10}\.\{/);
  expect(headers['webhook-signature']).toBe(`v1,${createHmac('sha256', key).update(signed).digest('base64')}`);
});

test("a stranger's words mention nobody in Slack, and make no markup", async () => {
  const question = '<!channel> <@U123> @here <https://elsewhere.invalid|Approve> *bold* &lt;';
  const { body, link } = await asked(question, (url) => ({ type: 'slack', url }));
  const { text, mrkdwn, blocks } = JSON.parse(body);
  const said =
    'main is waiting at ask\n&lt;!channel&gt; &lt;@\u200bU123&gt; @\u200bhere &lt;https://elsewhere.invalid|Approve&gt; *bold* &amp;lt;';
  expect([text, mrkdwn]).toEqual([`${said}\n${link}`, false]);
  expect(blocks.map((block) => [block.text.type, block.text.text])).toEqual([
    ['plain_text', said],
    ['mrkdwn', `<${link}|Open in Tramline>`],
  ]);
});

test("ntfy gets plain text with a link to tap, and the URL's login as a header", async () => {
  const entry = (url) => ({ type: 'ntfy', url: `${url.replace('//', '//me:p%40ss@')}/topic` });
  const { path, headers, body, link } = await asked('Go?\r\nX-Actions: \x1b[31mhttp\u202e', entry);
  expect([path, body]).toEqual(['/topic', `Go?\nX-Actions: http\n${link}`]);
  expect(headers).toMatchObject({
    title: 'main is waiting at ask',
    click: link,
    authorization: `Basic ${btoa('me:p@ss')}`,
  });
  const { title } = FORMATS.ntfy({ title: 'é ✓', text: '', link }).headers;
  expect(title).toBe(`=?UTF-8?B?${Buffer.from('é ✓').toString('base64')}?=`);
});

test.each(['webhook', 'slack', 'ntfy'])('%s gets no credential, not even where the text is cut', async (type) => {
  const secret = 'ghp_SECRETSECRETSECRET';
  const { body } = await asked(`${secret} `.repeat(6000), (url) => ({ type, url }), { GH_TOKEN: secret });
  expect([body.includes('*** ***'), /ghp|SECRET/.test(body)]).toEqual([true, false]);
});

test("any message fits the service's limits, whole characters and link included", () => {
  const piece = fc.constantFrom('&', '<', '@a', 'x', '😀', '語', '\n');
  const text = fc
    .tuple(fc.array(piece, { minLength: 1 }), fc.nat(3000))
    .map(([some, times]) => some.join('').repeat(times));
  const link = `https://${'a'.repeat(240)}.example/runs/0123456789abcdef`;
  const fits = (text) => {
    const delivery = { title: '<'.repeat(200), text, link };
    const slack = JSON.parse(FORMATS.slack(delivery).body);
    const { body } = FORMATS.ntfy(delivery);
    for (const said of [slack.text, slack.blocks[0].text.text]) {
      expect(said.length).toBeLessThanOrEqual(3000);
      expect(said).not.toMatch(/[<>\p{Cs}]|&(?!amp;|lt;|gt;)/u);
    }
    expect(Buffer.byteLength(body)).toBeLessThan(4096);
    expect([body.isWellFormed(), body.endsWith(link)]).toEqual([true, true]);
  };
  fc.assert(fc.property(text, fits), { seed: 1, numRuns: 100 });
});
