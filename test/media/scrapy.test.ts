import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { files, images } from 'crawlpipe/pipelines';
import { expect, test } from 'vitest';
import { parseLines } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { available } from '../support/servers.js';
import { page, serve } from '../support/site.js';
import { bytes, crawlItems, filesIn, JPEG, plain } from './support.js';

const PYTHON = '/usr/bin/python3';
const isInstalled = spawnSync(PYTHON, ['-c', 'import scrapy, PIL']).status === 0;
const hasScrapy = available(isInstalled, 'Scrapy', "install Debian's python3-scrapy and python3-pil");

const SPIDER = `
import json, sys, scrapy
from scrapy.crawler import CrawlerProcess
url, item, settings = json.loads(sys.argv[1])
class One(scrapy.Spider):
    name = "one"
    start_urls = [url]
    def parse(self, response):
        yield item
process = CrawlerProcess(settings)
process.crawl(One)
process.start()
`;

test.skipIf(!hasScrapy)('reuses a store that Scrapy filled (needs python3-scrapy)', async () => {
  const site = await serve({ '/': page('home'), '/b.png': bytes(await plain().png().toBuffer()), '*': bytes(JPEG) });
  const at = scratch();
  const urls = (...targets: string[]) => targets.map((target) => site.url(target));
  const item = {
    image_urls: urls('/a.jpg', '/b.png', '/图 片.jpg?名=值', '/c[1]^.jpg?size={1|2}', '/d%2f.jpg?b=1&a=2'),
    file_urls: urls(
      '/a.pdf',
      '/b.PDF',
      '/c.pdf?v=2',
      '/get.php?name=d.zip',
      '/e.tar.gz',
      '/f.JPEG',
      '/g',
      '/h.madeup',
      '/i[1].txt',
    ),
  };
  const thumbs = { small: [10, 10] } as const;
  const settings = {
    ITEM_PIPELINES: { 'scrapy.pipelines.images.ImagesPipeline': 1, 'scrapy.pipelines.files.FilesPipeline': 2 },
    IMAGES_STORE: at('store'),
    FILES_STORE: at('store'),
    IMAGES_THUMBS: thumbs,
    FEEDS: { [at('items.jsonl')]: { format: 'jsonlines' } },
    TELNETCONSOLE_ENABLED: false,
    HTTPPROXY_ENABLED: false,
  };
  await promisify(execFile)(PYTHON, ['-c', SPIDER, JSON.stringify([site.url(), item, settings])]);
  const [theirs] = parseLines(readFileSync(at('items.jsonl'), 'utf8'));
  const stored = filesIn(at('store'));
  site.log.length = 0;

  const crawlInto = async (store: string) =>
    (await crawlItems(site.url(), [item], [images({ store, thumbs }), files({ store })])).items[0];
  const ours = await crawlInto(at('store'));
  for (const field of ['images', 'files']) {
    expect(ours[field]).toMatchObject(
      theirs[field].map(({ path, checksum }) => ({ path, checksum, status: 'uptodate' })),
    );
  }
  expect(site.targets()).toEqual(['/']);
  expect(filesIn(at('store'))).toEqual(stored);

  const fresh = await crawlInto(at('fresh'));
  expect([fresh.images[0], fresh.images[2], fresh.files[0]]).toEqual([
    theirs.images[0],
    theirs.images[2],
    theirs.files[0],
  ]);
});
