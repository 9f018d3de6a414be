import { inspect } from 'node:util';
import { run } from 'crawlpipe';
import { opensearch, output, search } from 'crawlpipe/pipelines';
import { describe, expect, test } from 'vitest';
import { command, parseLines } from '../support/command.ts';
import { hasOpenSearch, searchIndex } from '../support/opensearch.ts';
import { freePort } from '../support/servers.ts';
import { page, send, serve } from '../support/site.ts';
import { numbered, openDriver, store } from './support.ts';

test('an address names an index, and shows no password', () => {
  expect(output('elasticsearch+https://ann:secret@host/es/posts').driver.name).toBe(
    'elasticsearch+https://host/es/posts',
  );
  for (const path of ['', '/', '/Posts', '/_all', '/a,b', '/a*', '/..', '/a?x=secret']) {
    const error = expect.objectContaining({ code: 'usage', message: expect.not.stringContaining('secret') });
    expect(() => output(`opensearch+http://ann:secret@host${path}`)).toThrow(error);
  }
});

test('a server that is away, refuses the password or is no search server fails before any page', async () => {
  const site = await serve({ '/': page('home'), '/locked/_mapping': send(401), '*': page('a web site') });
  const host = site.origin.slice('http://'.length);
  const codes = {
    [`127.0.0.1:${await freePort()}/a`]: 'output-unreachable',
    [`${host}/locked`]: 'output-denied',
    [`${host}/a`]: 'output-failed',
  };
  for (const [place, code] of Object.entries(codes)) {
    const sinks = [output(`opensearch+http://ann:se%40cret@${place}`)];
    const error = await run([site.url()], { sinks }).catch((thrown) => thrown);
    expect(error.code).toBe(code);
    expect(inspect(error, { depth: 9 })).not.toContain('cret');
  }
  expect(site.hits('/')).toEqual([]);
  expect(site.hits('/locked/_mapping')[0].headers.authorization).toBe(`Basic ${btoa('ann:se@cret')}`);
});

describe.runIf(hasOpenSearch)('on a server', () => {
  test('a key replaces, however long it is, and so does an own _id', async () => {
    const { uri, index, read } = searchIndex();
    const urls = ['/a', '/A', 'x'.repeat(600)];
    for (const turn of [1, 2])
      await store(opensearch({ uri, index, key: 'url' }), [
        ...urls.map((url) => ({ url, turn })),
        { _id: 'y'.repeat(600), url: `/${turn}`, turn },
      ]);
    expect(await read()).toEqual([...urls, '/2'].map((url) => ({ url, turn: 2 })));
  });

  test('a first value decides no later one, and a document that is refused costs no other', async () => {
    const { target, read, call } = searchIndex();
    const opened = await openDriver(output(target));
    await opened.write({ price: 0, title: '2024-05-01', by: { id: 1 } });
    const refused = await opened.write({ price: 0.5, title: 'words' }, { by: 'ann' }, { price: 'N/A' });
    await opened.close();
    expect(refused).toEqual([expect.stringMatching(/^mapper_parsing_exception: .*\[by\]/)]);
    expect(await read()).toHaveLength(3);
    expect((await call('POST', '/_count', { query: { range: { price: { gt: 0.4 } } } })).count).toBe(1);
    expect(await search(target, 'word')).toHaveLength(1);
  });

  test('backs off from a busy server, halves what is too large for it, and keeps the order of repeats', async () => {
    const { uri, index, read } = searchIndex();
    let bulks = 0;
    const proxy = await serve({
      '*': async (request, response) => {
        const { target, method, body } = proxy.log.at(-1);
        const forward = (bytes) =>
          fetch(uri + target, { method, headers: { 'content-type': request.headers['content-type'] }, body: bytes });
        if (body.length > 2000) return send(413);
        if (body.includes('"index":{') && ++bulks <= 3) {
          if (bulks === 1) return send(429);
          if (bulks === 2) return void response.destroy();
          // All but the first document get through.
          const { items } = await (await forward(body.toString().split('\n').slice(2).join('\n'))).json();
          const busy = { index: { status: 429, error: { type: 'rejected_execution_exception' } } };
          return send(200, {}, JSON.stringify({ items: [busy, ...items] }));
        }
        const answer = await forward(body.length > 0 ? body : undefined);
        return send(answer.status, {}, await answer.text());
      },
    });
    const opened = await openDriver(opensearch({ uri: proxy.origin, index, key: 'name' }));
    const items = [{ name: 'item 0', old: true }, ...numbered(40), { name: 'x'.repeat(2000) }];
    expect(await opened.write(...items)).toEqual(['it is larger than the server takes']);
    await opened.close();
    expect(opened.warnings).toEqual([expect.stringContaining('429')]);
    expect(await read()).toHaveLength(40);
    expect(await read()).toContainEqual({ name: 'item 0' });
  });

  test('an index that takes no writes fails at the start', async () => {
    const { target, call } = searchIndex();
    await call('PUT', '', { settings: { 'index.blocks.write': true } });
    await expect(openDriver(output(target))).rejects.toMatchObject({ code: 'output-denied' });
  });

  test('search finds Chinese and English words, best first, from code and from the command', async () => {
    const { target } = searchIndex();
    await store(output(target), [
      { url: '/1', title: '指南', text: '如何安装软件包，以及 os.path 的用法。Installing packages.', price: 5 },
      { url: '/2', title: '软件包', text: '猫' },
      { url: '/gone', title: '猫', _change: 'removed' },
      { url: '/edited', title: '狗', _change: 'changed', _previous: { title: '猫' } },
      { url: '/3', title: '包装', text: '软的零件' },
    ]);
    const urls = async (query: string) => (await search(target, query)).map(({ url }) => url).join();
    const queries = ['软件包', '猫', '软件包 install', 'os.path', '软件包怎么安装', 'title:* OR "', '-'];
    expect(await Promise.all(queries.map(urls))).toEqual(['/2,/1', '/2', '/1', '/1', '/1', '', '']);
    const { stdout } = await command(['search', target, '安装', '--json']);
    expect(parseLines(stdout)).toMatchObject([{ url: '/1', title: '指南', highlights: [[2, 4]] }]);
    await expect(search(`${target}-absent`, 'a')).rejects.toThrow(/no such index/);
  });
});
