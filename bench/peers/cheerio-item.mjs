/** A page's line of output, from its Cheerio document. */
export function lineFor(url, $) {
  const h2 = Array.from($('h2'), (heading) => $(heading).text());
  return `${JSON.stringify({ url, title: $('title').first().text(), h2 })}\n`;
}
