import { expect, test } from 'vitest';
import { command, parseLines } from '../support/command.js';
import { page, send, serve } from '../support/site.js';
import { folder } from './support.js';

const fields = (...definitions: string[]) => definitions.flatMap((definition) => ['--field', definition]);
const typed = (type: string, body: string) => send(200, { 'content-type': type }, body);

/** The items of a crawl, without their URL. */
async function crawl(routes, ...flags: string[]) {
  const site = await serve(routes);
  const { stdout, stderr, code } = await command(['crawl', site.url(), ...flags]);
  return { items: parseLines(stdout).map(({ url: _url, ...item }) => item), stderr, code, site };
}

const API = `{"shop":"Mill","data":{"items":[
  {"id":1234567890123456789,"cost":"1.249,00 €","at":1715711405,"tags":["a","b"],"a.b":{"n":1},"link":"/p/1"},
  {"id":2,"cost":19.5,"at":"14. Mai 2024","tags":[]}]}}`;

test('a JSON API becomes typed rows', async () => {
  const { items, site } = await crawl(
    { '/': page('index', '/api', '/other'), '/api': typed('text/javascript', `cb(${API});`), '/other': page('other') },
    ...'--each json:data.items --locale de --time-zone Europe/Berlin'.split(' '),
    ...fields('id=id', 'shop=json:$.shop', 'cost=price:cost', 'at=date:json:at', 'tags[]=tags', 'last=tags[-1]'),
    ...fields('n=["a.b"].n', 'link=url:link', 'own=constructor'),
  );
  const [first, second] = items.map(Object.values);
  expect(first).toEqual([
    '1234567890123456789',
    'Mill',
    1249,
    '2024-05-14T18:30:05.000Z',
    ['a', 'b'],
    'b',
    1,
    site.url('/p/1'),
    null,
  ]);
  expect(second).toEqual([2, 'Mill', 19.5, '2024-05-13T22:00:00.000Z', [], null, null, null, null]);
});

test('without --each a path reads the whole response, and without --field a row is the item', async () => {
  const routes = { '/': typed('application/json', API) };
  const [whole, rows] = await Promise.all([
    crawl(routes, ...fields('ids[]=json:data.items.id', 'tags=json:data.items[0].tags')),
    crawl(routes, '--each', 'json:data.items[1]'),
  ]);
  expect(whole.items).toEqual([{ ids: ['1234567890123456789', 2], tags: ['a', 'b'] }]);
  expect(rows.items).toEqual([{ id: 2, cost: 19.5, at: '14. Mai 2024', tags: [] }]);
});

const SHOP = `<h1>Lamps</h1><p class=cost>ab 24,90 €</p><p class=day>3/5/24</p><time datetime=2024-05-14T10:00Z>Tuesday</time>
  <script type=application/ld+json>{"@graph":[{"@type":"Brand","@id":"#b","name":"Mill"},{"@type":"ItemList","itemListElement":[
    {"@type":"Product","name":"Lamp","brand":{"@id":"#b"},"offers":[{"price":"19.99"},{"price":"25"}]},
    {"@type":["Thing","Product"],"name":"Desk","offers":{"price":99}}]}]}</script>
  <div itemscope itemtype=https://schema.org/Offer><b itemprop=price>$1,200</b></div>
  <script>window.app = {}; app.state = {stock: [{n: 3}]}</script>
  <table><tr><th>Size<th>Unit price<tr><td>S<td>£5<tr><td>L<td>£9</table>`;

test('fields reach into what a page embeds, and convert', async () => {
  const { items } = await crawl(
    { '/': SHOP },
    ...'--time-zone UTC'.split(' '),
    ...fields('cost=price:.cost', 'currency=currency:.cost', 'day=date(%m/%d/%y):.day', 'time=date:time'),
    ...fields('brand=jsonld:Product.brand.name', 'prices[]=number:jsonld:Product.offers.price'),
    ...fields('offer=price:microdata:Offer.price', 'stock=js:app.state.stock[0].n', 'lamps=number:xpath:count(//h1)'),
  );
  expect(items).toEqual([
    {
      cost: 24.9,
      currency: 'EUR',
      day: '2024-03-05T00:00:00.000Z',
      time: '2024-05-14T10:00:00.000Z',
      brand: 'Mill',
      prices: [19.99, 25, 99],
      offer: 1200,
      stock: 3,
      lamps: 1,
    },
  ]);
});

test('--each takes the things of a type, or the rows of a table', async () => {
  const [things, rows] = await Promise.all([
    crawl({ '/': SHOP }, '--each', 'jsonld:Product', ...fields('name=name', 'brand=jsonld:brand.name', 'list=css:h1')),
    crawl({ '/': SHOP }, '--each', 'rows:table', ...fields('size=Size', 'price=price:Unit price')),
  ]);
  expect(things.items.map(Object.values)).toEqual([
    ['Lamp', 'Mill', 'Lamps'],
    ['Desk', null, 'Lamps'],
  ]);
  expect(rows.items).toEqual([
    { size: 'S', price: 5 },
    { size: 'L', price: 9 },
  ]);
});

test('a value that cannot be converted is null, counted, and shown once', async () => {
  const { items, stderr } = await crawl(
    { '/': '<p>$5<p>$ 250 mil<p>$1-2<p>' },
    '--each',
    'p',
    ...fields('cost=price:p'),
  );
  expect(items).toEqual([{ cost: 5 }, { cost: null }, { cost: null }, { cost: null }]);
  expect(stderr.match(/--field cost: .*/g)).toEqual([
    expect.stringMatching(/"\$ 250 mil" on .* is no clear price.*--locale/),
  ]);
  expect(stderr).toMatch(/2 +unread-cost/);
});

test('a feed gives its entries, and is no page of a site that links to it', async () => {
  const feed = typed(
    'application/rss+xml',
    `<rss xmlns:dc="d"><channel><title>Mill</title><item><title><![CDATA[Rye & spelt]]></title>
      <dc:date>2024-05-14T10:00Z</dc:date></item></channel></rss>`,
  );
  const [entries, head, site] = await Promise.all([
    crawl({ '/': feed }, '--each', 'item', ...fields('title=title', 'day=dc|date')),
    crawl({ '/': feed }, ...fields('title=title')),
    crawl({ '/': page('home', '/feed'), '/feed': feed }, ...fields('title=title')),
  ]);
  expect(entries.items).toEqual([{ title: 'Rye & spelt', day: '2024-05-14T10:00Z' }]);
  expect([head.items, site.items]).toEqual([[{ title: 'Mill' }], [{ title: 'home' }]]);
});

test('an element among image_urls stands for its real source', async () => {
  const html = '<img src=/blank.gif data-src=/a.jpg><img><div style="background:url(/b.jpg)"></div>';
  const { items, site } = await crawl({ '/': html }, ...fields('image_urls[]=img, div'));
  expect(items).toEqual([{ image_urls: [site.url('/a.jpg'), site.url('/b.jpg')] }]);
});

test('JSON that is cut off fails its page', async () => {
  const { stderr } = await crawl({ '/': typed('application/json', '{"items":[') }, '--each', 'json:items');
  expect(stderr).toContain('is not JSON');
});

test.each([
  [fields('a=json:items[x]'), /--field: "items\[x\]" is not a path/],
  [fields('a=date(%Q):p'), /--field: .*%Q/],
  [fields('a=number://p'), /Write a=number:xpath:\/\/p/],
  [['--locale', 'german'], /--locale: .*"german" is not a locale/],
])('refuses %j before the crawl', async (flags, message) => {
  const { stderr, code, site } = await crawl({}, ...flags);
  expect([code, site.log, stderr]).toEqual([2, [], expect.stringMatching(message)]);
});

test('a query that leaves out tbody gets a hint in a crawl, in parse and in the shell', async () => {
  const { stderr, site } = await crawl({ '/': SHOP }, ...fields('size=table > tr > td', 'none=ul > tr'));
  expect(stderr).toMatch(/Empty in every item: size, none.*\n.*write table > tbody > tr/);
  expect(stderr.match(/finds nothing.*/g)).toEqual([expect.stringContaining('"table > tbody > tr > td"')]);

  const { cwd } = folder({
    'rows.mjs': `import { defineSpider } from 'crawlpipe';
      export default defineSpider({ parse: (page) => page.css('table').xpath('./tr').map((row) => ({ row })) });`,
  });
  const [parsed, shell] = await Promise.all([
    command(['parse', 'rows.mjs', site.url()], { cwd }),
    command(['shell', site.url()], { input: "xpath('//table/tr[1]')\n" }),
  ]);
  expect(parsed.stderr).toContain('Write "./tbody/tr"');
  expect(shell.stderr).toContain('Write "//table/tbody/tr[1]"');
});
