import { type FrontEnd, LENIENT, NATIVE } from './front-end.ts';

const CALLS_FORGE = {
  bash: /(?:^|[;&|({`!]|\b(?:if|then|else|elif|do|while|until|exec|xargs|time|env))[ \t]*(?:\w+=\S* +)*forge(?![\w./=-])/m,
  script: /["'`]forge[ "'`]/,
  // In a prompt, "forge" may be an ordinary word, so it counts only before a subcommand.
  prompt: /\bforge (?:pr|mr|issue|repo|api|run|auth|threads|caps|ci) /,
};

export const KEELSON: FrontEnd = {
  ...NATIVE,
  dialect: 'keelson',
  rescuedBy: ['one_success', 'all_done'],
  missingField: 'empty',
  checkedFormat: () => ({}),
  constants: new Map([['memory.recall.trace', '']]),
  recallsPending: true,
  stripsSignal: true,
  seesEndings: true,
  lenient: LENIENT,
  effortKey: 'modelReasoningEffort',
  programsIn(text, language) {
    if (!text.includes('forge')) return [];
    const code = language === 'prompt' ? text : text.replace(/(^|[ \t])(#|\/\/ ).*/gm, '');
    return CALLS_FORGE[language === 'bash' || language === 'prompt' ? language : 'script'].test(code) ? ['forge'] : [];
  },
};
