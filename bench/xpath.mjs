// CPU time of XPath queries: against their CSS twins on a real page, and on tables of growing length.
// Needs Debian's python3.11-doc. Usage: node bench/xpath.mjs [--quick]
import { readFileSync } from 'node:fs';
import { selector } from '../dist/src/index.js';

const quick = process.argv.includes('--quick');
const TWINS = [
  ['//title/text()', 'title::text'],
  ['//h2/text()', 'h2::text'],
  ['//a/@href', 'a::attr(href)'],
  ['//ul/li/a/@href', 'ul > li > a::attr(href)'],
  ['//div[@class="body"]//p/text()', 'div[class="body"] p::text'],
  ['//a[has-class("reference")]/@href', 'a.reference::attr(href)'],
  ['//*[@id="os.getcwd"]//text()', '[id="os.getcwd"] ::text'],
  ['//*[@id="process-parameters"]/h2/text()', '#process-parameters > h2::text'],
  ['//a[contains(@href, "#")]/@href', 'a[href*="#"]::attr(href)'],
  ['//li[1]/a/@href', 'li:first-of-type > a::attr(href)'],
  ['//dt/following-sibling::*[1][self::dd]/p/text()', 'dt + dd > p::text'],
];
const ON_TABLES = [
  '//tr[td]',
  '//tr/td[last()]',
  '//tr[position() mod 2 = 0]',
  '//td | //th | //tr',
  '//tr/following-sibling::tr[1]',
  '//tr/following-sibling::tr',
  '//tr/preceding-sibling::tr[th][1]',
  '//tr/preceding-sibling::tr[position() > 1]',
  '//tr[count(preceding-sibling::tr) = 7]',
  '//tr[following-sibling::tr/td = "none"]',
  '//td/preceding::th[1]',
  '//td[. = ../../tr[1]/th]',
  '//td[ancestor::table[.//caption]]',
  '//tr[td = //td]',
];

function cpuMs(work, times = 1) {
  const before = process.cpuUsage();
  for (let time = 0; time < times; time++) work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / times;
}

const page = selector(readFileSync('/usr/share/doc/python3.11/html/library/os.html', 'utf8'));
const best = (work) => Math.min(...[1, 2, 3].map(() => cpuMs(work, quick ? 20 : 200)));
console.log('| XPath | ms | CSS twin, ms | Ratio |\n| --- | --- | --- | --- |');
for (const [xpath, css] of TWINS) {
  const [ours, twin] = [best(() => page.xpath(xpath).getAll()), best(() => page.css(css).getAll())];
  console.log(`| \`${xpath}\` | ${ours.toFixed(2)} | ${twin.toFixed(2)} | ${(ours / twin).toFixed(1)} |`);
}

const sizes = quick ? [5000, 50_000] : [5000, 50_000, 500_000];
const tables = sizes.map((rows) => {
  const body = Array.from({ length: rows }, (_, row) => `<tr><td>${row}</td><td>x</td></tr>`).join('');
  return selector(`<table><tr><th>n</th><th>x</th></tr>${body}</table>`);
});
console.log(
  `\n| XPath | ${sizes.map((rows) => `${rows} rows, ms`).join(' | ')} |\n|${' --- |'.repeat(sizes.length + 1)}`,
);
for (const query of ON_TABLES) {
  const times = tables.map((table) => cpuMs(() => table.xpath(query)).toFixed(0));
  console.log(`| \`${query.replaceAll('|', '\\|')}\` | ${times.join(' | ')} |`);
}
