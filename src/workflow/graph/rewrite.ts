import type { Rewritten, Span } from '../../expression/rewriting.ts';
import { commentRanges, rewriteShell } from '../../expression/shell/rewrite.ts';
import { findMarkers, type Marker } from '../../expression/text.ts';
import type { BodyReading } from './body-reading.ts';
import { builtin, isInput, isRecalled, isRound, scopeOf, type TextContext } from './references.ts';
import { variableName } from './topology.ts';

export const endOf = ({ start, words }: Marker): number => start + 1 + words.join('.').length;

async function rewritten({ body, language }: BodyReading, spans: Span[]): Promise<Rewritten> {
  if (language === 'bash') return rewriteShell(body.source, spans);
  return (await import('../../expression/script/rewrite.ts')).rewriteScript(body.source, language, spans);
}

/** The markers of a body that are neither escaped nor in a comment. */
export async function liveMarkers(reading: BodyReading): Promise<Marker[]> {
  const { source } = reading.body;
  const markers = findMarkers(source).filter(({ start, words }) => {
    let slashes = 0;
    while (source[start - slashes - 1] === '\\') slashes++;
    return words.length > 0 && slashes % 2 === 0;
  });
  if (markers.length === 0) return markers;
  if (reading.language === 'bash') {
    const commented = new Uint8Array(source.length);
    for (const [start, end] of commentRanges(source)) commented.fill(1, start, end);
    return markers.filter(({ start }) => !commented[start]);
  }
  // Only a script's parser can tell a comment from a line of a string. A trial rewrite passes over the comments.
  const trial = markers.map((marker) => ({ start: marker.start, end: endOf(marker), value: [`${marker.start}`] }));
  const { variables, problems } = await rewritten(reading, trial);
  const live = new Set([...variables.map(({ value }) => Number(value[0])), ...problems.map(({ start }) => start)]);
  return markers.filter(({ start }) => live.has(start));
}

/** Replaces each span of the body's source with a read of a variable. */
export async function rewrite(reading: BodyReading, spans: Span[]): Promise<void> {
  if (spans.length === 0) return;
  const { body, context } = reading;
  const { source, variables, problems } = await rewritten(reading, spans);
  const ends = new Map(spans.map(({ start, end }) => [start, end]));
  for (const { start, message } of problems) {
    const near = body.source.slice(start, ends.get(start) ?? start);
    context.report({ severity: 'error', code: 'unsafe-position', message, near });
  }
  body.source = source;
  body.variables = variables;
}

/** The variable that carries what a marker would give in text. */
function variableFor({ words }: Marker, context: TextContext): { near: string; variable: string } | undefined {
  const [name = '', field = ''] = words;
  const near = `$${name}.${field}`;
  if (isInput(words, context.frontEnd)) return { near, variable: `INPUTS_${variableName(field)}` };
  if (!/^output(-|$)/.test(field) || !context.topology.find(name, scopeOf(context))) return undefined;
  return { near, variable: `NODE_${variableName(name)}_OUTPUT` };
}

/** A marker that no variable carries unasked, and a name to give it in the node's `env`. */
function passedByEnv({ words }: Marker, context: TextContext): { near: string; variable: string } | undefined {
  if (words[0] === 'LOOP_PREV' && words[2] === 'output')
    return { near: `$${words.slice(0, 3).join('.')}`, variable: 'PREVIOUS' };
  if (words[1] === 'changes' && context.topology.find(words[0] ?? '', scopeOf(context)))
    return { near: `$${words[0]}.changes`, variable: 'PATCH' };
  return isRecalled(words) ? { near: '$memory.recall.items', variable: 'KNOWN' } : undefined;
}

/** A body runs as written, but for `$converge.round`. Any other marker in it is a mistake. */
export async function keepAsWritten(reading: BodyReading): Promise<void> {
  const { context, language } = reading;
  const prefix = context.frontEnd.dialect === 'keelson' ? 'KEELSON' : 'TRAMLINE';
  const round = builtin('CONVERGE_ROUND', '$converge.round');
  const spans: Span[] = [];
  for (const marker of await liveMarkers(reading)) {
    const { start, words } = marker;
    if (isRound(words)) spans.push({ start, end: start + round.written.length, value: round.value });
    const passed = passedByEnv(marker, context);
    if (passed) {
      const { near, variable } = passed;
      const message = `${near} is not replaced here, because the source runs as written. Give the node "env: { ${variable}: ${near} }", and read that variable.`;
      context.report({ severity: 'warning', code: 'reference-in-shell', message, near });
    }
    const mistake = variableFor(marker, context);
    if (!mistake) continue;
    const name = `${prefix}_${mistake.variable}`;
    const read = { bash: `"$${name}"`, javascript: `process.env.${name}`, python: `os.environ["${name}"]` }[language];
    const message = `${mistake.near} is not replaced here, because the source runs as written. Use ${read}.`;
    context.report({ severity: 'warning', code: 'reference-in-shell', message, near: mistake.near });
  }
  await rewrite(reading, spans);
}
