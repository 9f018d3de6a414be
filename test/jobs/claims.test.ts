import { expect, test } from 'vitest';
import { startNode } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { after, inTurn, page, redirect, serve } from '../support/site.js';

test.each([
  ["a redirect's final URL", redirect('/final'), ''],
  ['a unique value in a branch', page('same'), "uniqueBy('title'),"],
])('%s stays with its page when the process dies just after the row is written', async (_, reply, stage) => {
  // The first page wins the first run, and the second would win the next.
  const site = await serve({
    '/a': inTurn(after(200, reply), after(500, reply)),
    '/b': inTurn(() => {}, reply),
    '/final': page('final'),
  });
  const program = `import { writeSync } from 'node:fs';
    import { defineSink, run } from 'crawlpipe';
    import { uniqueBy } from 'crawlpipe/pipelines';
    function write(rows) {
      for (const { id } of rows) writeSync(1, id + '\\n');
      if (process.env.DIE) process.kill(process.pid, 'SIGKILL');
    }
    const sinks = [[${stage} defineSink({ name: 'ids', write })]];
    await run(['${site.url('/a')}', '${site.url('/b')}'], { job: ${JSON.stringify(scratch()('job'))}, sinks });`;
  const go = (env) => startNode(['--input-type=module', '-e', program], { env }).ended;
  const killed = await go({ DIE: '1' });
  expect(killed).toMatchObject({ code: 'SIGKILL', stdout: expect.stringMatching(/^\S+\n$/) });
  expect(await go({})).toMatchObject({ code: 0, stdout: killed.stdout });
});
