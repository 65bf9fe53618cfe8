import { z } from '@hono/zod-openapi';
import { text, time } from './common.ts';

const whole = z.number().int();
const cost = z.number().nullable();

const Trial = z.object({
  variant: text,
  case: text,
  repeat: whole,
  run: text,
  outcome: z.enum(['pass', 'fail', 'error']),
  why: text.optional(),
  models: z.array(text),
  costUsd: cost,
  wallMs: z.number(),
  judge: z.object({ run: text, costUsd: cost }).optional(),
});

const Tally = z.object({
  trials: whole,
  passed: whole,
  errors: whole,
  passRate: z.number().nullable(),
  interval: z.tuple([z.number(), z.number()]).describe('The 95% Wilson interval.'),
  costUsd: cost,
  wallMs: z.number(),
});

const Variant = Tally.extend({
  name: text,
  workflow: text,
  definitionHash: text,
  filesHash: text.nullable(),
  ref: text.optional(),
  models: z.array(text),
  verdict: z.enum(['better', 'worse', 'unclear']).nullable(),
  pValue: z.number().nullable(),
  moved: z.array(z.object({ name: text, from: z.number(), to: z.number() })),
});

const about = {
  id: text,
  file: text,
  workflow: text,
  project: text,
  startedAt: time,
  status: z.enum(['running', 'stopped', 'finished']),
  planned: whole,
  costUsd: cost,
};

export const EvalSummary = z.object({ ...about, variants: z.array(Variant) }).openapi('EvalSummary');

const Case = Tally.extend({ name: text, checkout: text, results: z.array(Trial) });

export const EvalReport = z
  .object({ ...about, variants: z.array(Variant.extend({ cases: z.array(Case) })) })
  .openapi('EvalReport');
