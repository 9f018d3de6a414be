import { Agent, request } from 'undici';
import { type IndexAddress, StatusError } from './address.js';

/** How the server words a failure. */
export interface Fault {
  readonly type?: string;
  readonly reason?: string;
  readonly caused_by?: Fault;
  readonly root_cause?: readonly Fault[];
}

/** Calls the REST API of one index. */
export class IndexClient {
  readonly #address: IndexAddress;
  readonly #agent: Agent;
  readonly #signal: AbortSignal | undefined;

  constructor(address: IndexAddress, answerMs: number, signal?: AbortSignal) {
    this.#address = address;
    this.#agent = new Agent({ connectTimeout: 4000, headersTimeout: answerMs, bodyTimeout: answerMs });
    this.#signal = signal;
  }

  /** `path` follows the index's URL. A body of text is JSON Lines. Rejects with a `StatusError` unless it is 2xx. */
  async call<T>(method: 'GET' | 'POST' | 'PUT', path: string, body?: object | string): Promise<T> {
    const { url, authorization } = this.#address;
    const isLines = typeof body === 'string';
    const answer = await request(url + path, {
      method,
      headers: { authorization, 'content-type': isLines ? 'application/x-ndjson' : 'application/json' },
      body: isLines ? body : (JSON.stringify(body) ?? null),
      dispatcher: this.#agent,
      signal: this.#signal,
    });
    const json = (await answer.body.json().catch((error: unknown) => {
      if (!(error instanceof SyntaxError)) throw error;
    })) as (T & { error?: Fault }) | undefined;
    const { statusCode } = answer;
    if (statusCode >= 300) throw new StatusError(statusCode, reasonIn(json?.error) ?? `it answered ${statusCode}`);
    if (json === undefined) throw new Error('it does not answer as OpenSearch does');
    return json;
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }
}

export function reasonIn(fault: Fault | undefined): string | undefined {
  const { type, reason, caused_by: cause } = fault?.root_cause?.[0] ?? fault ?? {};
  return type && [type, reason, cause?.reason].filter(Boolean).join(': ');
}
