import { analyse, danglingBefore } from '../../expression/shell/positions.ts';
import { mentions } from './mentions.ts';

/**
 * Whether bash itself reads the variable wherever the source names it, as in `"$V"` and `${#V}`. In `printenv V` and
 * `sh -c 'echo $V'` another program does, which sees only what is exported.
 */
export function isOnlyExpanded(source: string, variable: string): boolean {
  const analysis = analyse(source);
  const quotingAt = (at: number) => analysis?.at(at).quoting ?? 'single';
  const uses = [...mentions(source, variable)].filter((at) => quotingAt(at) !== 'comment');
  const isExpansion = (at: number): boolean => {
    const opening = ['{#', '{'].find((text) => source.endsWith(text, at)) ?? '';
    const isLiteral = ['single', 'ansi', 'quoted-heredoc'].includes(quotingAt(at));
    return !isLiteral && danglingBefore(source, at - opening.length) === '$';
  };
  return uses.length > 0 && uses.every(isExpansion);
}
