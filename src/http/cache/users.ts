import type { JobMetadata } from '../../model/job-metadata.js';
import type { Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { fingerprint, idOf } from '../../url/fingerprint.js';
import { isCredential } from '../credentials.js';
import { givenCookies } from '../middleware/cookies.js';

/** These differ from one request of a user to the next. */
const ONE_TIME = /signature|[cx]srf|nonce|authenticity|verification|viewstate|validation/i;
const PASSWORD = /pass(?:w|code|phrase|$|\W)|pwd/i;
const USER = /user|login|mail|name|account|phone|mobile|id$/i;
const SECRET_IN_URL = /[?&][\w-]*(?:token|key|ticket|auth|pass|pwd)[\w-]*=/i;
const FIELDS = [/(?:^|&)([^=&]{1,100})=([^&]*)/g, /"([^"]{1,100})"\s*:\s*("(?:[^"\\]|\\.)*"|\d+)/g];
const MULTIPART_FIELDS = /; name="([^"]{1,100})"\r\n\r\n(.*)/g;
const MAX_LOGIN_BYTES = 256 * 1024;
const NOTE = 'cache-login/';

/**
 * Tells on whose behalf a request is made, so that no user is given another's entry.
 *
 * A jar's cookies cannot tell that: sites renew them with every answer, and may log a session in without changing
 * them. So a jar stands for the logins that were made with it.
 */
export class Users {
  readonly #metadata: JobMetadata;
  readonly #certificate: string | undefined;
  readonly #loginsByJar = new Map<string, Set<string>>();

  constructor(metadata: JobMetadata, clientCertificate: string | undefined) {
    this.#metadata = metadata;
    this.#certificate = clientCertificate && idOf(clientCertificate);
    metadata.watch(NOTE, (key) => this.#add(...(JSON.parse(key) as [string, string])));
  }

  /** Empty for a request without credentials. */
  of(request: Request): string {
    const { headers, jar } = request;
    const parts = this.#certificate === undefined ? [] : [this.#certificate];
    for (const name in headers) {
      if (name !== 'cookie' && isCredential(name) && !ONE_TIME.test(name)) parts.push(`${name}: ${headers[name]}`);
    }
    if (headers.cookie !== undefined) {
      const given = givenCookies(request);
      if (given !== '') parts.push(`cookie: ${given}`);
      parts.push(...(this.#loginsByJar.get(jar || '') ?? []));
    }
    return parts.length === 0 ? '' : idOf(parts.sort().join('\n'));
  }

  /** Notes the request if it may have logged its jar in. */
  observe(request: Request, response: Response): void {
    const login = request.jar === false ? undefined : loginOf(request, response);
    if (login === undefined) return;
    const entry: [string, string] = [request.jar || '', idOf(login)];
    this.#add(...entry);
    // `setup` runs again after a resume, and a callback's login does not.
    if (request.source !== 'setup') this.#metadata.set(NOTE + JSON.stringify(entry), '');
  }

  #add(jar: string, login: string): void {
    this.#loginsByJar.set(jar, (this.#loginsByJar.get(jar) ?? new Set<string>()).add(login));
  }
}

/** A login is a body with a password, whatever `setup` asks for, or a start URL that trades a secret for a cookie. */
function loginOf(request: Request, response: Response): string | undefined {
  const { source, url, body } = request;
  const fields = body === undefined || body.length > MAX_LOGIN_BYTES ? [] : fieldsOf(Buffer.from(body).toString());
  if (fields.some(([name]) => PASSWORD.test(name)))
    return JSON.stringify(fields.filter(([name]) => (PASSWORD.test(name) || USER.test(name)) && !ONE_TIME.test(name)));
  const isLink = source === 'start' && response.headers['set-cookie'] !== undefined && SECRET_IN_URL.test(url);
  return source === 'setup' || isLink ? fingerprint(request).key : undefined;
}

function fieldsOf(body: string): [name: string, value: string][] {
  const pattern = body.startsWith('--') ? MULTIPART_FIELDS : FIELDS[Number(/^\s*[[{]/.test(body))]!;
  return [...body.matchAll(pattern)].map(([, name = '', value = '']) => [name.replaceAll(/%5[bd]/gi, '.'), value]);
}
