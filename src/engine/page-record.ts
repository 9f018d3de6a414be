import type { Failure } from '../model/errors.js';
import type { LinkGroup } from '../model/link-group.js';
import type { Counts } from '../model/stats.js';
import type { Request } from '../model/request.js';
import type { Entry, Lease } from '../model/store.js';
import type { LinkBase } from '../page/spider-output.js';
import type { StateUse } from './crawl-state.js';
import type { Earlier } from './earlier.js';
import { Charge } from './memory-budget.js';

/** What the engine keeps of a visit, from its lease to its commit. */
export class PageRecord {
  readonly lease: Lease;
  /** What earlier visits of the same request gave. */
  readonly earlier: Earlier | undefined;
  readonly charge = new Charge();
  /** Committed with the page. */
  readonly counts: Counts = {};
  /** Its items and media files that failed. */
  readonly failures: Failure[] = [];
  /** How many of those are about an item that another is about too. */
  doubleFailures = 0;
  /** A failure that another page has reported, and that this one shares. */
  sharedFailure: Failure | undefined = undefined;

  /** What is left of the response once its body has been let go. */
  answer: { readonly url: string; readonly status: number; readonly bytes: number } | undefined = undefined;
  /** With accounts: what the page was fetched with, for the downloads of its items. */
  account: Pick<Request, 'jar' | 'proxy'> | undefined = undefined;
  /** Whether it counts as a page: it was accepted and is no sitemap. */
  isPage = false;
  madeBy: 'callback' | 'errback' | undefined = undefined;
  base: LinkBase | undefined = undefined;
  /** The place of each of the visit's items, where that is not its index. See `Placed`. */
  places: readonly string[] | undefined = undefined;
  /** With a job: the callback's valid items and their places, to know them again if the page is retried. */
  made: { readonly items: readonly object[]; readonly places: readonly number[] | undefined } | undefined = undefined;
  /** The keys that its items have claimed. */
  claims: Set<string> | undefined = undefined;
  hasLostClaim = false;
  /** Set once its code has asked for the state. */
  stateUse: StateUse | undefined = undefined;
  /** In a recrawl: it is as it was in the last round, so it goes to no callback. */
  isUnchanged = false;
  /** In a recrawl: what the round keeps of it. */
  inRound: unknown = undefined;
  /** In a recrawl: its links, once they have been taken for the queue. */
  queuedLinks: readonly LinkGroup[] | undefined = undefined;
  /** Set once its links are being queued ahead of its commit. */
  queueing: Promise<void> | undefined = undefined;
  /** Requests with `dedupe: false`, which are queued only with the page's commit. */
  repeats: Entry[] = [];

  /** The last of our stages that took it. */
  stage = 'frontier';
  /** `passed`: that stage has passed it on. */
  state: 'held' | 'passed' | 'settled' = 'passed';
  holdsSlot = true;
  /** Whether an item stage is at work on its items. */
  isInItemStages = false;
  /** It waits there for a host that is away, and takes no place in the window. */
  isParked = false;

  constructor(lease: Lease) {
    this.lease = lease;
    this.earlier = lease.earlier as Earlier | undefined;
  }
}
