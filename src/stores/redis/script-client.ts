import { hash } from 'node:crypto';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { Logger } from '../../model/logger.js';
import type { Address } from './address.js';
import { mayPass, reasonOf, type Refusal, refusalError, serverError, stoppedError } from './errors.js';
import { KEY_NAMES, SCRIPT } from './lua/script.js';
import { persistenceWarning } from './persistence.js';
import { toScriptJson } from './protocol.js';

const SCRIPT_SHA = hash('sha1', SCRIPT);
const ANSWER_MS = 5000;
/** How long an answer is still waited for once the crawl is torn down. */
const LAST_ANSWER_MS = 1000;
/** How long a server that is away is still waited for once the crawl is stopping. */
const STOPPING_MS = 2000;
const RETRY_MS = 200;

interface Node {
  host: string;
  port: number;
}

/**
 * Runs the job's script, one call at a time, repeating a call until the server answers it. The client's own
 * reconnection is off: here each attempt ends in an answer or an error, and the next has a new client.
 */
export class ScriptClient {
  readonly #address: Address;
  readonly #log: Logger | undefined;
  readonly #signal: AbortSignal;
  readonly #keys: string[];
  #client: Redis | Cluster | undefined;
  /** The members of the cluster, if it is one. Any of them can say where the job is now. */
  #nodes: Node[] = [];
  #hasAnswered = false;
  #isPatient: boolean;
  #stoppingSince = Infinity;
  #warning: string | undefined;
  #giveUp: ((error: unknown) => void) | undefined;

  constructor(address: Address, signal: AbortSignal, log?: Logger) {
    this.#address = address;
    this.#log = log;
    this.#signal = signal;
    this.#keys = KEY_NAMES.map((name) => address.prefix + name);
    this.#isPatient = !signal.aborted;
    signal.addEventListener('abort', this.stopWaiting);
  }

  /** Resolves to the script's reply, and rejects if the script refuses. */
  async call<Reply>(call: object): Promise<Reply> {
    const reply = JSON.parse(await this.#repeat(toScriptJson(call))) as Reply & { refusal?: Refusal; detail: string };
    if (reply.refusal !== undefined) throw refusalError(reply.refusal, reply.detail, this.#address);
    if (this.#warning !== undefined) this.#log?.warn(`Redis at ${this.#address.shown} ${this.#warning}`);
    this.#warning = undefined;
    return reply;
  }

  stopping(): void {
    this.#stoppingSince = Math.min(this.#stoppingSince, performance.now());
  }

  /** From now on a call gets one short try. */
  readonly stopWaiting = (): void => {
    this.#isPatient = false;
    const giveUp = this.#giveUp;
    setTimeout(() => giveUp?.(new Error('no answer')), LAST_ANSWER_MS).unref();
  };

  close(): void {
    this.#signal.removeEventListener('abort', this.stopWaiting);
    this.#drop();
  }

  async #repeat(argument: string): Promise<string> {
    const calledAt = performance.now();
    for (let failures = 0; ; failures++) {
      try {
        // A large call on a slow link must get through in the end.
        const waitMs = this.#isPatient ? ANSWER_MS * (1 + argument.length / 500_000) : LAST_ANSWER_MS;
        const reply = await this.#attempt(argument, waitMs);
        if (failures > 0) this.#log?.info(`Redis is back at ${this.#address.shown}.`);
        this.#hasAnswered = true;
        return reply;
      } catch (error) {
        this.#drop();
        if (!this.#isPatient || !mayPass(error, this.#hasAnswered)) throw serverError(error, this.#address);
        if (performance.now() > Math.max(calledAt, this.#stoppingSince) + STOPPING_MS)
          throw stoppedError(this.#address);
        if (failures === 1)
          this.#log?.warn(`Redis is away at ${this.#address.shown} (${reasonOf(error)}). Waiting for it.`);
        // A server closes connections for reasons of its own, so the first repeat is prompt and silent.
        if (failures > 0) await sleep(RETRY_MS);
      }
    }
  }

  #attempt(argument: string, waitMs: number): Promise<string> {
    let timer: NodeJS.Timeout;
    return new Promise<string>((resolve, reject) => {
      this.#giveUp = reject;
      // After a blocked main thread the timer is due first; the answer that has long arrived gets its turn.
      timer = setTimeout(() => setImmediate(reject, new Error(`no answer in ${Math.round(waitMs / 1000)} s`)), waitMs);
      this.#evaluate(argument).then(resolve, reject);
    }).finally(() => clearTimeout(timer));
  }

  async #evaluate(argument: string): Promise<string> {
    const client = this.#client ?? (await this.#connect());
    const keys = this.#keys;
    try {
      return (await client.evalsha(SCRIPT_SHA, keys.length, ...keys, argument)) as string;
    } catch (error) {
      if (!reasonOf(error).startsWith('NOSCRIPT')) throw error;
      return (await client.eval(SCRIPT, keys.length, ...keys, argument)) as string;
    }
  }

  async #connect(): Promise<Redis | Cluster> {
    const { host, port, db, username, password, tls } = this.#address;
    const options = {
      username,
      password,
      tls: tls ? { servername: isIP(host) ? undefined : host } : undefined,
      protocol: 2,
      enableReadyCheck: false,
      disableClientInfo: true,
      disconnectTimeout: 0,
    } satisfies RedisOptions;

    if (this.#nodes.length === 0) {
      const server = await this.#open(new Redis({ ...options, host, port, lazyConnect: true, retryStrategy: null }));
      if (db !== 0) await server.select(db);
      if (!this.#hasAnswered && this.#log !== undefined) this.#warning = await persistenceWarning(server);
      if (!(await server.hello()).includes('cluster')) return server;
      const members = (await server.cluster('SLOTS')).flatMap(([, , ...nodes]) => nodes);
      this.#nodes = [{ host, port }, ...members.map((node) => ({ host: node[0] || host, port: node[1] }))];
      this.#drop();
    }
    return this.#open(
      new Cluster(this.#nodes, {
        redisOptions: options,
        lazyConnect: true,
        enableReadyCheck: false,
        enableOfflineQueue: true,
        clusterRetryStrategy: null,
        retryDelayOnFailover: 0,
        retryDelayOnClusterDown: 0,
      }),
    );
  }

  /** `connect` rejects with "Connection is closed", and only the event says why. */
  async #open<Client extends Redis | Cluster>(client: Client): Promise<Client> {
    this.#client = client;
    let cause: unknown;
    client.on('error', (error: unknown) => (cause ??= error));
    await client.connect().catch((error: unknown) => Promise.reject(cause ?? error));
    return client;
  }

  #drop(): void {
    this.#client?.disconnect();
    this.#client = undefined;
  }
}
