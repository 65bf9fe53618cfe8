export const PUBLIC_URL_FORM = 'an http:// or https:// address with no path, such as https://box.example';

/** The origin that `text` names, or nothing if it has more than that. The app's pages cannot be served below a path. */
export function publicOrigin(text: string): string | undefined {
  if (!URL.canParse(text)) return undefined;
  const { protocol, origin, href } = new URL(text);
  return /^https?:$/.test(protocol) && href === `${origin}/` ? origin : undefined;
}
