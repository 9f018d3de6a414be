import { STATUS_CODES } from 'node:http';
import type { Failure, Stats } from '../../index.js';
import { count, duration, number, ranked, size } from '../text.js';
import { adviceFor, type Outcome } from '../watch/advice.js';
import { describeEnding } from '../watch/summary.js';
import { verdictOn } from '../watch/verdict.js';
import { type Sample, throughputChart } from './chart.js';
import { bar, type Content, link, Markup, markup, table } from './html.js';
import { STYLE } from './style.js';

export interface HostTime {
  host: string;
  responses: number;
  totalMs: number;
  worstMs: number;
}

export interface Thumbnail {
  /** A `data:` URL. */
  source: string;
  url: string | undefined;
}

/** What was recorded during the run. */
export interface Recording {
  title: string;
  startedAt: Date;
  samples: readonly Sample[];
  /** Slowest first. */
  hosts: readonly HostTime[];
  failures: readonly Failure[];
  items: readonly ReadonlyMap<string, string>[];
  thumbnails: readonly Thumbnail[];
}

const MAX_ROWS = 15;
const MAX_COLUMNS = 12;

/** One page that needs no other file. Its policy forbids scripts and requests, should any text escape its escaping. */
export function reportPage(outcome: Outcome, recording: Recording): string {
  const { stats, error } = outcome;
  const { title, startedAt } = recording;
  const resumed =
    stats.pages > outcome.pagesNow && ' The counts cover the whole job; charts and examples cover this run.';
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Crawl report: ${title}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header>
<h1>${title}</h1>
<p>Started ${startedAt.toISOString().slice(0, 16).replace('T', ' ')} UTC. ${describeEnding(outcome)}. ${verdictOn(outcome)}${resumed}</p>
${error !== undefined && markup`<p class="error">${error}</p>`}
</header>
<dl class="totals">${totals(stats)}</dl>
<main>${sections(outcome, recording)}</main>
</body>
</html>
`.source;
}

function totals({ pages, items, failed, duplicates, retries, bytes }: Stats): Content {
  const counts = Object.entries({
    Pages: pages,
    Items: items,
    Failed: failed,
    'Duplicate links': duplicates,
    Retries: retries,
  });
  const shown = [...counts.map(([name, value]) => [name, number(value)]), ['Downloaded', size(bytes)]];
  return shown.map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`);
}

function sections(outcome: Outcome, { samples, hosts, failures, items, thumbnails }: Recording): Content {
  const { stats } = outcome;
  const advice = adviceFor(outcome).map((line) => markup`<li>${line}</li>`);
  const repeated = stats.mostRepeated.slice(0, MAX_ROWS).map((row) => [link(row.url), number(row.count)]);
  const filled = Object.entries(stats.filled).map(([name, share]) => [
    name,
    bar(share),
    `${Math.floor(share * 100)}%`,
    number(share * stats.items),
  ]);
  const rounds = (stats.rounds ?? [])
    .toReversed()
    .map(({ round, added, changed, removed, unchanged }) => [round, added, changed, removed, unchanged].map(number));
  const times = hosts
    .slice(0, MAX_ROWS)
    .map(({ host, responses, totalMs, worstMs }) => [
      host,
      number(responses),
      duration(totalMs / responses),
      duration(worstMs),
    ]);
  return [
    section('Worth a look', advice.length > 0 && markup`<ul>${advice}</ul>`, 'wide'),
    section('Rounds', table(['#Round', '#Added', '#Changed', '#Removed', '#Unchanged'], rounds), 'wide'),
    section('Throughput', throughputChart(samples), 'wide'),
    section(
      'Statuses',
      counters('Status', stats.statuses, (status) => `${status} ${STATUS_CODES[status] ?? ''}`),
    ),
    section('Slowest hosts', table(['Host', '#Responses', '#Mean', '#Worst'], times)),
    section('Fields', table(['Field', 'Filled', '#Share', '#Items'], filled)),
    section('Most repeated links', table(['URL', '#Times'], repeated)),
    section('Failures by reason', counters('Reason', stats.failures)),
    section('Requests left out', counters('Reason', stats.dropped)),
    section('Items left out', counters('Reason', stats.droppedItems)),
    section('Stored', counters('Output', stats.stored)),
    section('Failures', failureTable(failures, stats.failed), 'wide'),
    section('Sample items', itemTable(items), 'wide'),
    section('Images', thumbnails.length > 0 && markup`<div class="gallery">${thumbnails.map(picture)}</div>`, 'wide'),
  ];
}

function section(heading: string, content: Content, width: 'half' | 'wide' = 'half'): Content {
  const id = heading.toLowerCase().replaceAll(' ', '-');
  return content && markup`<section id="${id}" class="${width}"><h2>${heading}</h2>${content}</section>\n`;
}

function counters(heading: string, counts: Stats['counts'], label = (name: string): string => name): Content {
  const rows = ranked(counts).slice(0, MAX_ROWS);
  return table(
    [heading, '', '#Count'],
    rows.map(([name, value]) => [label(name), bar(value / rows[0]![1]), number(value)]),
  );
}

function failureTable(failures: readonly Failure[], total: number): Content {
  const rows = failures.map(({ url, code, message, referrer }) => [link(url), code, message, link(referrer)]);
  const note =
    total > rows.length && markup`<p class="note">${number(rows.length)} of ${count(total, 'failure')} are shown.</p>`;
  return rows.length > 0 && [table(['URL', 'Reason', 'Message', 'Linked from'], rows), note];
}

function itemTable(items: Recording['items']): Content {
  const names = [...new Set(items.flatMap((item) => [...item.keys()]))].slice(0, MAX_COLUMNS);
  // The space keeps a field named "#id" from passing for a column of numbers.
  return table(
    names.map((name) => ` ${name}`),
    items.map((item) => names.map((name) => link(item.get(name)))),
  );
}

function picture({ source, url }: Thumbnail): Markup {
  return markup`<img src="${source}" alt="An image from ${url}" title="${url}">`;
}
