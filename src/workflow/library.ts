import type { FrontEnd } from './dialects/front-end.ts';
import { frontEndOf } from './dialects/index.ts';
import { type Parsed, parseDocument } from './document.ts';
import { Fields, ON_KEY } from './fields.ts';
import { hashOf } from './hash.ts';
import { type Header, readHeader } from './header.ts';
import type { Shape, Site } from './model.ts';
import { locate } from './positions.ts';
import { HEADER } from './shared-keys.ts';
import type { Diagnostic, Finding, LoadContext, Source } from './source.ts';
import { dialectOf, shapeOf } from './summary.ts';

/** How far children, and includes, nest below the root. */
export const MAX_NESTING = 10;

/** Includes multiply text, as aliases do. */
const MAX_INCLUDED_BYTES = 64 * 1024 * 1024;

/** A file that parses, with the keys that both shapes share already read. */
export interface Opened {
  source: Source;
  shape: Shape;
  top: Fields;
  header: Header;
  frontEnd: FrontEnd;
  autoResume?: boolean;
}

/** The files of one load, each parsed once, and all that is found wrong with them. */
export class Library {
  readonly context: LoadContext;
  /** False for a stored definition, whose files and programs were checked when its run began. */
  readonly checks: boolean;
  readonly findings: Finding[] = [];
  readonly named = new Map<string, Source>();
  private readonly files = new Map<string, { source: Source; parsed: Parsed; opened?: Opened }>();
  private readonly resources = new Map<string, string>();
  private readonly programs = new Map<string, boolean>();
  private room = MAX_INCLUDED_BYTES;

  constructor(context: LoadContext, checks: boolean) {
    const findResource: LoadContext['findResource'] = (kind, name, ...where) => {
      const found = context.findResource(kind, name, ...where);
      if ('text' in found) this.resources.set(found.file, `${kind}/${name}\n${found.text}`);
      return found;
    };
    this.context = { ...context, findResource };
    this.checks = checks;
  }

  /** A hash of the workflows and resources that the root has named, if any. It is the same in any folder. */
  filesHash(): string | undefined {
    const workflows = [...this.named.values()].map(({ file }) => this.files.get(file)?.opened?.header.hash ?? '');
    const all = [...workflows, ...this.resources.values()];
    return all.length > 0 ? hashOf(all) : undefined;
  }

  async open(given: Source): Promise<Opened | undefined> {
    const known = this.files.get(given.file);
    if (known) return known.opened;
    const parsed = parseDocument(given);
    this.files.set(given.file, { source: given, parsed });
    if (!parsed.data) return undefined;
    const source = { ...given, dialect: dialectOf(parsed.data, given) };
    const top = new Fields(parsed.data, { file: source.file, path: [] }, this.findings);
    if (top.has('cases') && !top.has('nodes') && !top.has('steps'))
      return top.error('cases', 'not-a-workflow', 'This is a file of tests. Run it with: tramline test', ON_KEY);
    const frontEnd = await frontEndOf(source.dialect);
    if (frontEnd.refuses?.(top)) return undefined;
    const before = this.findings.length;
    const header = readHeader(top, source);
    // Only a root's are used, and they are read once all its nodes are known.
    top.raw(HEADER.triggers.name);
    const autoResume = HEADER.auto_resume.read(top);
    // The other tools pass over a top-level value that they cannot read, or have no such key.
    for (const finding of source.dialect === 'native' ? [] : this.findings.slice(before)) {
      if (finding.code !== 'invalid-value' || finding.path[0] === 'name') continue;
      Object.assign(finding, { severity: 'warning', message: `${finding.message} It is ignored.` });
    }
    const effort = frontEnd.effortKey && top.text(frontEnd.effortKey);
    if (effort) header.effort ??= effort;
    const opened = { source, shape: shapeOf(parsed.data), top, header, frontEnd, autoResume };
    this.files.set(given.file, { source: given, parsed, opened });
    return opened;
  }

  /** Opens the workflow that `site` names. `trail` leads from the root to the file that names it. */
  async openNamed(name: string, site: Site, trail: Opened[]): Promise<Opened | undefined> {
    const from = this.files.get(site.file)?.opened;
    const source = this.named.get(name) ?? (from && (await this.context.findWorkflow(name, from.source)));
    const repeats = trail.findIndex((file) => (source ? file.source.file === source.file : file.header.name === name));
    if (repeats >= 0) {
      const cycle = [...trail.slice(repeats).map(({ header }) => header.name), name].join(' -> ');
      return this.error(site, 'recursion', `Recursion is not allowed, and these workflows form a cycle: ${cycle}.`);
    }
    if (!source) {
      const advice = from?.frontEnd.adviseOnMissing?.('workflows', name) ?? '`tramline list` shows those that exist.';
      return this.error(site, 'unknown-workflow', `There is no workflow "${name}". ${advice}`);
    }
    this.named.set(name, source);
    const opened = await this.open(source);
    if (opened?.header.status === 'draft' && this.checks) {
      this.error(
        site,
        'draft-child',
        `"${name}" is a draft, so no workflow may use it. Run \`tramline publish ${name}\`.`,
      );
    }
    return opened;
  }

  error(site: Site, code: string, message: string): undefined {
    this.findings.push({ severity: 'error', code, message, ...site });
  }

  tooDeep(site: Site, names: string[]): undefined {
    this.error(
      site,
      'limit',
      `Workflows nest beyond the limit of ${MAX_NESTING} deep: ${names.join(' -> ')}. Flatten them.`,
    );
  }

  /** Counts text that an include brings in, and says whether it is still within the limit. */
  affords(bytes: number, site: Site): boolean {
    if (this.room >= 0 && bytes > this.room) {
      this.error(site, 'limit', 'Includes expand this workflow beyond the limit of 64 MiB. Use child workflows.');
    }
    this.room -= bytes;
    return this.room >= 0;
  }

  /** True the first time that a missing program is asked about, so that it is reported once. */
  newlyMissing(program: string): boolean {
    if (!this.checks || this.programs.has(program)) return false;
    this.programs.set(program, this.context.hasProgram(program));
    return !this.programs.get(program);
  }

  locate(finding: Finding): Diagnostic {
    const file = this.files.get(finding.file);
    const { severity, code, message } = finding;
    if (!file?.parsed.data) return { severity, code, message, file: finding.file, line: 1, column: 1 };
    return locate(
      file.source,
      file.opened?.frontEnd.lenient.includes(code) ? { ...finding, severity: 'warning' } : finding,
    );
  }

  /** Everything found so far, once each, by file and then by position. */
  diagnostics(): Diagnostic[] {
    const all = [...this.files.values()]
      .flatMap(({ parsed }) => parsed.diagnostics)
      .concat(this.findings.map((finding) => this.locate(finding)));
    const unique = new Map(all.map((one) => [`${one.file}:${one.line}:${one.column}:${one.message}`, one]));
    const files = [...this.files.keys()];
    return [...unique.values()].sort(
      (a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column,
    );
  }
}
