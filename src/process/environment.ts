// An environment as bash source, for a forker.
import type { Policy } from './types.ts';

/** Bash refuses, computes or acts on these, so `export` would not hand them on as they are. */
const SPECIAL =
  /^(BASH.*|COMP_.*|EPOCH.*|DIRSTACK|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|MAILCHECK|OPTIND|PIPESTATUS|POSIX.*|PPID|S?RANDOM|SECONDS|SHELLOPTS)$/;
const IDENTIFIER = /^[A-Za-z_]\w*$/;

export function quote(text: string): string {
  return `'${text.includes("'") ? text.replaceAll("'", "'\\''") : text}'`;
}

/** Source that gives the next program exactly `env`, or nothing if bash cannot do that. */
export function exportsFor(env: Policy['env']): string | undefined {
  let source = 'unset PWD OLDPWD SHLVL;export ';
  for (const name in env) {
    const value = env[name];
    // The bash that is started sets `_` for itself.
    if (value === undefined || name === '_') continue;
    if (SPECIAL.test(name) || !IDENTIFIER.test(name)) return undefined;
    source += `${name}=${quote(value)} `;
  }
  return `${source}>/dev/null`;
}
