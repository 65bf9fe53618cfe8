import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import ts from 'typescript';
import { expect, test } from 'vitest';

const nameOf = (node) => (node.name ?? node.parent.name)?.text;

function nodesOf(file) {
  const nodes = [];
  const visit = (node) => void (nodes.push(node) && ts.forEachChild(node, visit));
  visit(ts.createSourceFile(file, readFileSync(file, 'utf8'), ts.ScriptTarget.Latest, true));
  return nodes;
}

/** Each function that has a parameter named `code`, with its position. */
function takersIn(nodes) {
  const parameters = nodes.filter((node) => ts.isParameter(node) && node.name.text === 'code');
  return parameters.map((node) => [nameOf(node.parent), node.parent.parameters.indexOf(node), node.parent]);
}

function literalsOf(node) {
  if (node && ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(literalsOf);
  if (node && ts.isArrayLiteralExpression(node)) return literalsOf(node.elements[0]);
  return node && ts.isStringLiteral(node) ? [node.text] : [];
}

/** Every literal that is given as a `code`, by property, by parameter or as the first of a pair. */
function codesInSource() {
  const files = globSync([
    'src/{workflow,workspace,agents,app}/**/*.ts',
    'src/sandbox/check.ts',
    'src/insight/exposure.ts',
  ]).map(nodesOf);
  const shared = files.flatMap(takersIn).filter(([, , taker]) => !ts.isArrowFunction(taker));
  return files.flatMap((nodes) => {
    const [members, locals] = [new Map(shared), new Map(takersIn(nodes))];
    return nodes.flatMap((node) => {
      if (ts.isPropertyAssignment(node) && nameOf(node) === 'code') return literalsOf(node.initializer);
      if (ts.isArrayBindingPattern(node) && node.elements[0]?.name?.text === 'code')
        return literalsOf(node.parent.initializer);
      if (!ts.isCallExpression(node)) return [];
      const { name, text } = node.expression;
      return literalsOf(node.arguments[name ? members.get(name.text) : (locals.get(text) ?? members.get(text))]);
    });
  });
}

test('the page of diagnostics lists exactly the codes that the source reports', () => {
  const listed = readFileSync('docs/diagnostics.md', 'utf8').match(/(?<=^\| `)[a-z-]+(?=` \|)/gm);
  // "custom" is a code of zod's, by which a config's schema raises an issue.
  const reported = codesInSource().filter((code) => code !== 'custom');
  expect(listed.toSorted()).toEqual([...new Set(reported)].sort());
}, 30_000);
