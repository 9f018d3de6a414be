import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { output } from 'crawlpipe/pipelines';
import { describe, expect, test } from 'vitest';
import { command, startCommand } from '../support/command.ts';
import { scratch } from '../support/scratch.ts';
import { page, serve } from '../support/site.ts';
import { numbered, openDriver, readItems, TEXT_FILES } from './support.ts';

describe.each([...TEXT_FILES, 'out.sqlite'].flatMap((name) => [true, false].map((durable) => ({ name, durable }))))(
  '$name, durable: $durable',
  ({ name, durable }) => {
    test('has one writer at a time, by whichever path', async () => {
      const file = scratch();
      const first = await openDriver(output(file('real', name)), { durable });
      await first.write(...numbered(1));
      fs.symlinkSync(file('real'), file('folder'));
      fs.symlinkSync(file('real', name), file(name));
      for (const path of [file('real', name), file('folder', name), file(name)])
        for (const existing of ['refuse', 'append', 'overwrite'] as const)
          await expect(openDriver(output(path), { durable, existing })).rejects.toMatchObject({
            code: 'output-in-use',
          });
      await first.write(...numbered(1, 1));
      await first.close();
      await (await openDriver(output(file(name)), { existing: 'append' })).close();
      expect(readItems(file(name))).toEqual(numbered(2));
    });

    const changes = {
      deleted: (path) => fs.rmSync(path),
      moved: (path) => fs.renameSync(path, `${path}.old`),
      replaced: (path) => (fs.copyFileSync(path, `${path}.new`), fs.renameSync(`${path}.new`, path)),
      ...(name !== 'out.sqlite' && { emptied: (path) => fs.truncateSync(path) }),
    };

    test.each(Object.keys(changes))('is an error if it is %s, before a write or after the last', async (change) => {
      for (const writesAgain of [true, false]) {
        const path = scratch()(name);
        const opened = await openDriver(output(path), { durable });
        await opened.write(...numbered(1));
        changes[change](path);
        const next = writesAgain ? opened.write({ late: 'field' }) : opened.close();
        await expect(next).rejects.toMatchObject({ code: 'output-changed' });
        if (writesAgain) await opened.close(false).catch(() => {});
      }
    });
  },
);

test('a second process is refused, and a killed one leaves no lock', async () => {
  const file = scratch();
  const site = await serve({ '/': page('home'), '/never': () => {} });
  const crawl = (target: string) => ['crawl', site.url(target), '-o', file('out.json.gz'), '--overwrite'];
  const first = startCommand(crawl('/never'));
  while (site.hits('/never').length === 0) await sleep(10);
  expect(await command(crawl('/'))).toMatchObject({ code: 1, stderr: expect.stringContaining('another crawl') });
  first.child.kill('SIGKILL');
  await first.ended;
  expect(await command(crawl('/'))).toMatchObject({ code: 0 });
  expect(readItems(file('out.json.gz'))).toHaveLength(1);
  expect(fs.readdirSync(file())).toEqual(['out.json.gz']);
});
