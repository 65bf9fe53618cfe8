import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fakeEndpoint } from '../agents/fakes.ts';
import { inProcess } from '../support/in-process.ts';

export const promptOf = (request) => request.messages.at(-1).content;
export const resultsOf = (report) => report.variants.flatMap(({ cases }) => cases.flatMap(({ results }) => results));
export const outcomesOf = (report) => resultsOf(report).map(({ outcome }) => outcome);

/** A repository with one commit, in which `a.txt` says "one". */
export function evaluated(box = inProcess()) {
  const identity = ['-c', 'user.name=T', '-c', 'user.email=t@example.com'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: box.dir, env: box.env, encoding: 'utf8' }).trim();
  const commit = () => {
    git('add', '-A');
    git('commit', '-qm', 'Work');
    return git('rev-parse', 'HEAD');
  };
  git('init', '-q', '-b', 'main');
  box.write('a.txt', 'one\n');
  commit();
  const file = (content) =>
    box.write(
      '.tramline/workflows/main.eval.yaml',
      typeof content === 'string' ? content : { workflow: 'main', ...content },
    );
  return {
    ...box,
    git,
    commit,
    file,
    async model(replies, config = {}) {
      const endpoint = await fakeEndpoint(replies);
      box.write(join(box.home, 'config.json'), { ...endpoint.config, ...config });
      return endpoint.requests;
    },
    evaluate: async (content, options) => (await box.open().evals.start(file(content), options)).finished(),
  };
}
