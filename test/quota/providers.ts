import { fakeEndpoint } from '../agents/fakes.ts';

export const DONE = { text: 'Done.' };
export const WORK = { tool: 'Bash', input: { command: 'echo "made $((6 * 7))"' } };
/** The built-in loop does not sit out so long a wait, so each is one request. */
export const DOWN = { status: 503, headers: { 'retry-after': '600' } };
export const spent = (seconds, message = 'Spent.') => ({
  status: 429,
  code: 'insufficient_quota',
  message,
  headers: seconds === undefined ? {} : { 'retry-after': String(seconds) },
});

/** Gives the box an endpoint for each script. The one named `first` is the default. */
export async function useProviders(box, scripts, { floor, ...settings } = {}) {
  const providers = {};
  const asked = {};
  for (const [name, replies] of Object.entries(scripts)) {
    const { provider, requests } = await fakeEndpoint(replies);
    providers[name] = { ...provider, ...settings };
    asked[name] = requests;
  }
  const configure = (more) =>
    box.write(`${box.home}/config.json`, { defaultProvider: 'first', providers, floor, ...more });
  configure();
  return { asked, providers, configure, counts: () => Object.values(asked).map((requests) => requests.length) };
}
