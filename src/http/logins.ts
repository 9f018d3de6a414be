import type { JobMetadata } from '../model/job-metadata.js';
import type { Request } from '../model/request.js';
import { withoutCredentials } from '../model/response.js';
import { originOf } from '../url/parts.js';
import { basicAuth } from './credentials.js';

/**
 * The `user:password@` of URLs, as Basic auth by origin, since links lose it. A job keeps them, as a resumed crawl
 * skips its start pages. It keeps none from `setup`, which runs again.
 */
export class Logins {
  readonly #metadata: JobMetadata;
  readonly #byOrigin = new Map<string, string | undefined>();

  constructor(metadata: JobMetadata) {
    this.#metadata = metadata;
    metadata.watch('login/', (origin, login) => this.#byOrigin.set(origin, login));
  }

  /** Takes the login of a URL that the user gave. It must see a request before any redirect is followed. */
  addGiven(request: Request): void {
    const login = ownLogin(request.url);
    if (login !== undefined && login !== this.#byOrigin.get(originOf(request.url))) this.#keep(request, login);
  }

  /** The login to send. One from a link or a redirect is kept only for an origin that has none. */
  take(request: Request): string | undefined {
    const { url, source } = request;
    const login = ownLogin(url);
    if (login === undefined) return this.known(url);
    const isWanted = source === 'start' || source === 'setup' || source === 'follow';
    if (isWanted && this.known(url) === undefined) this.#keep(request, login);
    return login;
  }

  /** The login of a URL's origin, or of its HTTP twin. */
  known(url: string): string | undefined {
    if (this.#byOrigin.size === 0) return undefined;
    const origin = originOf(url);
    return this.#byOrigin.get(origin) ?? this.#byOrigin.get(origin.replace(/^https:/, 'http:'));
  }

  #keep({ url, source }: Request, login: string): void {
    this.#byOrigin.set(originOf(url), login);
    if (source !== 'setup') this.#metadata.set(`login/${originOf(url)}`, login);
  }
}

function ownLogin(url: string): string | undefined {
  return withoutCredentials(url) === url ? undefined : basicAuth(new URL(url));
}
