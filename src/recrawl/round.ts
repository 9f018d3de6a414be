import type { Crawl } from '../engine/crawl.js';
import { STATE_NOTE } from '../engine/crawl-state.js';
import { STARTED_AT } from '../engine/output-context.js';
import type { RoundSteps } from '../engine/round-steps.js';
import type { Visit } from '../engine/visit.js';
import { hideCredentials, usageError } from '../model/errors.js';
import { printable } from '../model/logger.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import { countsAfter, EARLIER_ROUNDS, RECRAWL_NOTE, roundsIn } from '../model/rounds.js';
import type { Carried, JobState, Outcome, Write } from '../model/store.js';
import type { RecrawlOptions } from '../spider/options.js';
import { fingerprint } from '../url/fingerprint.js';
import { Cleanup, sweepEntry } from './cleanup.js';
import { Comparison } from './comparison.js';
import { count, type RoundContext, type RoundVisit } from './context.js';
import { lastmodKey, PageVisit } from './page-visit.js';

const MAX_AGE_MS = 7 * 24 * 3600_000;
const MOST_WARNINGS = 5;
const LASTMODS_AT_ONCE = 1000;
/** The metadata that outlives a round: where the outputs stand, and the state. Cookies and the like start afresh. */
const KEPT_NOTES = ['sink/', 'sink-at/', 'warc/', 'warc-at/', STARTED_AT, STATE_NOTE, RECRAWL_NOTE];

/** One round of a recrawl, which is one run of its job. */
export class Round implements RoundSteps, RoundContext {
  readonly crawl: Crawl;
  readonly comparison: Comparison;
  readonly version: string | undefined;
  readonly maxAgeMs: number;
  readonly maxRemovedShare: number;
  readonly additionsOnly: boolean;
  readonly #hasSitemaps: boolean;
  #conflicts = 0;

  constructor(crawl: Crawl, options: RecrawlOptions) {
    const { key = 'url', ignore = [], version, additionsOnly = false } = options;
    const { settings, spider } = crawl;
    this.crawl = crawl;
    this.comparison = new Comparison([...new Set([key].flat())].toSorted(), ignore);
    const args = Object.entries(settings.args).toSorted(([a], [b]) => (a < b ? -1 : 1));
    this.version = version === undefined ? undefined : JSON.stringify([version, args, ignore, settings.encoding]);
    this.maxAgeMs = options.maxAgeMs ?? MAX_AGE_MS;
    this.maxRemovedShare = options.maxRemovedShare ?? 0.5;
    this.additionsOnly = additionsOnly;
    this.#hasSitemaps = (spider?.sitemapUrls ?? spider?.sitemap?.discover) !== undefined;
  }

  get number(): number {
    return (this.crawl.job.state.counts[EARLIER_ROUNDS] ?? 0) + 1;
  }

  carriedFrom({ metadata, counts }: JobState): Carried {
    const kept = [...metadata].filter(([name]) => KEPT_NOTES.some((start) => name.startsWith(start)));
    return { metadata: new Map(kept), counts: countsAfter(roundsIn(counts)) };
  }

  /** A history can be compared only in the way that it was made. */
  checkHistory(isUsed: boolean): void {
    const { metadata, log } = this.crawl;
    const kind = `the key ${this.comparison.key.join(', ')}${this.additionsOnly ? ' and additions only' : ''}`;
    const known = metadata.get(RECRAWL_NOTE);
    if (known !== undefined && known !== kind) {
      throw usageError(
        `This job's earlier rounds had ${known}, and this one has ${kind}. Use the same, or another job; --again starts a finished one anew.`,
      );
    }
    if (known === undefined && isUsed)
      log.warn('the job has no history of its earlier pages, so a round gives their items once more, as added.');
    metadata.set(RECRAWL_NOTE, kind);
  }

  async begin(visit: Visit): Promise<boolean> {
    const page = await this.#of(visit);
    if (!(page instanceof PageVisit)) return false;
    if (!page.canSkip()) return true;
    await page.replay('pagesSkipped');
    return false;
  }

  fetch(visit: Visit, send: (request: Request) => Promise<Response>): Promise<Response> {
    return (visit.record.inRound as PageVisit).check.fetch(send);
  }

  async compare(visit: Visit): Promise<void> {
    const page = visit.record.inRound as PageVisit;
    if (visit.result.kind === 'ok' && page.check.compare()) await page.replay('pagesUnchanged');
  }

  /** A page finds its date here, whichever link leads to it first. */
  async noteLastmods(dates: readonly (readonly [Request, Date])[]): Promise<void> {
    const { store } = this.crawl.job;
    for (let first = 0; first < dates.length && this.version !== undefined; first += LASTMODS_AT_ONCE) {
      const some = dates.slice(first, first + LASTMODS_AT_ONCE);
      await Promise.all(
        some.map(([request, date]) => store.remember(lastmodKey(fingerprint(request).id), date.getTime().toString(36))),
      );
    }
  }

  async findChanges(visit: Visit): Promise<void> {
    await (await this.#of(visit)).findChanges();
  }

  writesOf(visit: Visit, outcome: Outcome): Write[] {
    return (visit.record.inRound as RoundVisit | undefined)?.writes(outcome) ?? [];
  }

  end(): void {
    const { frontier, state } = this.crawl.job;
    if (!this.additionsOnly) frontier.addEntries([sweepEntry(state.runId)]);
  }

  reportConflict(visit: Visit, key: string, url?: string): void {
    count(visit, 'conflicts');
    if (++this.#conflicts > MOST_WARNINGS) return;
    const where = url === undefined ? 'on different pages' : `on ${hideCredentials(url)}`;
    const advice = `Only one of them is followed. Choose a key that tells them apart (--key), in place of ${this.comparison.key.join(', ')}.`;
    this.crawl.log.warn(printable(`different items ${where} have the key ${key.slice(0, 200)}. ${advice}`));
  }

  async #of(visit: Visit): Promise<RoundVisit> {
    const isCleanup = visit.record.lease.request.source === 'round';
    visit.record.inRound ??= isCleanup ? new Cleanup(visit, this) : await PageVisit.of(visit, this, this.#hasSitemaps);
    return visit.record.inRound as RoundVisit;
  }
}
