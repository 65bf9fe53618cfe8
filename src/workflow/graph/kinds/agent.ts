import { asText, isObject } from '../../../expression/evaluate.ts';
import type { Template } from '../../../expression/types.ts';
import { type Fields, present } from '../../fields.ts';
import { keys, requiredText, textKey } from '../../key.ts';
import { readLimits, withMarkers } from '../../limits.ts';
import type { AgentSettings, PromptNode, PromptSource } from '../../model.ts';
import { AGENT } from '../../shared-keys.ts';
import { NODE_TRAITS } from '../../traits.ts';
import { KIND_KEYS, WITH } from '../keys.ts';
import { needSupplied, type Reading, readResource, readTemplate, textContextOf } from '../reading.ts';
import { compileText } from '../references.ts';
import { narrowed } from '../tools.ts';
import { isAgent } from '../topology.ts';

function readContinues({ graph: { topology, conversations }, draft }: Reading): string[] {
  const context = AGENT.context.read(draft.fields);
  if (context === 'shared') return conversations.shared(draft);
  if (context === 'fresh') return [];
  if (context === undefined) {
    const byDefault = draft.file.frontEnd.continuesByDefault && isAgent(draft) && !NODE_TRAITS[draft.kind].repeats;
    return byDefault ? conversations.inSequence(draft) : [];
  }
  const named = topology.find(context.resume, draft.parent);
  const source = named && topology.producerOf(named);
  if (source && isAgent(source) && topology.isAncestor(source, draft)) return [source.id];
  const message = `"${draft.localId}" cannot continue the conversation of "${context.resume}". Name a prompt, command or loop node among its ancestors.`;
  draft.fields.error(['context', 'resume'], 'invalid-context', message);
  return [];
}

/** The text of a node's prompt or command, or of its loop's. */
function promptOf({ graph, draft }: Reading): string {
  const { data } = draft.fields;
  const { prompt, command } = isObject(data.loop) ? data.loop : data;
  if (typeof command !== 'string' || !graph.library.checks) return asText(prompt);
  const found = graph.library.context.findResource('commands', command.trim(), draft.file.source);
  return 'text' in found ? found.text : '';
}

export function readAgent(reading: Reading): AgentSettings {
  const { draft, inherited } = reading;
  const continues = readContinues(reading);
  const ofDialect = draft.file.frontEnd.agentDefaults?.(promptOf(reading));
  return present({
    limits: withMarkers(
      narrowed(inherited.limits, { ...ofDialect, ...readLimits(draft.fields) }),
      draft.file.header,
      (text, key) => compileText(text, textContextOf(reading, draft.fields, key)),
    ),
    continues: continues.length > 0 ? continues : undefined,
    requestSchema: isAgent(draft) ? draft.requestSchema : undefined,
  });
}

const BINDING = keys({ from: requiredText('The value to give.', 'a reference such as $id.output') });

/** The `with` of a command or a script, in the dialect that has it. */
export function readBindings(reading: Reading): Record<string, Template> | undefined {
  if (!reading.draft.file.frontEnd.shorthands) return undefined;
  return WITH.with.read(reading.draft.fields)?.each((given, name) => {
    const value = given.data[name];
    if (typeof value === 'string') return readTemplate(reading, given, textKey(name));
    const directive = isObject(value) && 'from' in value && given.map(name);
    if (!directive) return [asText(value)];
    const template = readTemplate(reading, directive, BINDING.from);
    const ifSkipped = asText(directive.raw('if_skipped'));
    directive.finish();
    return template?.map((part) => (typeof part === 'string' || !ifSkipped ? part : { ...part, ifSkipped }));
  });
}

/** The `prompt` or the `command` of a node or of its loop. */
export function readPromptSource(reading: Reading, fields: Fields): PromptSource {
  if (!fields.has('command')) {
    const text = readTemplate(reading, fields, KIND_KEYS.prompt.prompt) ?? [];
    needSupplied(reading, fields, 'prompt', asText(fields.data.prompt), 'prompt');
    return { text };
  }
  const command = KIND_KEYS.command.command.read(fields).trim();
  const bindings = readBindings(reading);
  const text = command && reading.graph.library.checks ? readResource(reading, fields, 'command', command) : undefined;
  if (text !== undefined) {
    const context = textContextOf({ ...reading, bindings }, fields, 'command');
    compileText(text, {
      ...context,
      report({ severity, code, message }) {
        const fails = severity === 'error' && !context.frontEnd.lenient.includes(code);
        fields.warn('command', code, `In the command "${command}"${fails ? ', which will fail' : ''}: ${message}`);
      },
    });
    needSupplied(reading, fields, 'command', text, 'prompt');
  }
  return present({ command, with: bindings });
}

export function readPrompt(reading: Reading): Pick<PromptNode, 'prompt' | 'agent'> {
  return { prompt: readPromptSource(reading, reading.draft.fields), agent: readAgent(reading) };
}
