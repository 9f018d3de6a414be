import { randomBytes } from 'node:crypto';
import type { StoreOptions } from '../../model/store.js';
import type { Address } from './address.js';
import { closedError } from './errors.js';
import { ScriptClient } from './script-client.js';
import { listOf, type Reply } from './protocol.js';

/** Leases end this long after a worker's last call. With the script's grace of a quarter more, that is under 15 s. */
export const timing = { leaseMs: 11_000 };
const BEATS_PER_LEASE = 12;

export type Operation = [name: string, argument?: unknown];

/** Makes an operation at the moment it is sent. It is asked again if the script did not perform the call. */
export type Compose = () => Operation | undefined;

interface Question {
  compose: Compose;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export interface SessionOwner {
  /** Operations that go before all others in the next call. */
  preamble(): Operation[];
  /** The rest of the call, asked for once its operations are made. */
  callFields(): object;
  /** Hears each reply before any result is handed out. */
  onReply(reply: Reply, call: number): void;
}

/**
 * One worker's conversation with its job. It has one call under way at a time, which takes every operation that has
 * gathered since the last; with none for a while, an empty call is the heartbeat.
 */
export class RedisSession {
  /** The number of the latest call. */
  calls = 0;
  readonly #worker = randomBytes(8).toString('hex');
  readonly #leaseMs = timing.leaseMs;
  readonly #owner: SessionOwner;
  readonly #client: ScriptClient;
  readonly #heartbeat: NodeJS.Timeout;
  #membership: { creator: string; joined: number } | undefined;
  #questions: Question[] = [];
  #talking: Promise<void> | undefined;
  #failure: unknown;
  #closing: Promise<void> | undefined;
  /** When the last call that was answered left. The server heard it no earlier. */
  #heardAt = 0;

  constructor(address: Address, { log, signal }: StoreOptions, owner: SessionOwner) {
    this.#owner = owner;
    this.#client = new ScriptClient(address, signal, log);
    this.#heartbeat = setTimeout(() => this.#beat(), this.#leaseMs / BEATS_PER_LEASE).unref();
  }

  /** Whether the worker's leases are sure to last for a while yet. */
  get isFresh(): boolean {
    return this.#failure === undefined && Math.abs(Date.now() - this.#heardAt) < this.#leaseMs / 2;
  }

  /** Resolves to the operation's result, or to `false` if it has none or was not made. */
  ask<Result>(compose: Compose): Promise<Result | false> {
    if (this.#failure !== undefined) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => {
      this.#questions.push({ compose, resolve, reject });
      this.#talking ??= this.#talk();
    });
  }

  stopping(): void {
    this.#client.stopping();
  }

  /** Gives the worker's leases back if Redis answers soon. If not, they end by themselves. */
  close(): Promise<void> {
    return (this.#closing ??= this.#leave());
  }

  #beat(): void {
    // A failure is kept for the next operation to meet.
    if (this.#membership !== undefined) this.ask(() => undefined).catch(() => {});
  }

  async #talk(): Promise<void> {
    try {
      do {
        // Lets the responses of this turn of the event loop make their operations, and the last results be taken in.
        await new Promise(setImmediate);
        await this.#exchange();
      } while (this.#questions.length > 0);
    } catch (error) {
      this.#failure ??= error;
      for (const question of this.#questions.splice(0)) question.reject(this.#failure);
    }
    this.#talking = undefined;
  }

  async #exchange(): Promise<void> {
    if (this.#failure !== undefined) throw this.#failure;
    const operations = this.#owner.preamble();
    const places = this.#questions.map(({ compose }) => {
      const operation = compose();
      return operation === undefined ? -1 : operations.push(operation) - 1;
    });
    const sentAt = Date.now();
    const reply = await this.#call('work', { ...this.#owner.callFields(), number: ++this.calls, operations });
    this.#heardAt = sentAt;
    this.#heartbeat.refresh();

    const { joined, results } = reply;
    if (joined !== undefined) this.#membership = { creator: joined.creator, joined: joined.number };
    this.#owner.onReply(reply, this.calls);
    if (results === undefined) return;
    for (const [index, question] of this.#questions.splice(0, places.length).entries())
      question.resolve(listOf(results)[places[index]!] ?? false);
  }

  #call(purpose: 'work' | 'leave', fields: object): Promise<Reply> {
    return this.#client.call({
      purpose,
      worker: this.#worker,
      leaseMs: this.#leaseMs,
      ...this.#membership,
      ...fields,
    });
  }

  async #leave(): Promise<void> {
    this.#failure ??= closedError();
    this.#client.stopWaiting();
    await this.#talking;
    clearTimeout(this.#heartbeat);
    if (this.#membership !== undefined) await this.#call('leave', {}).catch(() => {});
    this.#client.close();
  }
}
