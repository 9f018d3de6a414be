/** Trouble at two URLs within this many answers is the host's. At one URL it is only that URL's. */
const TROUBLE_WINDOW = 8;
const FIRST_DELAY_MS = 25;
/** A 429 is about our rate, so it may slow us much more than a host that is merely failing. */
const MAX_DELAY_MS = { refused: 5000, failing: 250 };
const SLOW_ANSWERS = 4;

export type Trouble = keyof typeof MAX_DELAY_MS;

/** How long a host took to begin its answer. The truth lies between the two figures. */
export interface Latency {
  /** By the clock, which also runs while this process is too busy to notice the answer. */
  readonly atMostMs: number;
  /** The part of that in which this process was idle. */
  readonly atLeastMs: number;
}

/**
 * How far one host is slowed. Trouble halves the downloads at once, and from one it doubles a delay between them.
 * Good answers undo that by small steps.
 */
export class Throttle {
  delayMs = 0;
  /** Counts the slow-downs. Requests that started before the last one say nothing about its effect. */
  round = 0;
  readonly #perHost: number;
  #limit: number;
  #troubledUrl = '';
  #sinceTrouble = Infinity;
  #usualMs: number | undefined;
  #slow: number[] = [];
  /** The latency that caused the last slow-down. */
  #slowedAtMs = Infinity;

  constructor(perHost: number) {
    this.#perHost = perHost;
    this.#limit = perHost;
  }

  get limit(): number {
    return Math.floor(this.#limit);
  }

  noteTrouble(trouble: Trouble, url: string, round: number): void {
    const isHostWide = url !== this.#troubledUrl && this.#sinceTrouble < TROUBLE_WINDOW;
    this.#troubledUrl = url;
    this.#sinceTrouble = 0;
    if (!isHostWide || round !== this.round) return;
    if (this.#limit < 2) {
      const doubled = Math.min(Math.max(FIRST_DELAY_MS, this.delayMs * 2), MAX_DELAY_MS[trouble]);
      this.delayMs = Math.max(this.delayMs, doubled);
    }
    this.#halve();
  }

  noteAnswer(latency: Latency | undefined, round: number): void {
    this.#sinceTrouble++;
    if (round !== this.round || (latency !== undefined && this.#isSlow(latency))) return;
    if (this.delayMs > 0) this.delayMs = this.delayMs < FIRST_DELAY_MS / 2 ? 0 : Math.floor(this.delayMs * 0.85);
    else if (this.#limit < this.#perHost) this.#limit = Math.min(this.#perHost, this.#limit + 1 / this.limit);
  }

  /** What is usual comes from the upper figure and what is slow from the lower, so our own load never counts. */
  #isSlow({ atMostMs, atLeastMs }: Latency): boolean {
    const usualMs = this.#usualMs ?? atMostMs;
    if (atLeastMs <= usualMs * 3 + 100) {
      this.#usualMs = usualMs + (atMostMs - usualMs) / (atMostMs < usualMs ? 8 : 64);
      this.#slow.length = 0;
      if (this.#limit === this.#perHost) this.#slowedAtMs = Infinity;
      return false;
    }
    if (this.#slow.push(atLeastMs) === SLOW_ANSWERS) this.#easeOff(Math.min(...this.#slow.splice(0)));
    return true;
  }

  #easeOff(latencyMs: number): void {
    if (this.#limit >= 2 && latencyMs < this.#slowedAtMs * 0.8) {
      this.#slowedAtMs = latencyMs;
      this.#halve();
    } else {
      // Asking less did not help, so these pages are slow whatever we do.
      this.#usualMs = latencyMs;
    }
  }

  #halve(): void {
    this.#limit = Math.max(1, Math.floor(this.#limit / 2));
    this.round++;
  }
}
