// render: 'auto' against render: true, on a site where every page has a script and a tenth of them need theirs.
// Usage: node bench/render-auto.mjs [pages]
import { deepStrictEqual } from 'node:assert';
import { once } from 'node:events';
import http from 'node:http';
import { crawl, defineSpider } from '../dist/src/index.js';

const PAGES = Number(process.argv[2] ?? 100);
const DRAW = `<div id=app></div><script>
  fetch('/api' + location.pathname).then((answer) => answer.text()).then((html) => (app.innerHTML = html))</script>`;

function content(number) {
  const children = Array.from({ length: 8 }, (_, index) => number * 8 + index + 1).filter((child) => child < PAGES);
  return `<h1>Item ${number}</h1>${children.map((child) => `<a href="/item/${child}">more</a>`).join('')}`;
}

const server = http.createServer(({ url }, response) => {
  const number = Number(url.split('/').at(-1));
  const body = url.startsWith('/item') && number % 10 === 5 ? DRAW : `${content(number)}<script>seen = 1</script>`;
  response.writeHead(Number.isNaN(number) ? 404 : 200, { 'content-type': 'text/html' }).end(body);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const spider = defineSpider({
  startUrls: [`http://127.0.0.1:${server.address().port}/item/0`],
  rules: [{ callback: 'parse', follow: true }],
  parse: (page) => ({ row: `${page.url} ${page.text('h1')}` }),
});

const results = [];
console.log('| render | Rows | Seconds |\n|---|---|---|');
for (const render of [true, 'auto']) {
  const start = performance.now();
  const items = await crawl(spider, { render, proxy: false }).toArray();
  console.log(`| ${render} | ${items.length} | ${((performance.now() - start) / 1000).toFixed(1)} |`);
  results.push(new Set(items.map(({ row }) => row)));
}
server.close();
deepStrictEqual(results[1], results[0]);
