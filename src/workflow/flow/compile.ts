import type { Fields } from '../fields.ts';
import type { Header } from '../header.ts';
import type { Flow, Step } from '../model.ts';
import type { LoadContext } from '../source.ts';
import { FLOW } from './keys.ts';
import { type Head, readOutline } from './outline.ts';
import type { Reading } from './reading.ts';
import { compileStep } from './steps.ts';
import { checkStructure } from './structure.ts';
import { openTemplates } from './templates.ts';
import { checkTransitions, readTransitions } from './transitions.ts';

const DEFAULT_MAX_STEPS = 100_000;

/** Reports through `top`, and gives a flow even after errors. With no `context`, no other file is looked for. */
export function compileFlow(top: Fields, header: Header, context: LoadContext | undefined): Flow {
  const outline = readOutline(top);
  readTransitions(top, outline);

  const searches = new Map<string, string[] | undefined>();
  const reading: Reading = {
    outline,
    templates: openTemplates(outline),
    defaults: header,
    findInstructions(id: string): string[] | undefined {
      if (context && !searches.has(id)) {
        const found = context.findResource('instructions', id, header);
        searches.set(id, 'searched' in found ? found.searched : undefined);
      }
      return searches.get(id);
    },
  };
  const steps = new Map<Head, Step>();
  for (const head of outline.heads) {
    if (!head.type) continue;
    checkTransitions(head, head.type);
    const step = compileStep(head, head.type, reading);
    if (step.type === 'shell' && header.errexit) step.errexit ??= true;
    steps.set(head, step);
  }

  const flow: Flow = {
    ...header,
    shape: 'flow',
    id: FLOW.id.read(top) || header.name,
    steps: [...steps.values()],
    maxSteps: FLOW.maxSteps.read(top) ?? DEFAULT_MAX_STEPS,
  };
  checkStructure(top, outline, steps);
  reading.templates.check(flow);
  top.finish({ guarded: ['sandbox', 'secrets'] });
  return flow;
}
