import type { ColumnList } from '../../../pipelines/index.js';
import { type CrawlOptions, type Trap, TRAPS, usageError } from '../../index.js';
import { RECRAWL_FLAGS, type RecrawlFlags, recrawlOf } from '../recrawl/flags.js';
import { ARG_FLAG, CONFIG_FLAGS, FETCH_FLAGS, type FetchFlags, fetchOptionsOf } from './fetch-flags.js';
import { flag, type FlagGroups, repeated, single } from './flag.js';
import { durationMs, fieldShare, integer, oneOf, regex, share, shareOrAll, thumb } from './values.js';

export interface CrawlFlags extends FetchFlags, RecrawlFlags {
  all?: true;
  spidersAtOnce?: number;
  input?: string;
  urlColumn?: string;
  inputEncoding?: string;
  allow?: RegExp[];
  deny?: RegExp[];
  itemUrl?: RegExp[];
  each?: string;
  field?: string[];
  locale?: string;
  timeZone?: string;
  markdown?: true;
  article?: true;
  nearUnique?: string;
  sitemap?: true;
  output?: string[];
  append?: true;
  overwrite?: true;
  key?: string[];
  columns?: ColumnList;
  rotateRows?: number;
  escapeFormulas: boolean;
  imagesStore?: string;
  thumb?: [string, [number, number]][];
  filesStore?: string;
  warc?: string;
  domain?: string[];
  maxDepth?: number;
  maxPages?: number;
  maxItems?: number;
  maxTime?: number;
  stripParam?: string[];
  allowTrap?: (Trap | 'all')[];
  order?: 'bfs' | 'dfs';
  concurrency?: number;
  perHost?: number;
  delayMs?: number;
  throttle: boolean;
  threads?: number;
  parallel?: true;
  callbackTimeoutMs?: number;
  maxMemoryBytes?: number;
  job?: string;
  again?: true;
  retryFailed?: true;
  seen?: 'exact' | 'urls' | 'bloom' | 'bitmap';
  seenCapacity?: number;
  seenErrorRate?: number;
  stats?: string;
  failures?: string;
  report?: string;
  metrics?: string;
  minItems?: number;
  maxFailedShare?: number;
  expectFilled?: [string, number][];
  quiet?: true;
  verbose?: true;
  logFormat?: 'text' | 'json';
}

const NO_CODE_FLAGS = [
  repeated('--allow <regex>', 'follow only links that match', regex),
  repeated('--deny <regex>', 'follow no link that matches', regex),
  repeated('--item-url <regex>', 'take items only from pages that match', regex),
  single('--each <query>', 'one item for each match, not for each page', "Join them with a comma: '.a, .b'."),
  repeated('--field <name=query>', 'name=CSS, name[]=CSS, name=json:a.b, name=price:CSS…'),
  flag('--locale <tag>', 'the language of number:, price: and date: fields'),
  flag('--time-zone <zone>', 'the zone of date: fields'),
  flag('--markdown', 'add the main text as Markdown'),
  flag('--article', 'add the title, authors, dates and main text'),
];

export const CRAWL_FLAGS: FlagGroups = {
  Input: [
    single('-i, --input <file>', 'start URLs: one a line, CSV or .xlsx; - is stdin', 'Join the files, or crawl each.'),
    flag('--url-column <name>', "the CSV's URL column, if it is not found by itself"),
    flag('--input-encoding <label>', "the input's charset, such as gbk (utf-8)"),
    flag('--sitemap', "also start from the sites' sitemaps"),
  ],
  'Many spiders': [
    flag('--all', 'run every spider in spiders/; put {spider} in outputs and jobs'),
    flag('--spiders-at-once <n>', 'how many of them run together (4)', integer(1)),
  ],
  Settings: [ARG_FLAG, ...CONFIG_FLAGS],
  'Without a spider': NO_CODE_FLAGS,
  Output: [
    repeated(
      '-o, --output <target>',
      'a .jsonl, .json, .csv, .parquet, .xlsx or .sqlite file, or an address: s3://, postgres://, mysql://, mongodb://, opensearch+https://',
    ),
    flag('--append', 'add to a file that has content').conflicts('overwrite'),
    flag('--overwrite', 'replace a file that has content'),
    repeated('--key <field>', 'update database rows, and compare recrawled items, by this field'),
    flag('--near-unique <field>', 'drop an item whose text nearly equals an earlier one'),
    flag('--columns <list>', 'the fields of a table, as url,price:number', columnList),
    flag('--rotate-rows <n>', 'start a new {part} after this many rows', integer(1)),
    flag('--no-escape-formulas', "in CSV, put no ' before text such as +86"),
    flag('--warc <file>', 'archive requests and responses in this .warc.gz file'),
    flag('--images-store <dir>', 'download image_urls here (IMAGES_STORE)'),
    repeated('--thumb <name=WxH>', 'a thumbnail of each image', thumb),
    flag('--files-store <dir>', 'download file_urls here (FILES_STORE)'),
  ],
  'Scope and limits': [
    repeated('--domain <name>', 'stay on this domain and its subdomains'),
    flag('--max-depth <n>', 'go at most this many links from a start page', integer(0)),
    flag('--max-pages <n>', 'stop after this many pages', integer(1)),
    flag('--max-items <n>', 'stop after this many items', integer(1)),
    flag('--max-time <duration>', 'stop after this long, such as 90s, 10m or 2h', durationMs),
    repeated('--strip-param <name>', 'take this query parameter out of URLs, as utm_*'),
    repeated('--allow-trap <name>', 'turn off a trap guard by its name in the summary, or all', oneOf(...TRAPS, 'all')),
    flag('--order <order>', 'bfs (the default) or dfs', oneOf('bfs', 'dfs')),
  ],
  Pace: [
    flag('--concurrency <n>', 'downloads at once (128)', integer(1)),
    flag('--per-host <n>', 'downloads at once from one host (8)', integer(1)),
    flag('--delay-ms <n>', 'the least time between requests to a host (0)', integer(0)),
    flag('--no-throttle', 'do not slow down for a host that struggles'),
    flag('--callback-timeout-ms <n>', 'fail a page whose callback takes longer (300000)', integer(1)),
    flag('--max-memory-bytes <n>', 'the memory limit for the pages in flight', integer(1)),
    flag('--threads <n>', 'the most threads that parse pages (by the number of cores)', integer(0)),
    flag('--parallel', "run the spider's callbacks on all cores"),
  ],
  Fetching: FETCH_FLAGS,
  Jobs: [
    flag('--job <job>', 'a folder or redis://host:port/name; the same command then resumes'),
    flag('--again', 'run a finished job again from the start'),
    flag('--retry-failed', 'fetch again the pages that failed, or whose items or media did'),
    flag('--seen <kind>', 'exact (the default), urls, bloom or bitmap', oneOf('exact', 'urls', 'bloom', 'bitmap')),
    flag('--seen-capacity <n>', 'the URLs to size bloom for, or the bits of a bitmap', integer(1)),
    flag('--seen-error-rate <share>', 'the share of new URLs that bloom may skip', share),
  ],
  Recrawls: RECRAWL_FLAGS,
  Reporting: [
    flag('--stats <file>', 'write the counts as JSON'),
    flag('--failures <file>', 'write each failure as a line of JSON'),
    flag('--report <file>', 'write a report as one HTML page'),
    flag('--metrics <[host:]port>', 'serve Prometheus metrics at /metrics (on 127.0.0.1)'),
    flag('--min-items <n>', 'exit with 1 if there are fewer items', integer(0)),
    flag('--max-failed-share <share>', 'exit with 1 if a larger share fails (0.1); 1 turns it off', shareOrAll),
    repeated('--expect-filled <field=share>', 'exit with 1 if fewer items have a value there', fieldShare),
    flag('-q, --quiet', 'print only errors').conflicts('verbose'),
    flag('-v, --verbose', 'print every response, drop and failure'),
    flag('--log-format <format>', 'text (the default) or json', oneOf('text', 'json')),
  ],
};

function columnList(text: string): ColumnList {
  const columns = text.split(',').map((column) => column.split(/:(?=[^:]*$)/).map((word) => word.trim()));
  if (columns.some(([name]) => name === '')) throw new Error('a name is empty.');
  return Object.fromEntries(columns.map(([name, type]) => [name, type]));
}

/** The first of the given flags that only a crawl without a spider has. */
export function noCodeFlagIn(flags: CrawlFlags): string | undefined {
  return NO_CODE_FLAGS.find((option) => option.attributeName() in flags)?.long;
}

/** Those of the flags that only a crawl without a spider has. */
export function noCodeFlagsOf(flags: CrawlFlags): Partial<CrawlFlags> {
  const names = NO_CODE_FLAGS.map((option) => option.attributeName());
  return Object.fromEntries(Object.entries(flags).filter(([name]) => names.includes(name)));
}

/** The options that the flags set, but for sinks and item stages. `base` is what they are laid over. */
export function crawlOptionsOf(flags: CrawlFlags, base: CrawlOptions): CrawlOptions {
  const { maxDepth, maxPages, maxItems, minItems, order, concurrency, perHost, delayMs, threads } = flags;
  const { job, again, retryFailed, callbackTimeoutMs, maxMemoryBytes, allowTrap } = flags;
  if ((again || retryFailed) && (job ?? base.job) === undefined) {
    throw usageError(`${again ? '--again' : '--retry-failed'} needs --job.`);
  }
  return {
    ...fetchOptionsOf(flags, base),
    maxDepth,
    maxPages,
    maxItems,
    maxTimeMs: flags.maxTime,
    metrics: flags.metrics,
    minItems,
    order,
    concurrency,
    perHost,
    delayMs,
    threads,
    callbackTimeoutMs,
    maxMemoryBytes,
    expect: { failedShare: flags.maxFailedShare, filled: Object.fromEntries(flags.expectFilled ?? []) },
    allowTraps: allowTrap?.includes('all') || (allowTrap as Trap[] | undefined),
    job,
    again,
    retryFailed,
    recrawl: recrawlOf(flags, base),
    warc: flags.warc,
    allowedDomains: flags.domain,
    stripParams: flags.stripParam,
    throttle: flags.throttle ? undefined : false,
    existing: (flags.append && 'append') ?? (flags.overwrite && 'overwrite'),
    seen: seenOf(flags, base),
  };
}

function seenOf({ seen, seenCapacity, seenErrorRate }: CrawlFlags, base: CrawlOptions): CrawlOptions['seen'] {
  if (seenCapacity === undefined && seenErrorRate === undefined) return seen;
  const own = typeof base.seen === 'object' ? base.seen : { kind: base.seen };
  const kind = seen ?? own.kind;
  if (seenErrorRate !== undefined && kind !== 'bloom') throw usageError('--seen-error-rate needs --seen bloom.');
  if (kind !== 'bloom' && kind !== 'bitmap') throw usageError('--seen-capacity needs --seen bloom or --seen bitmap.');
  const kept = typeof base.seen === 'object' && base.seen.kind === kind ? base.seen : undefined;
  return { kind, capacity: seenCapacity ?? kept?.capacity, errorRate: seenErrorRate ?? kept?.errorRate };
}
