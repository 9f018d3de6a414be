import type { Account } from './account.js';

const FIRST_REST_MS = 1000;
const MAX_REST_MS = 60_000;
/** If a login did not help, it is time that the site wants. One more is tried after this many rests. */
const RESTS_A_LOGIN = 4;

/** How one account stands with one host. */
export class Standing {
  readonly account: Account;
  /** Counts the rests. A request that began before the last one says nothing new. */
  round = 0;
  underWay = 0;
  #restsInARow = 0;
  #restsUntil = 0;
  #loginDueSince: number | undefined;

  constructor(account: Account) {
    this.account = account;
  }

  get restLeftMs(): number {
    return Math.max(0, this.#restsUntil - performance.now());
  }

  /** After a rest, one request finds out whether it was long enough. */
  get isFree(): boolean {
    return (
      this.restLeftMs === 0 && this.account.loggingIn === undefined && (this.#restsInARow === 0 || this.underWay === 0)
    );
  }

  /** True once for each login that is due. One that was made meanwhile, for another host, will do. */
  takeDueLogin(): boolean {
    if (this.#loginDueSince === undefined || this.restLeftMs > 0 || this.account.loggingIn !== undefined) return false;
    const isDue = this.account.loggedInAt < this.#loginDueSince;
    this.#loginDueSince = undefined;
    return isDue;
  }

  take(): this {
    this.underWay++;
    return this;
  }

  noteServed(round: number): void {
    if (round === this.round) this.#restsInARow = 0;
  }

  /** Each rest in a row is twice as long. */
  rest(round: number): void {
    if (round !== this.round) return;
    this.round++;
    if (this.#restsInARow % RESTS_A_LOGIN === 0) this.#loginDueSince = performance.now();
    this.#restsUntil = performance.now() + Math.min(FIRST_REST_MS * 2 ** this.#restsInARow++, MAX_REST_MS);
  }
}
