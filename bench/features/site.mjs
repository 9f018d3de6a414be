import { existsSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { drawCover } from '../../demo/covers.mjs';
import { inWork } from '../lib/paths.mjs';

export const PAGES = 1000;
export const PREFIXES = 20;

const WORDS = 'garden seed water compost harvest spring soil light frost 番茄 播种 浇水 堆肥 收获 春天 土壤'.split(' ');

let seed = 1;
const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
const some = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('\n');
const words = (count) => some(count, () => WORDS[random(WORDS.length)]).replaceAll('\n', ' ');
const link = (number) => `<li><a href="${number % PAGES}.html">${words(2)}</a></li>`;

const post = (number) => `<!doctype html><html><head><title>${words(5)}</title></head><body>
<nav><ul>${some(10, link)}</ul></nav>
<article><h1>${words(5)}</h1><img class="cover" src="cover.jpg?${number}">
${some(4, () => `<h2>${words(3)}</h2>${some(4, () => `<p>${words(50)}, <em>${words(3)}</em>. ${words(30)}.</p>`)}`)}
</article>
<ul class="related">${some(4, (index) => link(number * 4 + index + 1))}${some(6, () => link(random(PAGES)))}</ul>
</body></html>`;

/** A made-up blog in English and Chinese: each post as UTF-8 in one folder, and as GBK in another. */
export async function prepareBlog() {
  const folders = { 'utf-8': inWork('blog', 'utf-8'), gbk: inWork('blog', 'gbk') };
  const cover = inWork('blog', 'utf-8', 'cover.jpg');
  if (existsSync(cover)) return folders;
  const toGbk = createMultibyteEncoder('gbk');
  for (let number = 0; number < PAGES; number++) {
    const html = post(number);
    writeFileSync(inWork('blog', 'utf-8', `${number}.html.gz`), gzipSync(html));
    writeFileSync(inWork('blog', 'gbk', `${number}.html.gz`), gzipSync(toGbk(html)));
  }
  writeFileSync(cover, (await drawCover({ id: 1, cover: 'cover.jpg' })).body);
  return folders;
}

/** Lists the posts under the first `prefixes` prefixes, and returns the sitemap's URL. */
export function writeSitemap(url, prefixes) {
  const entry = (index) => `<url><loc>${url}/m${Math.floor(index / PAGES)}/${index % PAGES}.html</loc></url>`;
  writeFileSync(
    inWork('blog', 'utf-8', `map${prefixes}.xml.gz`),
    gzipSync(`<urlset>${some(prefixes * PAGES, entry)}</urlset>`),
  );
  return `${url}/m0/map${prefixes}.xml`;
}
