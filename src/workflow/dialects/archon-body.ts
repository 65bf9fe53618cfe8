// Archon pastes values into a body's source. Here each becomes a read of a variable, so that it is only ever data.
import type { Span } from '../../expression/rewriting.ts';
import type { Marker } from '../../expression/text.ts';
import type { Template } from '../../expression/types.ts';
import type { BodyReading } from '../graph/body-reading.ts';
import { builtin, inputValue, meaningOf } from '../graph/references.ts';
import { endOf, liveMarkers, rewrite } from '../graph/rewrite.ts';
import { upperInput } from '../inputs.ts';
import type { ShellVariable } from '../model.ts';

/** Every process has these already. */
const PROVIDED = ['ARGUMENTS', 'ARTIFACTS_DIR', 'STATE_DIR'];
/** Archon pastes these even into a body that has a variable of the same name. */
const ALWAYS_PASTED = ['WORKFLOW_ID', 'ARTIFACTS_DIR', 'STATE_DIR', 'BASE_BRANCH', 'DOCS_DIR'];

function environment({ context }: BodyReading): ShellVariable[] {
  const values = new Map<string, Template>();
  for (const name of Object.keys(context.bindings ?? {})) {
    values.set(upperInput(name), inputValue(context, name, [], upperInput(name)));
  }
  for (const [name, meant] of context.frontEnd.builtins) {
    if (!PROVIDED.includes(name)) values.set(name, builtin(meant, `$${name}`).value);
  }
  return Array.from(values, ([name, value]) => ({ name, value }));
}

/** In `$a.output.items.map(…)` and `$a.output.items.length`, the last word is the script's own. */
function withoutMember(marker: Marker, { body, language }: BodyReading): Marker {
  const { words } = marker;
  const isMember = body.source[endOf(marker)] === '(' || (words.length > 3 && words.at(-1) === 'length');
  return language !== 'bash' && words.length > 2 && isMember ? { ...marker, words: words.slice(0, -1) } : marker;
}

export async function rewriteArchonBody(reading: BodyReading): Promise<void> {
  const { body, context, language } = reading;
  const assigned = new Set(language === 'bash' ? body.source.match(/\b[A-Z_]+(?=\+?=)/g) : []);
  const spans: Span[] = [];
  for (const marker of await liveMarkers(reading)) {
    const name = marker.words[0]?.split('-')[0] ?? '';
    if (context.frontEnd.builtins.has(name) && assigned.has(name) && !ALWAYS_PASTED.includes(name)) continue;
    // `$inputs.x` is no marker to Archon, and is a likely variable in jq.
    const meaning = name === 'inputs' ? undefined : meaningOf(withoutMember(marker, reading), context);
    if (meaning) spans.push({ start: marker.start, end: marker.start + meaning.written.length, value: meaning.value });
  }
  await rewrite(reading, spans);
  body.variables.push(...environment(reading));
  body.upperInputs = true;
}
