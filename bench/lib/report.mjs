import { arch, availableParallelism, cpus, totalmem, type } from 'node:os';

export const whole = (number) => Math.round(number).toLocaleString('en-US');

export function describeMachine() {
  const model = cpus()[0]?.model;
  const cores = `${availableParallelism()} ${arch()} cores${model && model !== 'unknown' ? ` (${model})` : ''}`;
  return `${cores}, ${whole(totalmem() / 2 ** 30)} GiB, ${type()}, Node ${process.versions.node}`;
}

/** A Markdown table. `columns` maps each heading to a function that gives a row's cell. */
export function table(rows, columns) {
  const lines = [Object.keys(columns), ...rows.map((row) => Object.values(columns).map((cell) => String(cell(row))))];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const rule = widths.map((width) => '-'.repeat(width));
  return lines
    .toSpliced(1, 0, rule)
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

export const speedTable = (results) =>
  table(results, {
    Site: (row) => row.site,
    Crawler: (row) => row.label,
    'Pages/s': (row) => whole(row.pagesPerSecond),
    '× node-crawler': (row) => row.ratio?.toFixed(1) ?? '',
    Pages: (row) => `${whole(row.pages / row.prefixes)} × ${row.prefixes}`,
    'Wall s': (row) => row.seconds.toFixed(1),
    'CPU s': (row) => row.cpuSeconds.toFixed(1),
    'CPU µs/page': (row) => whole((row.cpuSeconds * 1e6) / row.pages),
    'Peak MB': (row) => whole(row.peakMb),
    'Other texts': (row) => row.otherTexts.length,
  });
