import { whole } from './report.mjs';

const WIDTH = 760;
const ROW = 22;
const BARS_FROM = 190;
const LONGEST_BAR = 450;

const text = (x, y, words, more = '') =>
  `<text x="${x}" y="${y + 15}" ${more}>${words.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`;

function bar(result, fastest, y) {
  const width = Math.max(1, Math.round((result.pagesPerSecond / fastest) * LONGEST_BAR));
  const ratio = result.ratio === undefined ? '' : ` (${result.ratio.toFixed(1)}×)`;
  return [
    text(BARS_FROM - 8, y, result.label, 'text-anchor="end"'),
    `<rect x="${BARS_FROM}" y="${y + 2}" width="${width}" height="${ROW - 5}" fill="${result.ours ? '#1f6feb' : '#9aa4af'}"/>`,
    text(BARS_FROM + width + 6, y, whole(result.pagesPerSecond) + ratio),
  ].join('');
}

/** An SVG bar chart of pages a second. Each site has a scale of its own, from zero. */
export function speedChart(results, machine) {
  const rows = [(y) => text(12, y, `Pages a second, and times node-crawler. ${machine}`)];
  for (const site of new Set(results.map((result) => result.site))) {
    const group = results.filter((result) => result.site === site);
    const fastest = Math.max(...group.map((result) => result.pagesPerSecond));
    rows.push(
      (y) => text(12, y + 2, `${site} pages`, 'font-weight="bold"'),
      ...group.map((result) => (y) => bar(result, fastest, y)),
    );
  }
  const height = (rows.length + 1) * ROW;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...rows.map((draw, index) => draw(10 + index * ROW)),
    '</svg>\n',
  ].join('\n');
}
