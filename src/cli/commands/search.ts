import { type Hit, search } from '../../../pipelines/index.js';
import { printable } from '../../index.js';
import type { Terminal } from '../terminal.js';
import { hasColors, oneLine, paint, printableJson } from '../text.js';

export async function searchCommand(
  file: string,
  query: string,
  flags: { limit?: number; json?: true },
  terminal: Terminal,
): Promise<void> {
  const hits = await search(file, query, { limit: flags.limit });
  if (hits.length === 0) terminal.info('Nothing has all of those words.');
  process.stdout.write(flags.json ? hits.map(asJsonLine).join('') : hits.map(asText).join('\n'));
}

/** The snippet is plain text, and `highlights` says where in it the query's words are. */
function asJsonLine({ url, title, score, snippet: parts, item }: Hit): string {
  let snippet = '';
  const highlights: [number, number][] = [];
  for (const { text, match } of parts) {
    if (match) highlights.push([snippet.length, snippet.length + text.length]);
    snippet += text;
  }
  return `${printableJson(JSON.stringify({ url, title, score, snippet, highlights, item }))}\n`;
}

function asText({ url, title, snippet }: Hit): string {
  const { stdout } = process;
  const highlight = (text: string): string => (hasColors(stdout) ? paint(stdout, 'yellow', text) : `[${text}]`);
  const passage = snippet.map(({ text, match }) => (match ? highlight(printable(text)) : printable(text))).join('');
  const lines = [
    title && paint(stdout, 'bold', oneLine(title)),
    url && paint(stdout, 'green', oneLine(url, 2000)),
    passage,
  ];
  return `${lines.filter(Boolean).join('\n')}\n`;
}
