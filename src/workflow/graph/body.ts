// Shell bodies and scripts. Values reach them through the environment, never through their source.

import type { FrontEnd } from '../dialects/front-end.ts';
import type { ShellBody } from '../model.ts';
import type { BodyReading } from './body-reading.ts';
import { canRead, scopeOf, type TextContext } from './references.ts';

const MIGHT_HOLD_MARKER = /\.output|\$(?:converge|inputs|memory)\./;

/** The outputs whose variables the text names. */
export function outputsNamedIn(text: string, context: TextContext, seesEndings?: true): ShellBody['outputs'] {
  if (!text.includes('_NODE_')) return [];
  const outputs = new Map<string, string>();
  for (const [variable, rest = ''] of text.matchAll(/\b(?:TRAMLINE|KEELSON)_NODE_(\w+)/g)) {
    const name = rest.replace(seesEndings ? /_(OUTPUT(_FILE)?|STATE|ERROR|PROVIDER|MODEL)$/ : /_OUTPUT(_FILE)?$/, '');
    if (name === rest || outputs.has(name)) continue;
    const node = context.topology.findVariable(name, scopeOf(context));
    if (node && canRead(context, node)) outputs.set(name, node.id);
    else {
      const why = node
        ? `"${node.localId}" is not an ancestor of "${context.reader.localId}". Add it to depends_on`
        : 'no node has that id. In the name, write the id in its own case, with _ for each symbol';
      const message = `${variable} is never set: ${why}.`;
      context.report({ severity: 'warning', code: 'unset-variable', message, near: variable });
    }
  }
  return Array.from(outputs, ([name, node]) => ({ name, node }));
}

/** The work on a body that needs a parser, which most bodies never load. */
export function rewritingOf(reading: BodyReading, { rewriteBody }: FrontEnd): (() => Promise<void>) | undefined {
  if (rewriteBody) return () => rewriteBody(reading);
  if (!MIGHT_HOLD_MARKER.test(reading.body.source)) return undefined;
  return async () => (await import('./rewrite.ts')).keepAsWritten(reading);
}
