import { addCount, type Counts, type Stats } from '../model/stats.js';
import type { Family, Sample } from './exposition.js';

/** Codes, reasons and field names come from sites and from users' code, so a label takes only this many values. */
const MOST_VALUES = 50;
const LATENCY_BOUNDS_S = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, Infinity];

/** How a crawl stands. */
export interface Reading {
  readonly stats: Stats;
  readonly pausedHosts: number;
}

/** One crawl's metrics. All but the latencies are worked out from its stats when they are asked for. */
export class CrawlMetrics {
  #read: () => Reading;
  /** By family, the label values that it has shown. They are kept, so that no count moves from one to another. */
  readonly #shown = new Map<string, Set<string>>();
  readonly #latencies = LATENCY_BOUNDS_S.map((bound) => ({ bound, count: 0 }));
  #latencySum = 0;
  isRunning = true;

  constructor(read: () => Reading) {
    this.#read = read;
  }

  noteLatency(elapsedMs: number): void {
    this.#latencySum += elapsedMs / 1000;
    for (const bucket of this.#latencies) if (elapsedMs <= bucket.bound * 1000) bucket.count++;
  }

  /** Keeps the last reading, and lets go of the crawl. */
  end(): void {
    const last = this.#read();
    this.#read = () => last;
    this.isRunning = false;
  }

  families(): Family[] {
    const { stats, pausedHosts } = this.#read();
    const fields = Object.entries(stats.filled).filter(([field]) => this.#shows('field', field));
    return [
      counter('pages_total', 'Responses that reached the spider.', stats.pages),
      counter('items_total', 'Items that were delivered.', stats.items),
      counter('media_total', 'Media files that were stored.', stats.media),
      counter('duplicates_total', 'Requests for pages that were seen before.', stats.duplicates),
      counter('retries_total', 'Requests that were sent again.', stats.retries),
      counter('page_bytes_total', 'Bytes of page bodies, after decompression.', stats.bytes),
      this.#countsBy('code', 'failures_total', 'Pages, items, files and input rows that failed.', stats.failures),
      this.#countsBy('status', 'responses_total', 'Responses by HTTP status.', stats.statuses),
      this.#countsBy('reason', 'dropped_requests_total', 'Requests left out on purpose.', stats.dropped),
      this.#countsBy('reason', 'dropped_items_total', 'Items left out on purpose.', stats.droppedItems),
      this.#countsBy('name', 'events_total', 'Other counters, such as those of page.count().', stats.counts),
      gauge('running', '1 while the crawl runs, and 0 once it has ended.', Number(this.isRunning)),
      gauge('queued_requests', 'Requests that wait in the queue.', stats.queued),
      gauge('in_flight_requests', 'Requests that have left the queue and are not done.', stats.inFlight),
      gauge('paused_hosts', 'Hosts that are down or have asked for a pause.', pausedHosts),
      {
        name: 'field_filled_ratio',
        type: 'gauge',
        help: 'The share of the items in which a field is not empty.',
        samples: fields.map(([field, value]) => ({ value, labels: { field } })),
      },
      {
        name: 'response_seconds',
        type: 'histogram',
        help: 'Time from sending the request for a page to its last byte.',
        samples: this.#latencySamples(),
      },
    ];
  }

  #countsBy(label: string, name: string, help: string, counts: Counts): Family {
    const bounded = Object.create(null) as Counts;
    for (const [value, count] of Object.entries(counts))
      addCount(bounded, this.#shows(name, value) ? value : 'other', count);
    const samples = Object.entries(bounded).map(([text, value]) => ({ value, labels: { [label]: text } }));
    return { name, type: 'counter', help, samples };
  }

  #shows(family: string, value: string): boolean {
    const shown = this.#shown.get(family) ?? new Set<string>();
    this.#shown.set(family, shown);
    if (shown.size < MOST_VALUES) shown.add(value);
    return shown.has(value);
  }

  #latencySamples(): Sample[] {
    const buckets = this.#latencies.map(({ bound, count }) => ({
      suffix: '_bucket',
      labels: { le: bound === Infinity ? '+Inf' : String(bound) },
      value: count,
    }));
    return [
      ...buckets,
      { suffix: '_sum', value: this.#latencySum },
      { suffix: '_count', value: buckets.at(-1)!.value },
    ];
  }
}

function counter(name: string, help: string, value: number): Family {
  return { name, type: 'counter', help, samples: [{ value }] };
}

function gauge(name: string, help: string, value: number): Family {
  return { name, type: 'gauge', help, samples: [{ value }] };
}
