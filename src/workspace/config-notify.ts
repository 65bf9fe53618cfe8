// The form of `notify` in the home's config.
import * as z from 'zod';
import { NOTIFIED_EVENTS } from './types.ts';

const text = z.string().trim().min(1, 'expected some text');
const secretName = z
  .string()
  .regex(/^(?!whsec_)[A-Za-z_]\w*$/, 'expected the name of a secret, and not the secret itself');
const on = z.array(z.enum(NOTIFIED_EVENTS)).optional();
const address = {
  on,
  url: z.url({ protocol: /^https?$/, error: 'expected a URL that starts with http:// or https://' }).optional(),
  urlSecret: secretName.optional(),
};

// An unknown key is an error: a misspelt "secret" would send unsigned messages.
const target = z
  .discriminatedUnion(
    'type',
    [
      z.strictObject({ type: z.literal('command'), on, command: text }),
      z.strictObject({ type: z.literal('webhook'), ...address, secret: secretName.optional() }),
      z.strictObject({ type: z.enum(['slack', 'ntfy']), ...address }),
    ],
    'expected an entry whose "type" is command, webhook, slack or ntfy',
  )
  .refine(
    (entry) => entry.type === 'command' || (entry.url === undefined) !== (entry.urlSecret === undefined),
    'expected one of "url" and "urlSecret"',
  );

/** A union would report a fault deep in an entry as a fault of the whole list. */
export const notify = z.unknown().transform((given, context) => {
  const list = z.array(target, 'expected a command, or a list of entries such as {"type": "ntfy", "url": "…"}');
  const parsed = typeof given === 'string' ? text.safeParse(given) : list.safeParse(given);
  for (const { path, message } of parsed.error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
  return parsed.data;
});
