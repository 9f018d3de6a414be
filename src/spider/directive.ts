/** What `page.retry()` and `page.stop()` give a callback to yield. */
export class Directive {
  readonly kind: 'retry' | 'stop';
  readonly reason: string;
  /** Keeps an item with the same two fields from passing for a signal in the type checker. */
  readonly [Symbol.toStringTag] = 'Directive';

  constructor(kind: 'retry' | 'stop', reason: string) {
    this.kind = kind;
    this.reason = reason;
  }
}
