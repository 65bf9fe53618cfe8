import { homedir } from 'node:os';
import { relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { JsonObject } from '../../expression/types.ts';
import { text } from '../json.ts';
import { reachedBy } from './grant.ts';
import { realTarget } from './paths.ts';
import { allowsTool, covers, type Grant, type Rule, ruleText, SUBJECTS } from './rules.ts';
import { beyondPatterns, withinPatterns } from './shell-patterns.ts';

/** As in .gitignore, from the working folder; `//` starts at the root and `~/` at the user's home. */
function matchesPath(pattern: string, path: string, cwd: string): boolean {
  const [start = ''] = /^(\/\/|~\/|\.?\/)/.exec(pattern) ?? [];
  const base = start === '//' ? '/' : start === '~/' ? homedir() : cwd;
  const glob = pattern.slice(start.length).replace(/\/$/, '');
  const anchored = start || glob.includes('/') ? glob : `**/${glob}`;
  return picomatch([anchored, `${anchored}/**`], { dot: true })(relative(realTarget(base), path));
}

function matches(rule: Rule, subject: string, cwd: string, isDenial: boolean): boolean {
  const pattern = rule.pattern ?? '';
  if (SUBJECTS.get(rule.name) === 'file_path') {
    const written = resolve(realTarget(cwd), subject.replace(/^~(?=\/)/, homedir()));
    return matchesPath(pattern, realTarget(written), cwd) || (isDenial && matchesPath(pattern, written, cwd));
  }
  if (rule.name !== 'WebFetch') return picomatch.isMatch(subject, pattern.replace(/[: ]\*$/, ''));
  return URL.canParse(subject) && picomatch.isMatch(new URL(subject).hostname, pattern.replace(/^domain:/, ''));
}

/** Why this call is not within the grant, in words for the model. */
export function refuseCall(grant: Grant, name: string, input: JsonObject, cwd: string): string | undefined {
  if (!allowsTool(grant, name)) return `${name} is not allowed in this step.`;
  const allowed = grant.allowed.filter((rule) => covers(rule, name));
  const denied = grant.denied.filter((rule) => rule.pattern !== undefined && reachedBy(rule).includes(name));
  const isWhole = allowed.some((rule) => rule.pattern === undefined);
  const subject = text(input[SUBJECTS.get(name) ?? 'path']) ?? '';
  const patterns = (rules: Rule[]): string[] => rules.map((rule) => rule.pattern ?? '');
  let why: string | undefined;
  if (name === 'Bash') {
    if (denied.length > 0) why = withinPatterns(subject, patterns(denied));
    if (!isWhole) why ??= beyondPatterns(subject, patterns(allowed));
  } else {
    const hit = denied.find((rule) => matches(rule, subject, cwd, true));
    if (hit) why = `${ruleText(hit)} is denied`;
    else if (!isWhole && !allowed.some((rule) => matches(rule, subject, cwd, false)))
      why = 'it matches no allowed pattern';
  }
  return why && `This call is not allowed: ${why}.${isWhole ? '' : ` Allowed: ${allowed.map(ruleText).join(', ')}.`}`;
}
