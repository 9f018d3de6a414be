import { AsyncLocalStorage } from 'node:async_hooks';
import pLimit from 'p-limit';
import { fillSpider, type Stats, usageError } from '../../index.js';
import { attend, type Attended } from '../attend.js';
import { describeError } from '../describe-error.js';
import { EXIT, refuseExit } from '../exit.js';
import type { CrawlFlags } from '../flags/crawl-flags.js';
import { type Plan, planCrawl } from '../plan.js';
import { forgetModules } from '../project/import-module.js';
import type { Terminal } from '../terminal.js';
import { count } from '../text.js';
import { resultsTable, type SpiderResult } from '../watch/results.js';
import { watch, type WatchedCrawl } from './crawl.js';
import { spiderNames } from './list.js';

const SPIDERS_AT_ONCE = 4;

/** Runs every spider of the project in this process, so that they share the pace of their hosts. */
export async function crawlAllCommand(
  targets: readonly string[],
  flags: CrawlFlags,
  terminal: Terminal,
): Promise<number> {
  checkFlags(targets, flags);
  const names = spiderNames();
  terminal.guardStdout();
  const all = new AllCrawls(flags, terminal);
  attend(all, terminal, true);
  return all.run(names);
}

function checkFlags(targets: readonly string[], flags: CrawlFlags): void {
  if (targets.length > 0 || flags.input !== undefined)
    throw usageError('--all runs each spider from its own start URLs, so it takes no spider, URL or -i.');
  const { job, stats, failures, report, warc, output = [] } = flags;
  // Spiders may share stdout, a table or an index, but no file.
  const files = output.filter((target) => !/^-(?::|$)|^(?!s3:)[\w+]+:\/\//.test(target)).map((file) => ['-o', file]);
  const others = { '--job': job, '--stats': stats, '--failures': failures, '--report': report, '--warc': warc };
  for (const [flag, name] of [...files, ...Object.entries(others)]) {
    if (name?.includes('{spider}') === false)
      throw usageError(`With --all, ${flag} needs {spider} in its name, so that each spider has its own.`);
  }
}

class AllCrawls implements Attended {
  readonly #flags: CrawlFlags;
  readonly #terminal: Terminal;
  readonly #running = new Set<WatchedCrawl>();
  /** Tells whose timer or promise threw. */
  readonly #owner = new AsyncLocalStorage<{ terminal: Terminal; crawl?: WatchedCrawl }>();
  /** Modules are forgotten before each spider is loaded, so two must not load at once. */
  readonly #loading = pLimit(1);
  /** The spiders that have taken each name and each job. */
  readonly #taken = new Map<string, string>();
  #isInterrupted = false;
  #hasStrayError = false;

  constructor(flags: CrawlFlags, terminal: Terminal) {
    this.#flags = flags;
    this.#terminal = terminal;
  }

  async run(names: readonly string[]): Promise<number> {
    refuseExit(() => this.#owner.getStore() !== undefined);
    const results = await pLimit(this.#flags.spidersAtOnce ?? SPIDERS_AT_ONCE).map(names, (name) => this.#runOne(name));
    this.#terminal.info(resultsTable(results), { event: 'results', results });
    const failed = results.filter(({ error }) => error !== undefined).map(({ spider }) => spider);
    if (failed.length > 0)
      this.#terminal.error(`${failed.length} of ${count(names.length, 'spider')} failed: ${failed.join(', ')}.`);
    if (this.#isInterrupted) return EXIT.interrupted;
    return failed.length > 0 || this.#hasStrayError ? EXIT.failed : EXIT.ok;
  }

  interrupt(): void {
    this.#isInterrupted = true;
    for (const crawl of this.#running) crawl.interrupt();
  }

  abandon(): void {
    for (const crawl of this.#running) crawl.abandon();
  }

  onStrayError(error: unknown): void {
    const { crawl, terminal = this.#terminal } = this.#owner.getStore() ?? {};
    if (crawl !== undefined && this.#running.has(crawl)) return crawl.onStrayError(error);
    this.#hasStrayError = true;
    terminal.error(describeError(error));
  }

  onStuck(): void {
    for (const crawl of this.#running) crawl.onStuck();
  }

  /** It never rejects. */
  async #runOne(spider: string): Promise<SpiderResult> {
    if (this.#isInterrupted) return { spider };
    const terminal = this.#terminal.forSpider(spider);
    const owner: { terminal: Terminal; crawl?: WatchedCrawl } = { terminal };
    let stats: Stats | undefined;
    try {
      await this.#owner.run(owner, async () => {
        owner.crawl = await watch(await this.#loading(() => this.#plan(spider)), terminal);
        if (this.#isInterrupted) return;
        this.#running.add(owner.crawl);
        await owner.crawl.run();
        stats = owner.crawl.stats;
      });
      return { spider, stats, error: owner.crawl!.problem };
    } catch (thrown) {
      const error = describeError(thrown);
      terminal.error(error);
      return { spider, error };
    } finally {
      this.#running.delete(owner.crawl!);
    }
  }

  async #plan(spider: string): Promise<Plan> {
    forgetModules();
    const plan = await planCrawl([spider], this.#flags);
    const name = fillSpider('{spider}', plan.spider.name);
    this.#take(`the name "${name}"`, spider, 'Give each a name of its own.');
    const { job } = plan.options;
    if (job !== undefined) this.#take(`the job ${job}`, spider, "Put {spider} in the job's name.");
    return plan;
  }

  #take(what: string, spider: string, advice: string): void {
    const other = this.#taken.get(what);
    if (other !== undefined) throw usageError(`${other} has ${what} too. ${advice}`);
    this.#taken.set(what, spider);
  }
}
