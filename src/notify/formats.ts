// The request that each kind of receiver takes. A message's words may be a stranger's, so they are sent as plain text.
import { readJson, writeJson } from '../expression/json.ts';
import type { HttpTarget } from '../workspace/types.ts';
import { within } from './message.ts';
import type { Delivery } from './types.ts';

export interface Post {
  headers: Record<string, string>;
  body: string;
}

const JSON_TYPE = { 'content-type': 'application/json' };
/** Slack refuses a section of over 3,000 characters. This leaves room for the link, where the two share a text. */
const SLACK_BYTES = 2600;
/** ntfy makes an attachment of a message over 4,096 bytes, and a phone's push has to hold the title and the link too. */
const NTFY_BYTES = 3000;

function webhook({ event, record, link, title, text, gate, trigger }: Delivery): Post {
  const run = record === undefined ? null : readJson(record);
  return { headers: JSON_TYPE, body: writeJson({ event, run, link, title, message: text, gate, trigger }) };
}

/** Slack reads mentions and links only between < and >. Receivers that imitate it also read a bare @channel. */
function forSlack(text: string): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return escaped.replace(/@(?=\w)/g, '@\u200b');
}

function slack({ title, text, link }: Delivery): Post {
  const said = within(SLACK_BYTES, forSlack(`${title}\n${text}`.trim())).replace(/&\w*…$/, '…');
  const body = {
    // A phone's notification shows this, and the channel shows the blocks.
    text: `${said}\n${link}`,
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'section', text: { type: 'plain_text', text: said, emoji: false } },
      { type: 'section', text: { type: 'mrkdwn', text: `<${link}|Open in Tramline>`, verbatim: true } },
    ],
  };
  return { headers: JSON_TYPE, body: JSON.stringify(body) };
}

/** `fetch` takes only Latin-1 in a header, and ntfy decodes RFC 2047 in any. */
function headerText(text: string): string {
  return /^[ -~]*$/.test(text) && !text.includes('=?') ? text : `=?UTF-8?B?${Buffer.from(text).toString('base64')}?=`;
}

function ntfy({ title, text, link }: Delivery): Post {
  const headers = { 'content-type': 'text/plain; charset=utf-8', title: headerText(title), click: link };
  return { headers, body: `${within(NTFY_BYTES, text || title)}\n${link}` };
}

export const FORMATS: Record<HttpTarget['type'], (delivery: Delivery) => Post> = { webhook, slack, ntfy };
