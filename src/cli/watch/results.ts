import type { Stats } from '../../index.js';
import { duration, number, oneLine } from '../text.js';

/** How one spider of several ended. With neither stats nor an error, it was never started. */
export interface SpiderResult {
  spider: string;
  stats?: Stats | undefined;
  error?: string | undefined;
}

/** A row for each spider. Names and results may be in any script and of any width, so the numbers come first. */
export function resultsTable(results: readonly SpiderResult[]): string {
  const rows = [['Pages', 'Items', 'Failed', 'Time', 'Spider', 'Result'], ...results.map(rowOf)];
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const pad = (cell: string, column: number): string => cell[column < 4 ? 'padStart' : 'padEnd'](widths[column]!);
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

function rowOf({ spider, stats, error }: SpiderResult): string[] {
  const counts = stats && [...[stats.pages, stats.items, stats.failed].map(number), duration(stats.elapsedMs)];
  const result = error === undefined ? (stats?.reason ?? 'not started') : `failed: ${error}`;
  return [...(counts ?? ['-', '-', '-', '-']), oneLine(spider), oneLine(result, 120)];
}
