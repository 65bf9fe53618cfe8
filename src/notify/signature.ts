import { Webhook } from 'standardwebhooks';
import { Refusal } from '../errors/refusal.ts';

/** Signs and verifies Standard Webhooks. Their secrets are base64, after an optional `whsec_`; any other text is itself the key. */
export function standardWebhook(secret: string): Webhook {
  try {
    return new Webhook(secret);
  } catch {
    if (secret.startsWith('whsec_'))
      throw new Refusal('usage', 'A secret that starts with whsec_ must go on in base64.');
    return new Webhook(Buffer.from(secret), { format: 'raw' });
  }
}
