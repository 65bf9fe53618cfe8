// Each line of a file in fixtures/interface/ is a promise. Removing one fails, and adding one does not.
// Before a release, record what has been added: RECORD_INTERFACE=1 npx vitest run test/faults/interface
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/table.ts';
import { COMMON_FLAGS } from '../../src/cli/usage.ts';
import { serve } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { mcpClient } from './surfaces.ts';

function expectKept(name, offered) {
  const file = join(import.meta.dirname, `../fixtures/interface/${name}.txt`);
  const promised = readFileSync(file, 'utf8').split('\n').filter(Boolean);
  if (process.env.RECORD_INTERFACE)
    writeFileSync(file, `${[...new Set([...promised, ...offered])].sort().join('\n')}\n`);
  expect(promised.length).toBeGreaterThan(0);
  expect(promised.filter((line) => !offered.includes(line))).toEqual([]);
}

/** The fields of a JSON Schema, and the values that each may take. */
function fieldsOf(owner, schema) {
  return Object.entries(schema?.properties ?? {}).flatMap(([name, field]) => [
    `${owner} ${name}`,
    ...(field.enum ?? []).map((value) => `${owner} ${name}=${value}`),
  ]);
}

test("the library keeps its exports, with their methods, options and records' fields", () => {
  const entry = join(import.meta.dirname, '../../src/index.ts');
  const options = { strict: true, types: [], lib: ['lib.es2023.d.ts'], module: ts.ModuleKind.Preserve };
  const host = ts.createCompilerHost(options);
  // No library's types are part of the interface, and reading them is most of the time.
  host.fileExists = (file) => !file.includes('node_modules') && ts.sys.fileExists(file);
  const program = ts.createProgram([entry], options, host);
  const checker = program.getTypeChecker();
  const wordsOf = (type) =>
    (type.isUnion() ? type.types : [type]).flatMap((one) => (one.isStringLiteral() ? one.value : []));
  const isOwn = ({ declarations = [] }) =>
    !declarations.some((at) => at.getSourceFile().fileName.includes('node_modules'));
  const membersOf = (name, type) => {
    const fields = type.isStringLiteral() ? [] : checker.getPropertiesOfType(type).filter(isOwn);
    const tag = fields.find((field) => field.name === 'type' || field.name === 'kind');
    const tags = tag ? wordsOf(checker.getTypeOfSymbol(tag)) : [];
    return fields.flatMap((field) => {
      const path = `${name}${tags.length === 1 ? `(${tags[0]})` : ''}.${field.name}`;
      return [path, ...wordsOf(checker.getTypeOfSymbol(field)).map((word) => `${path}=${word}`)];
    });
  };
  const offered = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))
    .flatMap((symbol) => {
      const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      const type = checker.getDeclaredTypeOfSymbol(target);
      return [
        `${symbol.name}${target.flags & ts.SymbolFlags.Value ? '()' : ''}`,
        ...wordsOf(type).map((word) => `${symbol.name}=${word}`),
        ...(type.isUnion() ? type.types : [type]).flatMap((one) => membersOf(symbol.name, one)),
      ];
    });
  expectKept('library', offered);
});

test('the command line keeps its commands and flags', async () => {
  const offered = [];
  for (const [name, [summary, load]] of COMMANDS) {
    if (summary === null) continue;
    const { command } = await load();
    offered.push(name, ...command.operands.map((_, at) => `${name} operand ${at + 1}`));
    for (const [flag, { negatable, choices = [] }] of Object.entries({ ...command.flags, ...COMMON_FLAGS })) {
      const spellings = [flag, ...(negatable ? [`no-${flag}`] : []), ...choices.map((choice) => `${flag}=${choice}`)];
      offered.push(...spellings.map((spelling) => `${name} --${spelling}`));
    }
  }
  expectKept('commands', offered);
});

test('the MCP server keeps its tools and their arguments', async () => {
  const { result } = await mcpClient(sandbox()).ask('tools/list', {});
  expectKept(
    'mcp',
    result.tools.flatMap(({ name, inputSchema }) => [name, ...fieldsOf(name, inputSchema)]),
  );
});

test('the HTTP server keeps its routes, with their parameters and bodies', async () => {
  const { paths } = await (await serve(sandbox())).get('/openapi.json');
  const offered = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters = [], requestBody }]) => {
      const route = `${method.toUpperCase()} ${path}`;
      return [
        route,
        ...parameters.filter((one) => one.in !== 'path').map((one) => `${route} ${one.in} ${one.name}`),
        ...fieldsOf(`${route} body`, requestBody?.content['application/json']?.schema),
      ];
    }),
  );
  expectKept('http', offered);
});
